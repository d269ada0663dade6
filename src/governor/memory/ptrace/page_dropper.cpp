#include "governor/memory/ptrace/page_dropper.hpp"

#include <linux/kcmp.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "governor/memory/memory_map.hpp"
#include "governor/memory/process_table.hpp"
#include "governor/memory/ptrace/calls.hpp"

namespace kiln::governor {
namespace {

// The child of a vfork runs in its parent's memory, and one of the parent's threads waits for it.
bool borrows_memory(int pid) {
  const ProcessSample process = read_process(pid).value_or(ProcessSample{});
  if (!process.forked) return false;
  const int parent = process.parent;
  if (const long order = syscall(SYS_kcmp, pid, parent, KCMP_VM, 0, 0); order >= 0) return order == 0;
  const auto states = thread_states(parent);
  return std::any_of(states.begin(), states.end(), [](const auto& one) { return one.second == 'D'; });
}

}  // namespace

// SIGSTOP cannot be blocked, and takes effect once the process is let go.
bool PageDropper::run_to_next_stop(int request, int wanted_stop) const {
  for (int signal = 0;;) {
    if (request == PTRACE_CONT) trace(PTRACE_INTERRUPT, caller_);
    if (trace(request, caller_, 0, signal) != 0) return false;
    // A first thread that is killed shows nothing until the others have been collected.
    int status = 0;
    for (int tries = 0;
         waitpid(caller_, &status, __WALL | (caller_ == pid_ && thread_count_ > 1 ? WNOHANG : 0)) == 0;
         ++tries) {
      if (tries % 100 == 99 && read_process(pid_).value_or(ProcessSample{.state = 'Z'}).state == 'Z')
        return false;
      usleep(50);
    }
    if (!WIFSTOPPED(status)) return false;
    const bool is_event = status >> 16 == PTRACE_EVENT_STOP;
    if ((is_event ? PTRACE_EVENT_STOP : WSTOPSIG(status)) == wanted_stop) return true;
    signal = is_event ? 0 : WSTOPSIG(status);
    if (signal != 0 && signal != SIGSTOP) return false;
  }
}

// glibc keeps the area for restartable sequences beside the thread's own variables.
bool PageDropper::is_in_use(std::uint64_t page) const {
  return page + 128 * kKiB > thread_pointer_ && page < thread_pointer_ + 16 * kKiB;
}

#if defined(__x86_64__)

Result<> PageDropper::possible() {
  const auto scope = parse_integer(read_value("/proc/sys/kernel/yama/ptrace_scope")).value_or(0);
  if (scope > (geteuid() == 0 ? 2 : 1)) return fail("kernel.yama.ptrace_scope is {}", scope);
  if (trace(PTRACE_INTERRUPT, getpid()) != 0 && errno != ESRCH) return fail_errno("ptrace is forbidden here");
  return {};
}

Result<> PageDropper::prepare(const std::vector<int>& threads) {
  if (borrows_memory(pid_)) return fail("it runs in its parent's memory");
  thread_count_ = threads.size();
  for (const int thread : threads) {
    trace(PTRACE_SETOPTIONS, thread, 0, PTRACE_O_EXITKILL | PTRACE_O_TRACESYSGOOD);
    user_regs_struct registers{};
    if (exchange_with(PTRACE_GETREGS, thread, &registers) != 0) return fail_errno("ptrace");
    // A thread that waits in a system call is in no restartable sequence.
    if (caller_ != 0 && static_cast<std::int64_t>(registers.orig_rax) < 0) continue;
    caller_ = thread;
    thread_pointer_ = registers.fs_base;
  }
  // The vDSO has a `syscall` instruction, so the program's code stays as it is.
  for (const Mapping& mapping : read_memory_map(pid_, WithSizes::no)) {
    if (mapping.path != "[vdso]") continue;
    std::string code(mapping.end - mapping.start, '\0');
    const iovec local{code.data(), code.size()};
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const iovec remote{reinterpret_cast<void*>(mapping.start), code.size()};
    if (process_vm_readv(pid_, &local, 1, &remote, 1, 0) < 0) return fail_errno("cannot read its memory");
    if (const std::size_t at = code.find("\x0f\x05"); at != code.npos) instruction_ = mapping.start + at;
  }
  if (instruction_ == 0) return fail("it has no vDSO");
  return {};
}

Result<> PageDropper::drop(std::uint64_t start, std::uint64_t length) const {
  user_regs_struct saved{};
  std::uint64_t saved_mask = 0;
  std::uint64_t all_signals = ~std::uint64_t{0};
  if (exchange_with(PTRACE_GETREGS, caller_, &saved) != 0 ||
      exchange_with(PTRACE_GETSIGMASK, caller_, &saved_mask, sizeof saved_mask) != 0)
    return fail_errno("ptrace");
  user_regs_struct call = saved;
  call.rip = instruction_;
  call.orig_rax = -1;  // or the kernel would restart the call that the thread was in
  call.rax = SYS_madvise;
  call.rdi = start;
  call.rsi = length;
  call.rdx = MADV_DONTNEED;
  // Into the call, out of it, and on to a stop like the first, after which the kernel restarts what it cut
  // short.
  const bool made = exchange_with(PTRACE_SETSIGMASK, caller_, &all_signals, sizeof all_signals) == 0 &&
                    exchange_with(PTRACE_SETREGS, caller_, &call) == 0 &&
                    run_to_next_stop(PTRACE_SYSCALL, kSystemCallStop) &&
                    run_to_next_stop(PTRACE_SYSCALL, kSystemCallStop) &&
                    exchange_with(PTRACE_GETREGS, caller_, &call) == 0 &&
                    run_to_next_stop(PTRACE_CONT, PTRACE_EVENT_STOP);
  exchange_with(PTRACE_SETREGS, caller_, &saved);
  exchange_with(PTRACE_SETSIGMASK, caller_, &saved_mask, sizeof saved_mask);
  if (!made || call.rax != 0) return fail("it would not give up its pages");
  return {};
}

#else

Result<> PageDropper::possible() { return fail("kiln can do that only on x86-64"); }
Result<> PageDropper::prepare(const std::vector<int>&) { return possible(); }
Result<> PageDropper::drop(std::uint64_t, std::uint64_t) const { return possible(); }

#endif

}  // namespace kiln::governor
