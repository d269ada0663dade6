#include "base/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "base/installation.hpp"
#include "base/interrupt.hpp"

namespace kiln {
namespace {

std::vector<char*> pointers_to(Strings& strings) {
  std::vector<char*> pointers;
  for (auto& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

Strings keeper_arguments(const Command& command, const Fd& ended) {
  Strings argv{helper_path("kiln-keeper"), "--parent", std::to_string(getpid()), "--hold",
               std::to_string(ended.get())};
  if (command.lock >= 0) append(argv, {"--hold", std::to_string(command.lock)});
  append(argv, command.isolation.keeper_arguments());
  if (!command.working_dir.empty()) append(argv, {"--dir", command.working_dir});
  if (!command.cgroup.empty()) append(argv, {"--cgroup", command.cgroup});
  if (command.wait_for_rest)
    append(argv, {"--wait", std::to_string(command.wait_for_rest->count()), std::to_string(ended.get())});
  if (command.foreground) argv.emplace_back("--foreground");
  argv.emplace_back("--");
  append(argv, command.argv);
  return argv;
}

}  // namespace

Strings Isolation::keeper_arguments() const {
  Strings words;
  for (const auto& bind : binds) append(words, {"--bind", bind.source, bind.target});
  if (no_network) words.emplace_back("--no-network");
  if (guard == Guard::none) return words;
  words.emplace_back(guard == Guard::mounts ? "--read-only" : "--landlock");
  for (const auto& path : writable) append(words, {"--writable", path});
  if (!own_tmp.empty()) append(words, {"--own-tmp", own_tmp});
  return words;
}

Result<> Isolation::probe() const {
  const Captured ran =
      KILN_TRY(capture({.argv = {"/bin/sh", "-c", ":"}, .timeout = Seconds(30), .isolation = *this}));
  if (ran.outcome.ok()) return {};
  return fail("{}", ran.err.empty() ? ran.complaint() : printable(trim(ran.err)));
}

std::string Outcome::describe() const {
  if (timed_out) return "timed out";
  if (!left_running.empty()) return fmt::format("left `{}` running", left_running);
  if (signal != 0) return fmt::format("ended by signal {} ({})", signal, strsignal(signal));
  return fmt::format("exited with code {}", exit_code);
}

Process::Process(int pid, Fd ended, std::optional<Seconds> timeout)
    : pid_(pid), ended_(std::move(ended)), timeout_(timeout) {}

Process::Process(Process&& other) noexcept
    : pid_(std::exchange(other.pid_, 0)), ended_(std::move(other.ended_)), timeout_(other.timeout_) {}

Process::~Process() {
  if (pid_ != 0) stop();
}

Result<Process> Process::start(const Command& command, int stdout_fd, int stderr_fd) {
  Pipe ended = KILN_TRY(Pipe::open());
  Strings argv = keeper_arguments(command, ended.write);
  Strings environment;
  for (const auto& [name, value] : command.environment)
    environment.push_back(fmt::format("{}={}", name, value));
  if (!command.preload.empty())
    environment.push_back(fmt::format("LD_PRELOAD={}:{}", value_of(command.environment, "LD_PRELOAD"),
                                      command.preload.string()));

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  // Through a second number, because before glibc 2.29 dup2 onto itself keeps close-on-exec.
  for (const int held : {ended.write.get(), command.lock}) {
    if (held < 0) continue;
    posix_spawn_file_actions_adddup2(&actions, held, ended.read.get());
    posix_spawn_file_actions_adddup2(&actions, ended.read.get(), held);
  }
  posix_spawn_file_actions_addclose(&actions, ended.read.get());
  if (!command.foreground) posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0);
  if (command.input >= 0) posix_spawn_file_actions_adddup2(&actions, command.input, 0);
  posix_spawn_file_actions_adddup2(&actions, stdout_fd, 1);
  posix_spawn_file_actions_adddup2(&actions, stderr_fd, 2);
  int pid = 0;
  const int error = posix_spawn(&pid, argv[0].c_str(), &actions, nullptr, pointers_to(argv).data(),
                                pointers_to(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  errno = error;
  if (error != 0) return fail_errno("cannot start " + argv[0]);
  return Process(pid, std::move(ended.read), command.timeout);
}

bool Process::ended_within(Seconds time) const {
  pollfd watched{ended_.get(), POLLIN, 0};
  return TEMP_FAILURE_RETRY(poll(&watched, 1, static_cast<int>(time.count() * 1000))) > 0;
}

Outcome Process::reap() {
  int status = 0;
  rusage usage{};
  TEMP_FAILURE_RETRY(wait4(std::exchange(pid_, 0), &status, 0, &usage));
  std::string last_words(256, '\0');
  last_words.resize(std::max<ssize_t>(read(ended_.get(), last_words.data(), last_words.size()), 0));
  const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  return {.exit_code = signal != 0 ? 128 + signal : WEXITSTATUS(status),
          .signal = signal,
          .largest_process = usage.ru_maxrss * kKiB,
          .page_faults = usage.ru_minflt,
          .left_running = printable(trim(last_words))};
}

Outcome Process::stop() {
  kill(pid_, SIGTERM);
  if (ended_within(Seconds(3))) return reap();
  pid_ = 0;  // something is stuck in the kernel; the keeper stays until it can collect it
  return {.exit_code = 128 + SIGKILL, .signal = SIGKILL};
}

Outcome Process::wait(const std::function<bool()>& keep_going) {
  const auto start = Clock::now();
  while (!ended_within(Seconds(0.1))) {
    const auto now = Clock::now();
    const bool go_on = !keep_going || keep_going();  // it may extend the timeout
    const bool late = timeout_ && now - start > *timeout_;
    if (late || interrupted() || !go_on) {
      Outcome outcome = stop();
      outcome.timed_out = late;
      if (outcome.exit_code == 0) outcome.exit_code = 128 + SIGTERM;  // it trapped the signal
      return outcome;
    }
  }
  return reap();
}

std::string Captured::complaint() const {
  const Strings lines = split(err.empty() ? out : err, "\n");
  return outcome.describe() + (lines.empty() ? "" : ": " + printable(lines.back()));
}

Result<Captured> capture(const Command& command) {
  // In memory, so that a full /tmp breaks nothing.
  const Fd out(memfd_create("stdout", MFD_CLOEXEC));
  const Fd err(memfd_create("stderr", MFD_CLOEXEC));
  if (!out || !err) return fail_errno("cannot hold a command's output");
  constexpr Bytes kLimit = 64 * kMiB;
  const auto size = [](const Fd& fd) { return lseek(fd.get(), 0, SEEK_CUR); };
  const Outcome outcome = KILN_TRY(Process::start(command, out.get(), err.get())).wait([&] {
    return size(out) + size(err) <= kLimit;
  });
  lseek(out.get(), 0, SEEK_SET);
  lseek(err.get(), 0, SEEK_SET);
  std::string output = KILN_TRY(read_all(out, kLimit));
  std::string errors = KILN_TRY(read_all(err, kLimit));
  return Captured{outcome, std::move(output), std::move(errors)};
}

Result<std::string> output_of(const Command& command) {
  Captured result = KILN_TRY(capture(command));
  if (!result.outcome.ok()) return fail("{} {}", command.argv[0], result.complaint());
  return std::move(result.out);
}

}  // namespace kiln
