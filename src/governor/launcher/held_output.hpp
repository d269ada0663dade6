#pragma once

#include <poll.h>

#include <string_view>

namespace kiln::governor::launcher {

// What one run prints, held back in order until the run is known to be the last. The run writes to a pipe, or
// to a terminal of its own where it would have written to a terminal. There is one at a time in a process.
class HeldOutput {
 public:
  HeldOutput();
  HeldOutput(const HeldOutput&) = delete;
  ~HeldOutput();
  bool is_open() const { return open_; }

  // After the fork: in the child, and in the parent.
  void take_over() const;
  void close_writers();

  pollfd reader(int channel) const { return {channels_[channel].read, POLLIN, 0}; }
  // Holds what is there to read. False when there is no room for more.
  bool collect();
  std::string_view text() const;
  // A compiler's driver survives the kill of the real compiler, and says so.
  bool speaks_of_a_kill() const;

  // These two make room. Output that cannot be written is lost, as the job's own would be.
  void release();
  void discard();
  bool lost_some() const { return lost_; }

 private:
  struct Channel {
    int read = -1;
    int write = -1;
  };
  struct Piece {
    int fd;
    int end;
  };
  static constexpr int kMostPieces = 256;

  Channel channels_[2];  // the second is unused when both streams go to one place
  Piece pieces_[kMostPieces];
  int piece_count_ = 0;
  bool open_ = false;
  bool lost_ = false;
};

}  // namespace kiln::governor::launcher
