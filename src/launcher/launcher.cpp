// libkiln-launcher.so, which LD_PRELOAD puts into every process of a build.
//
// In a compiler or linker it takes over before main(): it waits for the governor's leave, forks, and lets the
// child go on into main(). If the governor stops the child, it forks again later. So the build tool runs the
// compiler under its real name, and has no launcher's path to record. In any other process it does nothing.
//
// It uses the C library only, because the process may have a C++ library of its own.

#include <fcntl.h>
#include <sys/auxv.h>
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

constexpr const char* kCompilers =
    "cc c++ gcc g++ gfortran f77 f95 clang clang++ flang flang-new amdclang amdclang++ nvcc nvc nvc++ "
    "nvfortran "
    "icc icpc icx icpx ifort ifx armclang armclang++ armflang rustc ld ld.bfd ld.gold ld.lld ld.mold";

std::string_view base_name(std::string_view path) {
  path.remove_prefix(path.rfind('/') + 1);
  return path;
}

// Whether `name` is one of the words, or one of them with a target before it, like x86_64-linux-gnu-g++.
bool is_listed(std::string_view name, const char* words) {
  while (words != nullptr && *words != '\0') {
    const std::size_t length = std::strcspn(words, " ");
    const std::string_view word = base_name({words, length});
    if (length > 0 && name.ends_with(word) && (name == word || name[name.size() - word.size() - 1] == '-'))
      return true;
    words += length + std::strspn(words + length, " ");
  }
  return false;
}

bool is_compiler() {
  // The name that it was run by, which for a script is the script's and not its interpreter's.
  const auto* path =
      reinterpret_cast<const char*>(getauxval(AT_EXECFN));  // NOLINT(performance-no-int-to-ptr)
  const std::string_view name = base_name(path == nullptr ? "" : path);
  std::string_view unversioned = name;
  unversioned.remove_suffix(name.size() - (name.find_last_not_of("0123456789.-") + 1));
  for (const char* variable : {"CC", "CXX", "FC", "CUDACXX"}) {
    // With more words it may be "env ..." or "python ...", which are no compilers.
    const char* named = std::getenv(variable);
    if (named != nullptr && std::strchr(named, ' ') == nullptr && is_listed(name, named)) return true;
  }
  return is_listed(unversioned, kCompilers) || is_listed(name, std::getenv(kProgramsVariable));
}

// Input from a pipe cannot be read twice, and its writer may be waiting for admission itself.
bool can_run_twice(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    const std::string_view word = argv[i];
    const bool piped = word == "-" || word.ends_with("/dev/stdin") || word.find("/dev/fd/") != word.npos;
    if (piped && std::strcmp(argv[i - 1], "-o") != 0) return false;
  }
  return argc != 2 || argv[1][0] != '-';  // --version and the like are not worth a wait
}

int connect_to_governor(const char* name) {
  sockaddr_un address{.sun_family = AF_UNIX};
  std::strncpy(address.sun_path + 1, name, sizeof address.sun_path - 2);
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
    for (const std::string_view words : {"Killed signal", ": Killed", " Killed  ", "signal 9", "SIGKILL"}) {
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

// Returns only in a process that is to run the compiler.
void supervise(int governor, int argc, char** argv) {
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

// glibc passes constructors the arguments of main().
__attribute__((constructor)) void launch(int argc, char** argv) {
  const char* socket_name = std::getenv(kSocketVariable);
  const char* inside = std::getenv(kInsideVariable);
  if (socket_name == nullptr || inside == nullptr || *inside != '0' || !is_compiler()) return;
  // In place, because bash and others take their environment from main()'s own argument.
  *const_cast<char*>(inside) = '1';
  const int governor = can_run_twice(argc, argv) ? connect_to_governor(socket_name) : -1;
  if (governor < 0) return;
  supervise(governor, argc, argv);
  close(governor);
}

}  // namespace
}  // namespace kiln::launcher
