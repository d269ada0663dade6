#include "governor/memory/ptrace/cut_call.hpp"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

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

const CutCall::Transfer* transfer_of(long call) {
  using enum CutCall::Transfer::Data;
  using R = user_regs_struct;
  // A call without a buffer has r11 in its place, which no call reads.
  // clang-format off
  static const std::vector<CutCall::Transfer> transfers{
      {SYS_read, SYS_read},   {SYS_readv, SYS_read, vector},    {SYS_pread64, SYS_pread64},
      {SYS_write, SYS_write}, {SYS_writev, SYS_write, vector},  {SYS_pwrite64, SYS_pwrite64},
      {SYS_preadv, SYS_pread64, vector},   {SYS_preadv2, -1, vector},
      {SYS_pwritev, SYS_pwrite64, vector}, {SYS_pwritev2, -1, vector},
      {SYS_recvfrom, -1},       {SYS_recvmsg, -1, message},         {SYS_recvmmsg, -1},
      {SYS_sendto, SYS_sendto}, {SYS_sendmsg, SYS_sendto, message}, {SYS_sendmmsg, -1},
      {SYS_getrandom, SYS_getrandom, buffer, &R::rdi, &R::rsi},
      {SYS_sendfile, SYS_sendfile, buffer, &R::r11, &R::r10},
      {SYS_copy_file_range, SYS_copy_file_range, buffer, &R::r11, &R::r8}};
  // clang-format on
  const auto found =
      std::find_if(transfers.begin(), transfers.end(), [&](const auto& one) { return one.call == call; });
  return found == transfers.end() ? nullptr : &*found;
}

// A pipe, a socket or a terminal gives what it has, and to ask it for more could wait for ever. A file gives
// all that is asked, and so do /dev/zero and /dev/urandom.
bool may_be_short(int thread, const user_regs_struct& call) {
  const long number = static_cast<long>(call.orig_rax);
  if (number == SYS_recvfrom || number == SYS_recvmsg)
    return ((number == SYS_recvmsg ? call.rdx : call.r10) & MSG_WAITALL) == 0;
  if (!has(std::vector<long>{SYS_read, SYS_readv, SYS_preadv2, SYS_sendfile}, number)) return false;
  struct stat file {};
  const auto source = static_cast<int>(number == SYS_sendfile ? call.rsi : call.rdi);
  stat(fmt::format("/proc/{}/fd/{}", thread, source).c_str(), &file);
  return S_ISCHR(file.st_mode) ? major(file.st_rdev) != 1 : !S_ISBLK(file.st_mode) && file.st_size == 0;
}

std::deque<iovec> pieces_of(int thread, const user_regs_struct& call, const CutCall::Transfer& transfer) {
  using enum CutCall::Transfer::Data;
  const auto fetch = [&](void* to, void* from, std::size_t length) {
    const iovec local{to, length};
    const iovec remote{from, length};
    return process_vm_readv(thread, &local, 1, &remote, 1, 0) == static_cast<ssize_t>(length);
  };
  void* data = address_in(call.*transfer.buffer);
  msghdr list{.msg_iov = static_cast<iovec*>(data), .msg_iovlen = call.*transfer.length};
  std::vector<iovec> pieces{{data, call.*transfer.length}};
  if (transfer.data != buffer) {
    if ((transfer.data == message && !fetch(&list, data, sizeof list)) || list.msg_iovlen > IOV_MAX)
      return {};
    pieces.resize(list.msg_iovlen);
    if (!fetch(pieces.data(), list.msg_iov, pieces.size() * sizeof(iovec))) return {};
  }
  std::size_t most = 0x7ffff000;  // that Linux transfers in one call
  for (iovec& piece : pieces) most -= piece.iov_len = std::min(piece.iov_len, most);
  return {pieces.begin(), pieces.end()};
}

void leave_out(std::size_t done, std::deque<iovec>& pieces) {
  for (; !pieces.empty() && pieces.front().iov_len <= done; pieces.pop_front())
    done -= pieces.front().iov_len;
  if (pieces.empty()) return;
  pieces.front() = {static_cast<char*>(pieces.front().iov_base) + done, pieces.front().iov_len - done};
}

}  // namespace

CutCall::CutCall(int thread) : thread_(thread) {
  if (thread == 0 || exchange_with(PTRACE_GETREGS, thread, &registers_) != 0) return;
  const auto call = static_cast<long>(registers_.orig_rax);
  const auto result = static_cast<long>(registers_.rax);
  transfer_ = transfer_of(call);
  if (result == -EINTR && call >= 0 && call != SYS_close) {  // any other has done nothing when it fails so
    registers_.rax = kRestartUnlessHandled;
    wind_up();
  } else if (result > 0 && transfer_ != nullptr && !may_be_short(thread, registers_)) {
    rest_ = pieces_of(thread, registers_, *transfer_);
    leave_out(result, rest_);
  }
}

void CutCall::go_on() const {
  user_regs_struct call = registers_;
  call.rip -= 2;  // the `syscall` instruction
  call.rax = transfer_->rest_by;
  call.orig_rax = -1;
  if (call.rax == SYS_pread64 || call.rax == SYS_pwrite64) call.r10 += registers_.rax;  // the offset
  if (transfer_->call == SYS_sendmsg) std::tie(call.r10, call.r8, call.r9) = std::tuple(call.rdx, 0, 0);
  call.*transfer_->buffer = reinterpret_cast<std::uint64_t>(rest_.front().iov_base);
  call.*transfer_->length = rest_.front().iov_len;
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
