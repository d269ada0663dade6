#pragma once

#include "base/files.hpp"

namespace kiln {

// A ScratchDir for a place that nobody tidies, such as /tmp. If kiln is killed, the next kiln that makes one
// in that place removes it.
class TemporaryFolder {
 public:
  static Result<TemporaryFolder> create(const fs::path& parent, const std::string& stem);
  const fs::path& path() const { return dir_.path(); }

 private:
  TemporaryFolder(Fd lock, ScratchDir dir) : lock_(std::move(lock)), dir_(std::move(dir)) {}

  Fd lock_;
  ScratchDir dir_;
};

}  // namespace kiln
