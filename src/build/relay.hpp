#pragma once

#include <thread>

#include "base/files.hpp"

namespace kiln::build {

// Takes a command's output to one of kiln's descriptors and to a log. A terminal is handed to the command as
// it is, and the log goes without.
class Relay {
 public:
  static Result<std::unique_ptr<Relay>> open(int to, const Fd& log);
  Relay(int to, std::optional<Pipe> pipe, const Fd& log);

  // What the command is to write to.
  int input() const { return input_ ? input_.get() : to_; }
  bool is_logged() const { return thread_.joinable(); }
  // Once the command has ended. It fails if some output was lost, but not if its reader has left.
  Result<> finish();

 private:
  void copy(const Fd& from, const Fd& log);

  const int to_;
  int error_ = 0;
  std::jthread thread_;  // joined after the input has closed
  Fd input_{-1};
};

bool is_same_file(int first, int second);

}  // namespace kiln::build
