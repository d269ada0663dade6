#include "governor/memory/ptrace/cut_call.hpp"

#include <sys/socket.h>

#include <climits>

#include "base/text.hpp"
#include "governor/memory/ptrace/calls.hpp"

namespace kiln::governor {

#if defined(__x86_64__)

namespace {

// The kernel's own results, which no program sees: the first and last of those that mean "restart".
constexpr long kRestartFirst = -516;
constexpr long kRestartLast = -512;
constexpr long kRestartUnlessHandled = -514;

// NOLINTNEXTLINE(performance-no-int-to-ptr)
void* address_in(std::uint64_t word) { return reinterpret_cast<void*>(word); }

std::deque<iovec> pieces_of(int thread, const user_regs_struct& call) {
  if (call.orig_rax == SYS_write || (call.orig_rax == SYS_sendto && call.r8 == 0))
    return {{address_in(call.rsi), call.rdx}};
  if (call.orig_rax != SYS_writev || call.rdx > IOV_MAX) return {};
  std::vector<iovec> pieces(call.rdx);
  const iovec local{pieces.data(), pieces.size() * sizeof(iovec)};
  const iovec remote{address_in(call.rsi), local.iov_len};
  if (process_vm_readv(thread, &local, 1, &remote, 1, 0) != static_cast<ssize_t>(local.iov_len)) return {};
  return {pieces.begin(), pieces.end()};
}

void leave_out(std::size_t written, std::deque<iovec>& pieces) {
  for (; !pieces.empty() && pieces.front().iov_len <= written; pieces.pop_front())
    written -= pieces.front().iov_len;
  if (!pieces.empty())
    pieces.front() = {static_cast<char*>(pieces.front().iov_base) + written,
                      pieces.front().iov_len - written};
}

}  // namespace

CutCall::CutCall(int thread) : thread_(thread) {
  constexpr unsigned kCodeSegment64 = 0x33;
  if (thread == 0 || exchange_with(PTRACE_GETREGS, thread, &registers_) != 0 ||
      registers_.cs != kCodeSegment64)
    return;
  // As signal(7) lists them. Each has done nothing when it fails so.
  static const std::vector<std::uint64_t> restartable{
      SYS_epoll_wait,   SYS_epoll_pwait, 441 /* epoll_pwait2 */,
      SYS_semop,        SYS_semtimedop,  SYS_rt_sigtimedwait,
      SYS_io_getevents, SYS_accept,      SYS_accept4,
      SYS_recvfrom,     SYS_recvmsg,     SYS_sendto,
      SYS_sendmsg,      SYS_read,        SYS_write};
  const auto result = static_cast<long>(registers_.rax);
  if (result == -EINTR && has(restartable, registers_.orig_rax)) {
    registers_.rax = kRestartUnlessHandled;
    wind_up();
  } else if (result > 0) {
    rest_ = pieces_of(thread, registers_);
    leave_out(result, rest_);
  }
}

void CutCall::go_on() const {
  user_regs_struct call = registers_;
  call.rip -= 2;  // the `syscall` instruction
  call.rax = registers_.orig_rax == SYS_writev ? SYS_write : registers_.orig_rax;
  call.orig_rax = -1;
  call.rsi = reinterpret_cast<std::uint64_t>(rest_.front().iov_base);
  call.rdx = rest_.front().iov_len;
  exchange_with(PTRACE_SETREGS, thread_, &call);
}

bool CutCall::has_returned() {
  user_regs_struct call{};
  exchange_with(PTRACE_GETREGS, thread_, &call);
  const auto result = static_cast<long>(call.rax);
  if (result == -ENOSYS) return false;
  if (result > 0) {
    registers_.rax += result;
    leave_out(result, rest_);
  } else if (result != -EINTR && (result < kRestartFirst || result > kRestartLast)) {
    rest_.clear();  // the program meets this error in its next call, as it would have
  }
  return true;
}

void CutCall::wind_up() const {
  user_regs_struct own = registers_;
  exchange_with(PTRACE_SETREGS, thread_, &own);
}

#else

CutCall::CutCall(int thread) : thread_(thread) {}
void CutCall::go_on() const {}
bool CutCall::has_returned() { return true; }
void CutCall::wind_up() const {}

#endif

}  // namespace kiln::governor
