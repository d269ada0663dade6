#include "launcher/supervise.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <initializer_list>
#include <string_view>

#include "launcher/protocol.hpp"

namespace kiln::launcher {
namespace {

int connect_to_governor(const char* name) {
  sockaddr_un address = address_of(name);
  const int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
  if (connect(fd, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0) return fd;
  close(fd);
  return -1;
}

// Without a governor the job just runs.
Reply ask(int governor, const Request& request) {
  Reply reply = Reply::finish;
  if (send(governor, &request, sizeof request, MSG_NOSIGNAL) > 0)
    TEMP_FAILURE_RETRY(recv(governor, &reply, 1, 0));
  return reply;
}

// What a run prints is held back until it is known to be the last one.
class HeldOutput {
 public:
  HeldOutput() {
    struct stat out {};
    struct stat err {};
    const bool together =
        fstat(1, &out) == 0 && fstat(2, &err) == 0 && out.st_dev == err.st_dev && out.st_ino == err.st_ino;
    out_ = memfd_create("stdout", MFD_CLOEXEC);
    err_ = together ? out_ : memfd_create("stderr", MFD_CLOEXEC);
    for (const int fd : {out_, err_}) fcntl(fd, F_SETFL, O_APPEND);
  }

  void take_over() const {
    dup2(out_, 1);
    dup2(err_, 2);
  }

  // A compiler's driver survives the kill of the real compiler, and says so in one of these ways.
  bool speaks_of_a_kill() const {
    char tail[4096];
    const off_t size = lseek(err_, 0, SEEK_END);
    const ssize_t length =
        pread(err_, tail, sizeof tail, size > off_t{sizeof tail} ? size - off_t{sizeof tail} : 0);
    for (const std::string_view words : {"Killed signal", ": Killed", " Killed  ", "signal 9", "signal: 9"}) {
      if (length > 0 && memmem(tail, length, words.data(), words.size()) != nullptr) return true;
    }
    return false;
  }

  bool release() const { return copy(out_, 1) && (err_ == out_ || copy(err_, 2)); }

  void close_all() const {
    close(out_);
    if (err_ != out_) close(err_);
  }

 private:
  static bool copy(int from, int to) {
    char block[16384];
    for (ssize_t at = 0, length = 0; (length = pread(from, block, sizeof block, at)) > 0;) {
      const ssize_t written = write(to, block, length);
      if (written > 0) {
        at += written;
      } else if (errno == EAGAIN || errno == EINTR) {
        usleep(1000);
      } else {
        return errno == EBADF;
      }
    }
    return true;
  }

  int out_;
  int err_;
};

void remove_partial_output(int argc, char** argv) {
  const char* output = nullptr;
  for (int i = 2; i < argc; ++i) {
    if (std::strcmp(argv[i - 1], "-o") == 0) output = argv[i];
  }
  int mentions = 0;  // twice, and it is an input as well
  for (int i = 1; i < argc && output != nullptr; ++i) mentions += std::strcmp(argv[i], output) == 0 ? 1 : 0;
  if (struct stat file{}; mentions == 1 && lstat(output, &file) == 0 && S_ISREG(file.st_mode)) unlink(output);
}

[[noreturn]] void end_like(int status) {
  if (WIFEXITED(status)) _exit(WEXITSTATUS(status));
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(WTERMSIG(status), SIG_DFL);
  raise(WTERMSIG(status));
  _exit(128 + WTERMSIG(status));
}

void run_until_finished(int governor, int argc, char** argv) {
  const char* number = std::getenv(kCommandVariable);
  const int command = number == nullptr ? 0 : std::atoi(number);
  const auto on_child = std::signal(SIGCHLD, SIG_DFL);
  prctl(PR_SET_CHILD_SUBREAPER, 1);  // so that the governor finds all of a job below this process
  for (;;) {
    ask(governor, {.kind = Request::Kind::ready, .command = command});
    const HeldOutput output;
    const int child = fork();
    if (child <= 0) {
      if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        output.take_over();
      }
      output.close_all();
      std::signal(SIGCHLD, on_child);
      return;
    }
    int status = 0;
    rusage usage{};
    TEMP_FAILURE_RETRY(wait4(child, &status, 0, &usage));
    const bool killed = status != 0 && (WTERMSIG(status) == SIGKILL || WEXITSTATUS(status) == 128 + SIGKILL ||
                                        output.speaks_of_a_kill());
    const Reply reply =
        ask(governor, {Request::Kind::ended, command, status == 0, killed, usage.ru_maxrss * 1024});
    if (reply == Reply::again || killed) remove_partial_output(argc, argv);
    if (reply != Reply::again) {
      if (!output.release() && status == 0) _exit(1);
      end_like(status);
    }
    while (TEMP_FAILURE_RETRY(wait(nullptr)) > 0) continue;  // the governor is killing what is left
    remove_partial_output(argc, argv);
    output.close_all();
  }
}

}  // namespace

void supervise(int argc, char** argv) {
  const char* socket_name = std::getenv(kSocketVariable);
  const int governor = socket_name == nullptr ? -1 : connect_to_governor(socket_name);
  if (governor < 0) return;
  run_until_finished(governor, argc, argv);
  close(governor);
}

}  // namespace kiln::launcher
