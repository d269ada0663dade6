#pragma once

#include "governor/memory/ptrace/page_dropper.hpp"
#include "governor/memory/ptrace/tracer.hpp"

namespace kiln::governor {

// A process that the tracer holds, and whose memory kiln moves to a file and back, a piece at a time. The
// direction may change after any piece. Pages that it shares, and its first stack, stay where they are.
class ParkedProcess {
 public:
  ParkedProcess(int pid, fs::path folder, Tracer& tracer)
      : pid_(pid), folder_(std::move(folder)), tracer_(tracer), dropper_(pid) {}
  // A process with memory still missing is killed: it must not run like that.
  ~ParkedProcess();

  // Each says whether there is more to move. After an error in move_out(), move_in() still brings all back.
  Result<bool> move_out();
  Result<bool> move_in();

  bool is_alive() const;
  bool holds_any() const { return !saved_.empty(); }

 private:
  struct Range {
    std::uint64_t start;
    std::uint64_t end;
    bool writable;
    Bytes length() const { return static_cast<Bytes>(end - start); }
  };
  enum class Way { out, in };

  Result<> open_files();
  void list_ranges();
  Result<> move_out(Range range);
  Result<> copy(Range range, Bytes offset, Way way);
  bool can_write_back(std::uint64_t address) const;

  const int pid_;
  const fs::path folder_;
  const Clock::time_point since_ = Clock::now();
  Tracer& tracer_;
  PageDropper dropper_;
  Fd file_{-1};
  Fd page_map_{-1};
  Fd memory_{-1};  // which can write to read-only pages too
  bool listed_ = false;
  std::vector<Range> to_move_;
  std::vector<Range> saved_;  // in the order of the file
  Bytes file_size_ = 0;
};

}  // namespace kiln::governor
