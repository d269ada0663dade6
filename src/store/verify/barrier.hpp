#pragma once

// What keeps users from a file: its own mode, or that of a folder above it.

#include <sys/types.h>

#include "base/files.hpp"

namespace kiln::store {

enum class Readers { owner, group, everyone };

// Those whom a build's umask lets in, as far as they can get to the folder `dir`.
Readers readers_of(const fs::path& dir, mode_t umask);

struct Barrier {
  fs::path path;
  bool admits_group = false;

  // It admits a group that someone has chosen for it, by an ACL or in place of `usual`.
  bool admits_other_than(gid_t usual) const;
  // It admits nobody else, or only the group that has its owner's name.
  bool is_personal() const;
  std::string verdict() const { return admits_group ? " is only for its group" : " is for its owner alone"; }
};

// Whether that file or folder itself keeps some of the readers from using it.
std::optional<Barrier> barrier_at(const fs::path& path, Readers readers);
// The same for it and the folders above it that are below `top`. One that admits no group goes first.
std::optional<Barrier> barrier_to(fs::path path, Readers readers, const fs::path& top = "/");

}  // namespace kiln::store
