#include "governor/launcher/supervise.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <initializer_list>

#include "governor/launcher/folder.hpp"
#include "governor/launcher/held_output.hpp"
#include "governor/launcher/programs.hpp"
#include "governor/launcher/repeatable.hpp"

namespace kiln::governor::launcher {
namespace {

// The descriptor is above those that programs and shell scripts use.
int connect_to_governor() {
  sockaddr_un address{.sun_family = AF_UNIX};
  stpncpy(address.sun_path, Entry(kSocketName).path(), sizeof address.sun_path - 1);
  const int low = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
  const bool connected = connect(low, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0;
  const int fd = connected ? fcntl(low, F_DUPFD_CLOEXEC, 50) : -1;
  close(low);
  return fd;
}

// Without a governor the job just runs.
Reply ask(int governor, Request request, std::string_view text = "") {
  iovec parts[] = {{&request, sizeof request}, {const_cast<char*>(text.data()), text.size()}};
  const msghdr message{.msg_iov = parts, .msg_iovlen = 2};
  Reply reply = Reply::go;
  // A run that has succeeded stands, whatever the governor had in mind for it.
  if (TEMP_FAILURE_RETRY(sendmsg(governor, &message, MSG_NOSIGNAL)) > 0 && !request.succeeded)
    TEMP_FAILURE_RETRY(recv(governor, &reply, 1, 0));
  return reply;
}

// rustc starts a thread for each slot that cargo has free, and grows with each. It gets none, as under -j1.
void withhold_job_slots() {
  const char* flags = std::getenv("CARGO_MAKEFLAGS");
  const char* option = flags == nullptr ? nullptr : std::strstr(flags, "--jobserver-auth=");
  int theirs[2];
  int empty[2];
  if (option == nullptr || std::sscanf(option, "--jobserver-auth=%d,%d", &theirs[0], &theirs[1]) != 2) return;
  for (const int fd : theirs) {
    if (struct stat file{}; fd <= STDERR_FILENO || fstat(fd, &file) != 0 || !S_ISFIFO(file.st_mode)) return;
  }
  if (pipe(empty) != 0) return;
  for (const int end : {0, 1}) {
    dup2(empty[end], theirs[end]);
    close(empty[end]);
  }
}

// The socket, or -1.
int wait_for_admission(std::string_view name, const Request& ready) {
  for (;; sleep(1)) {
    const int governor = connect_to_governor();
    const Reply reply = governor < 0 ? Reply::go : ask(governor, ready);
    if (reply == Reply::narrowly && name == "rustc") withhold_job_slots();
    if (reply != Reply::later) return governor;
    close(governor);
  }
}

[[noreturn]] void end_like(int status) {
  if (WIFEXITED(status)) _exit(WEXITSTATUS(status));
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(WTERMSIG(status), SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  raise(WTERMSIG(status));
  _exit(128 + WTERMSIG(status));
}

// The signals that are meant for the job, and its end, as a descriptor.
class JobSignals {
 public:
  JobSignals() : on_child_(std::signal(SIGCHLD, SIG_DFL)) {
    sigset_t wanted;
    sigemptyset(&wanted);
    for (const int number : {SIGCHLD, SIGTERM, SIGINT, SIGHUP, SIGQUIT}) {
      // One that is ignored, as under nohup, would be queued once it is blocked.
      if (struct sigaction action{}; sigaction(number, nullptr, &action) == 0 && action.sa_handler != SIG_IGN)
        sigaddset(&wanted, number);
    }
    sigprocmask(SIG_BLOCK, &wanted, &before_);
    fd_ = signalfd(-1, &wanted, SFD_CLOEXEC | SFD_NONBLOCK);
  }
  JobSignals(const JobSignals&) = delete;
  ~JobSignals() {
    close(fd_);
    std::signal(SIGCHLD, on_child_);
    sigprocmask(SIG_SETMASK, &before_, nullptr);
  }
  int fd() const { return fd_; }

  // Whether there was one.
  bool pass_on_to(int child) const {
    bool any = false;
    for (signalfd_siginfo arrived{}; read(fd_, &arrived, sizeof arrived) > 0;) {
      if (arrived.ssi_signo == SIGCHLD) continue;
      if (arrived.ssi_code != SI_KERNEL)
        kill(child, static_cast<int>(arrived.ssi_signo));  // a terminal's got there
      any = true;
    }
    return any;
  }

 private:
  void (*on_child_)(int);
  sigset_t before_{};
  int fd_;
};

struct Run {
  int status = 0;
  rusage usage{};
  bool is_last = false;  // its output has been seen, or someone wants the job ended
  bool is_void = false;  // the governor has ended it, and some of its output is gone
};

Run follow(int child, int governor, HeldOutput& output, const JobSignals& signals) {
  Run run;
  bool passing = false;
  for (bool ended = false; !ended;) {
    pollfd watched[] = {{signals.fd(), POLLIN, 0}, output.reader(0), output.reader(1)};
    poll(watched, 3, -1);
    run.is_last = signals.pass_on_to(child) || run.is_last;
    ended = wait4(child, &run.status, WNOHANG, &run.usage) != 0;
    while (!output.collect()) {
      passing = passing || ask(governor, {.kind = Request::Kind::commit}) == Reply::go;
      run.is_void = !passing;
      passing ? output.release() : output.discard();
    }
    if (passing) output.release();
  }
  run.is_last = run.is_last || passing;
  return run;
}

// Returns in a process that is to run the program.
void run_until_finished(int governor, const Request& ready, char** argv) {
  for (;; ask(governor, ready)) {
    HeldOutput output;
    const JobSignals signals;
    const int child = output.is_open() && signals.fd() >= 0 ? fork() : -1;
    if (child < 0) {  // the job runs in this process after all
      ask(governor, {.kind = Request::Kind::merged});
      return;
    }
    if (child == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      output.take_over();
      close(governor);
      return;
    }
    prctl(PR_SET_CHILD_SUBREAPER, 1);  // so that the governor finds all of a job below this process
    output.close_writers();
    const Run run = follow(child, governor, output, signals);
    const bool failed = run.status != 0 || run.is_void;
    const bool killed = failed && (WTERMSIG(run.status) == SIGKILL ||
                                   WEXITSTATUS(run.status) == 128 + SIGKILL || output.speaks_of_a_kill());
    const Request ended{.kind = Request::Kind::ended,
                        .repeatable = failed && !run.is_last,
                        .succeeded = !failed,
                        .killed = killed,
                        .largest_resident_bytes = run.usage.ru_maxrss * 1024L,
                        .page_faults = run.usage.ru_minflt};
    if (ask(governor, ended, failed ? output.text() : "") != Reply::again) {
      if (killed) remove_partial_output(argv);
      output.release();
      end_like(run.status == 0 && (failed || output.lost_some()) ? W_EXITCODE(1, 0) : run.status);
    }
    while (TEMP_FAILURE_RETRY(wait(nullptr)) > 0) continue;  // the governor is killing what is left
    remove_partial_output(argv);
  }
}

}  // namespace

void supervise(const char* path, char** argv, Loaded loaded) {
  const std::string_view name = base_name(path);
  const Role role = role_of(name, argv);
  if (role == Role::none) return;
  if (is_go_between("/proc/self/exe")) return;
  // A script's first word is its interpreter, and nobody knows what else a script does.
  const bool is_known = base_name(argv[0]) == name && (has_known_outputs(name) || name == "rustc");
  const bool repeatable = is_known && name != "rustc" && can_run_twice(argv) &&
                          has_nothing_to_lose(STDIN_FILENO) && has_no_children();
  const Request ready{Request::Kind::ready, role, is_known, repeatable};
  const int governor = wait_for_admission(name, ready);
  if (governor < 0) return;
  if (repeatable) run_until_finished(governor, ready, argv);
  // The socket stays open, and its closing is the end of the job.
  if (loaded == Loaded::no) fcntl(governor, F_SETFD, 0);
}

}  // namespace kiln::governor::launcher
