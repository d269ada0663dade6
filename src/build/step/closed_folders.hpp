#pragma once

// Keeps all but one group out of the folders of a recipe with the key `group`.

#include <thread>

#include "base/files.hpp"

namespace kiln::build {

// Gives a file or a folder to the group and shuts everyone else out, if it exists.
Result<> close_to_others(const fs::path& path, gid_t group);
// The group of a folder that is closed to others. Nothing if it is open, or is not there.
std::optional<gid_t> closed_for(const fs::path& dir);
// The same, unless `outer` is closed in the same way, as by the umask.
std::optional<gid_t> closed_within(const fs::path& dir, const fs::path& outer);

// While it lives, it closes each of these folders again as soon as a command opens it or makes it anew, as
// `install -d` does. The kernel has no way to refuse that.
class KeptClosed {
 public:
  KeptClosed(std::vector<fs::path> folders, gid_t group);
  KeptClosed(const KeptClosed&) = delete;
  ~KeptClosed();

 private:
  Fd events_;
  Fd stop_;
  std::thread thread_;
};

}  // namespace kiln::build
