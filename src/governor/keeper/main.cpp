// kiln-keeper [--parent PID] [--hold FD]... [--dir DIR] [--cgroup DIR] [--foreground] [--wait SECONDS FD]
//             [--bind FROM TO]... [--no-network] [--read-only | --landlock] [--writable PATH]...
//             [--own-tmp DIR] -- COMMAND
//
// Runs one command for kiln and makes sure that none of its descendants outlives it or kiln. It is a program
// of its own because kiln has threads, which rule out user namespaces and ordinary code after fork. It uses
// the C library only, to start quickly and stay small.

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

#include "governor/keeper/descendants.hpp"
#include "governor/keeper/isolate.hpp"

namespace {

using namespace kiln::governor::keeper;

struct Options {
  int parent = 0;
  Isolation isolation;
  const char* dir = nullptr;
  const char* cgroup = nullptr;
  bool foreground = false;
  Awaited awaited;
  int report_to = -1;  // is told of a process that outlasts the wait
  char** command = nullptr;
};

Options parse_options(int argc, char** argv) {
  Options options;
  Isolation& isolation = options.isolation;
  isolation.binds = static_cast<Isolation::Bind*>(std::calloc(argc, sizeof(Isolation::Bind)));
  isolation.writable = static_cast<const char**>(std::calloc(argc, sizeof(char*)));
  int i = 1;
  const auto is = [&](const char* flag, int values) {
    return i + values < argc && std::strcmp(argv[i], flag) == 0;
  };
  for (; i < argc && options.command == nullptr; ++i) {
    if (is("--", 1)) options.command = argv + i + 1;
    if (is("--foreground", 0)) options.foreground = true;
    if (is("--parent", 1)) options.parent = std::atoi(argv[++i]);
    if (is("--hold", 1)) fcntl(std::atoi(argv[++i]), F_SETFD, FD_CLOEXEC);
    if (is("--dir", 1)) options.dir = argv[++i];
    if (is("--cgroup", 1)) options.cgroup = argv[++i];
    if (is("--no-network", 0)) isolation.no_network = true;
    if (is("--read-only", 0)) isolation.read_only = true;
    if (is("--landlock", 0)) isolation.landlock = true;
    if (is("--own-tmp", 1)) isolation.own_tmp = argv[++i];
    if (is("--wait", 2)) {
      options.awaited = {.all = true, .seconds = std::atof(argv[++i])};
      options.report_to = std::atoi(argv[++i]);
    }
    if (is("--writable", 1)) isolation.writable[isolation.writable_count++] = argv[++i];
    if (is("--bind", 2)) {
      isolation.binds[isolation.bind_count++] = {argv[i + 1], argv[i + 2]};
      i += 2;
    }
  }
  errno = EINVAL;
  if (options.command == nullptr) die("kiln-keeper", "needs -- COMMAND");
  return options;
}

// When memory runs out, the kernel may kill again before its first victim's pages are free. It should then
// take another process of the command, and not kiln, which has to report the cause.
void stand_before_kiln_in_oom() {
  char score[16] = {};
  const int fd = open("/proc/self/oom_score_adj", O_RDWR | O_CLOEXEC);
  if (read(fd, score, sizeof score - 1) > 0 && std::atoi(score) <= 700)
    dprintf(fd, "%d", std::atoi(score) + 300);
  close(fd);
}

[[noreturn]] void become_command(const Options& options) {
  stand_before_kiln_in_oom();
  if (options.cgroup != nullptr) {
    if (const int dir = open(options.cgroup, O_PATH | O_CLOEXEC),
        procs = openat(dir, "cgroup.procs", O_WRONLY | O_CLOEXEC);
        procs < 0 || write(procs, "0", 1) != 1) {
      die("cannot join the cgroup", options.cgroup);
    }
  }
  isolate(options.isolation);
  if (options.isolation.landlock) restrict_by_landlock(options.isolation);
  if (options.isolation.landlock || options.isolation.read_only) setenv(kSandboxVariable, "1", 1);
  if (options.dir != nullptr && chdir(options.dir) != 0) die("cannot enter", options.dir);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  execvp(options.command[0], options.command);
  if (errno != ENOENT) die("cannot run", options.command[0]);
  std::fprintf(stderr, "kiln: %s: command not found\n", options.command[0]);
  _exit(127);
}

int wait_for(int child, const Options& options, const sigset_t& signals, bool& was_told_to_stop) {
  for (;;) {
    int status = 0;
    while (const int pid = waitpid(-1, &status, WNOHANG)) {
      if (pid == child || pid < 0) return status;
    }
    siginfo_t info{};
    const int arrived = sigwaitinfo(&signals, &info);
    if ((arrived == SIGUSR1 || arrived == SIGUSR2) && info.si_pid == options.parent) kill(child, arrived);
    if (arrived == SIGALRM) kill(child, SIGKILL);
    if (arrived == SIGTERM) {
      // A second's grace, in which make deletes its half-written targets.
      kill(options.foreground ? child : -child, SIGTERM);
      alarm(1);
      was_told_to_stop = true;
    }
  }
}

// False if that fails a command that has succeeded.
bool let_descendants_finish(const Options& options, int status, const sigset_t& signals) {
  const Awaited awaited = status == 0 ? options.awaited : Awaited{};
  const char* late = wait_for_descendants(awaited, signals);
  if (late == nullptr) return true;
  std::fprintf(stderr, "kiln: %g s after the command, this still ran and was ended: %.200s\n",
               awaited.seconds, late);
  if (awaited.all) dprintf(options.report_to, "%.200s", late);
  return !awaited.all;
}

}  // namespace

int main(int argc, char** argv) {
  const Options options = parse_options(argc, argv);
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGCHLD, SIGTERM, SIGALRM, SIGINT, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2})
    sigaddset(&signals, number);
  sigprocmask(SIG_BLOCK, &signals, nullptr);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (options.parent != 0 && getppid() != options.parent) return 1;

  if (!options.foreground) setsid();
  const int child = fork();
  if (child < 0) die("cannot start", options.command[0]);
  if (!options.foreground) setpgid(child, child);
  if (child == 0) become_command(options);
  setpgid(0, 0);  // so that the keeper survives a SIGKILL to kiln's process group

  bool was_told_to_stop = false;
  const int status = wait_for(child, options, signals, was_told_to_stop);
  const bool finished = was_told_to_stop || let_descendants_finish(options, status, signals);
  kill_descendants();
  if (!finished) return 1;
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(WTERMSIG(status), SIG_DFL);
  sigemptyset(&signals);
  sigaddset(&signals, WTERMSIG(status));
  sigprocmask(SIG_UNBLOCK, &signals, nullptr);
  raise(WTERMSIG(status));
  return 128 + WTERMSIG(status);
}
