#include "base/isolated.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

namespace kiln {

Isolated::Isolated(const std::function<std::string()>& work, Seconds deadline) : allowed_(deadline) {
  auto pipe = Pipe::open();
  if (!pipe) return;
  pid_ = fork();
  if (pid_ != 0) {
    answer_ = std::move(pipe->read);
    return;
  }
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  // Drivers print warnings, and a child that is stuck must not hold kiln's output open.
  const int null = open("/dev/null", O_RDWR);
  for (int fd = 0; fd <= 2; ++fd) dup2(null, fd);
  try {
    // The NUL marks a whole answer: a driver may call exit(0) by itself.
    _exit(write_all(pipe->write, work() + '\0') ? 0 : 1);
  } catch (...) {
    std::abort();
  }
}

Isolated::~Isolated() {
  if (pid_ <= 0) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, WNOHANG);  // never blocks: a process in a hung driver outlives SIGKILL
}

Result<std::string> Isolated::result() {
  if (pid_ < 0) return fail("could not be started: no more processes or files");
  std::string text;
  std::array<char, 16384> block;
  while (!text.ends_with('\0')) {
    const double left = std::max(0.0, allowed_.count() - seconds_since(start_));
    pollfd watched{answer_.get(), POLLIN, 0};
    if (TEMP_FAILURE_RETRY(poll(&watched, 1, static_cast<int>(left * 1000))) <= 0) {
      return fail("hung: no answer within {}", format_duration(allowed_.count()));
    }
    const ssize_t count = read(answer_.get(), block.data(), block.size());
    if (count <= 0) {
      int status = 0;
      waitpid(std::exchange(pid_, 0), &status, 0);
      if (WIFSIGNALED(status)) return fail("crashed: {}", strsignal(WTERMSIG(status)));
      return fail("crashed: exit code {}", WEXITSTATUS(status));
    }
    text.append(block.data(), count);
  }
  text.pop_back();
  return text;
}

}  // namespace kiln
