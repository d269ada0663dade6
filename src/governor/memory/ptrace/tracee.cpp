#include "governor/memory/ptrace/tracee.hpp"

#include <elf.h>
#include <sys/wait.h>

#include <cstring>

#include "governor/memory/process_table.hpp"
#include "governor/memory/ptrace/calls.hpp"

namespace kiln::governor {
namespace {

// Such a signal would have cut the call without kiln too.
bool cuts_a_call(int pid, int signal) {
  const std::string caught = field_of(read_value(fmt::format("/proc/{}/status", pid)), "SigCgt", ':');
  return (std::strtoull(caught.c_str(), nullptr, 16) >> (signal - 1) & 1) != 0 ||
         has(std::vector{SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU}, signal);
}

}  // namespace

Tracee::Tracee(int pid) : pid_(pid) {
  // The system calls of a 32-bit program have other numbers.
  const std::string header = read_head(fmt::format("/proc/{}/exe", pid), EI_NIDENT);
  if (header.size() > EI_CLASS && header[EI_CLASS] != ELFCLASS64) refusal_ = "it is no 64-bit program";
}

Tracee::~Tracee() {
  for (auto& [id, thread] : threads_) {
    if (thread.state == Thread::State::stopped) trace(PTRACE_DETACH, id);
  }
}

bool Tracee::seize_new_threads() {
  bool any = false;
  for (const auto& [id, state] : thread_states(pid_)) {
    if (threads_.contains(id) || state == 'Z' || state == 'X') continue;
    if (trace(PTRACE_SEIZE, id, 0, PTRACE_O_TRACESYSGOOD) == 0) {
      trace(PTRACE_INTERRUPT, id);
      threads_[id];
      any = true;
    } else if (errno != ESRCH && threads_.empty()) {  // beside others, it is a thread that has just ended
      refusal_ = fail_errno("ptrace").value().message;
      return false;
    }
  }
  return any;
}

bool Tracee::follow_call(int id, Thread& thread, Aim aim, int status) const {
  const bool is_event = status >> 16 == PTRACE_EVENT_STOP;
  const int signal = is_event || WSTOPSIG(status) == kSystemCallStop ? 0 : WSTOPSIG(status);
  const bool is_on_its_way = WSTOPSIG(status) == kSystemCallStop ? !thread.call.has_returned()
                                                                 : signal != 0 && !cuts_a_call(pid_, signal);
  if (is_on_its_way) {
    trace(PTRACE_SYSCALL, id, 0, signal);
    if (aim == Aim::hold) trace(PTRACE_INTERRUPT, id);
    return true;
  }
  thread.call.wind_up();
  if (signal != 0 || (is_event && WSTOPSIG(status) != SIGTRAP))
    return trace(PTRACE_DETACH, id, 0, signal) != 0;
  thread.state = Thread::State::stopped;
  return true;
}

bool Tracee::follow(int id, Thread& thread, Aim aim) const {
  using enum Thread::State;
  int status = 0;
  const int found = waitpid(id, &status, __WALL | WNOHANG);
  if (found < 0 || (found > 0 && !WIFSTOPPED(status))) return false;
  if (found > 0 && thread.state == completing) {
    if (!follow_call(id, thread, aim, status)) return false;
  } else if (found > 0 && status >> 16 != PTRACE_EVENT_STOP) {
    trace(PTRACE_INTERRUPT, id);
    trace(PTRACE_CONT, id, 0, WSTOPSIG(status));  // a signal came first, and is the process's own
  } else if (found > 0) {
    thread = {stopped, CutCall(WSTOPSIG(status) == SIGTRAP ? id : 0)};  // or someone else had stopped it
  } else if (thread.state == completing && aim == Aim::hold) {
    trace(PTRACE_INTERRUPT, id);
  }
  if (aim == Aim::hold || thread.state != stopped || thread.call.is_lost()) return true;
  // Only a thread that has been killed cannot be let go.
  if (!thread.call.has_rest()) return trace(PTRACE_DETACH, id) != 0;
  thread.call.go_on();
  thread.state = completing;
  trace(PTRACE_SYSCALL, id);
  return true;
}

bool Tracee::hold() {
  if (!refusal_.empty()) return true;
  const std::size_t before = threads_.size();
  for (auto at = threads_.begin(); at != threads_.end();)
    at = follow(at->first, at->second, Aim::hold) ? std::next(at) : threads_.erase(at);
  if (is_held_ && threads_.size() == before) return true;
  const auto is_stopped = [](const auto& one) { return one.second.state == Thread::State::stopped; };
  // A thread may start another until all have stopped.
  const bool all_stopped = std::all_of(threads_.begin(), threads_.end(), is_stopped);
  is_held_ = !seize_new_threads() && all_stopped && refusal_.empty();
  return is_held_;
}

bool Tracee::release() {
  is_held_ = false;
  for (auto at = threads_.begin(); at != threads_.end();)
    at = follow(at->first, at->second, Aim::release) ? std::next(at) : threads_.erase(at);
  return threads_.empty();
}

bool Tracee::has_lost_a_call() const {
  return std::any_of(threads_.begin(), threads_.end(),
                     [](const auto& one) { return one.second.call.is_lost(); });
}

Result<std::vector<int>> Tracee::threads() const {
  if (!refusal_.empty()) return fail("{}", refusal_);
  if (threads_.empty()) return fail("it has ended");
  std::vector<int> ids;
  ids.reserve(threads_.size());
  for (const auto& entry : threads_) ids.push_back(entry.first);
  return ids;
}

}  // namespace kiln::governor
