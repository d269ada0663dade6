#include "build/relay.hpp"

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <csignal>

namespace kiln::build {

Result<std::unique_ptr<Relay>> Relay::open(int to, const Fd& log) {
  if (isatty(to) != 0) return std::make_unique<Relay>(to, std::nullopt, log);
  return std::make_unique<Relay>(to, KILN_TRY(Pipe::open()), log);
}

Relay::Relay(int to, std::optional<Pipe> pipe, const Fd& log) : to_(to) {
  if (!pipe) return;
  input_ = std::move(pipe->write);
  thread_ =
      std::jthread([this, from = std::move(pipe->read), &log]() mutable { copy(Fd(std::move(from)), log); });
}

// At an error the pipe closes, so the command's next write fails as it would have by itself.
void Relay::copy(const Fd& from, const Fd& log) {
  sigset_t broken_pipe;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, nullptr);
  std::array<char, 65536> block;
  for (ssize_t count = 0; (count = TEMP_FAILURE_RETRY(read(from.get(), block.data(), block.size()))) > 0;) {
    (void)write_all(log, {block.data(), static_cast<std::size_t>(count)});
    for (ssize_t done = 0; done < count;) {
      const ssize_t written = TEMP_FAILURE_RETRY(write(to_, block.data() + done, count - done));
      if (written < 0 && errno != EAGAIN) {
        error_ = errno;
        return;
      }
      if (pollfd full{to_, POLLOUT, 0}; written < 0) poll(&full, 1, -1);
      done += std::max<ssize_t>(written, 0);
    }
  }
}

Result<> Relay::finish() {
  input_ = Fd();
  if (thread_.joinable()) thread_.join();
  errno = error_;
  if (error_ != 0 && error_ != EPIPE) return fail_errno("cannot write the command's output");
  return {};
}

bool is_same_file(int first, int second) {
  struct stat one {};
  struct stat other {};
  return fstat(first, &one) == 0 && fstat(second, &other) == 0 && one.st_dev == other.st_dev &&
         one.st_ino == other.st_ino;
}

}  // namespace kiln::build
