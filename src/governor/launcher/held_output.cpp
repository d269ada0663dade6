#include "governor/launcher/held_output.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <initializer_list>

#include "governor/launcher/protocol.hpp"

namespace kiln::governor::launcher {
namespace {

char held[kMostHeldOutput];

bool open_terminal_like(int fd, int& master, int& slave) {
  char name[64];
  termios modes{};
  winsize window{};
  master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK);
  if (master < 0 || unlockpt(master) != 0 || ptsname_r(master, name, sizeof name) != 0) return false;
  slave = open(name, O_RDWR | O_NOCTTY | O_CLOEXEC);
  if (ioctl(fd, TIOCGWINSZ, &window) == 0) ioctl(slave, TIOCSWINSZ, &window);
  if (tcgetattr(slave, &modes) != 0) return false;
  modes.c_oflag &= ~OPOST;  // the real terminal will do that
  return tcsetattr(slave, TCSANOW, &modes) == 0;
}

bool open_channel_like(int fd, int& reader, int& writer) {
  if (isatty(fd) != 0) return open_terminal_like(fd, reader, writer);
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return false;
  reader = ends[0];
  writer = ends[1];
  return fcntl(reader, F_SETFL, O_NONBLOCK) == 0;
}

bool write_whole(int fd, const char* text, ssize_t length) {
  while (length > 0) {
    if (const ssize_t written = write(fd, text, length); written > 0) {
      text += written;
      length -= written;
    } else if (errno == EAGAIN || errno == EINTR) {
      pollfd watched{fd, POLLOUT, 0};
      poll(&watched, 1, -1);
    } else {
      return false;
    }
  }
  return true;
}

void close_once(int& fd) {
  if (fd >= 0) close(fd);
  fd = -1;
}

}  // namespace

HeldOutput::HeldOutput() {
  struct stat out {};
  struct stat err {};
  if (fstat(1, &out) != 0 || fstat(2, &err) != 0) return;
  const bool together = out.st_dev == err.st_dev && out.st_ino == err.st_ino;
  open_ = open_channel_like(2, channels_[0].read, channels_[0].write) &&
          (together || open_channel_like(1, channels_[1].read, channels_[1].write));
}

HeldOutput::~HeldOutput() {
  close_writers();
  for (Channel& channel : channels_) close_once(channel.read);
}

void HeldOutput::take_over() const {
  dup2(channels_[0].write, 2);
  dup2(channels_[channels_[1].write < 0 ? 0 : 1].write, 1);
}

void HeldOutput::close_writers() {
  for (Channel& channel : channels_) close_once(channel.write);
}

bool HeldOutput::collect() {
  for (const int fd : {1, 2}) {
    Channel& channel = channels_[2 - fd];
    while (channel.read >= 0) {
      const std::size_t used = text().size();
      if (used == sizeof held || piece_count_ == kMostPieces) return false;
      const ssize_t length = read(channel.read, held + used, sizeof held - used);
      if (length < 0 && errno == EAGAIN) break;
      if (length <= 0) {
        close_once(channel.read);
        break;
      }
      if (piece_count_ == 0 || pieces_[piece_count_ - 1].fd != fd) ++piece_count_;
      pieces_[piece_count_ - 1] = {fd, static_cast<int>(used + length)};
    }
  }
  return true;
}

std::string_view HeldOutput::text() const {
  return {held, static_cast<std::size_t>(piece_count_ == 0 ? 0 : pieces_[piece_count_ - 1].end)};
}

bool HeldOutput::speaks_of_a_kill() const {
  std::string_view tail = text();
  if (tail.size() > 4096) tail.remove_prefix(tail.size() - 4096);
  for (const char* words : {"Killed signal", ": Killed", " Killed  ", "signal 9", "signal: 9"}) {
    if (tail.find(words) != tail.npos) return true;
  }
  return false;
}

void HeldOutput::release() {
  for (int i = 0, start = 0; i < piece_count_; start = pieces_[i++].end) {
    const bool written = write_whole(pieces_[i].fd, held + start, pieces_[i].end - start);
    // A compiler does not fail for a warning that it could not print.
    lost_ = lost_ || (!written && pieces_[i].fd == 1);
  }
  discard();
}

void HeldOutput::discard() { piece_count_ = 0; }

}  // namespace kiln::governor::launcher
