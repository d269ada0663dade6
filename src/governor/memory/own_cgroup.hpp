#pragma once

#include "probes/cgroup.hpp"

namespace kiln::governor {

// A cgroup of kiln's own, in which the kernel holds commands to a limit. It goes with this object.
class OwnCgroup {
 public:
  // `parent` is a cgroup, v1 or v2, that the user may write to.
  static Result<std::unique_ptr<OwnCgroup>> create(const fs::path& parent, Bytes limit);
  explicit OwnCgroup(probes::Cgroup cgroup) : cgroup_(std::move(cgroup)) {}
  OwnCgroup(const OwnCgroup&) = delete;
  ~OwnCgroup();

  const probes::Cgroup& cgroup() const { return cgroup_; }

 private:
  probes::Cgroup cgroup_;
};

}  // namespace kiln::governor
