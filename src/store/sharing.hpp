#pragma once

#include <sys/types.h>

#include "base/files.hpp"

namespace kiln::store {

// Who else may read and change what kiln writes.
struct Sharing {
  std::optional<gid_t> group;
  std::optional<mode_t> umask;

  // A prefix that is setgid and writable by its group is meant to be shared with that group.
  static Sharing implied_by(const fs::path& prefix, mode_t own_umask);

  // Makes the folder, so that whatever is made in it later belongs to the group.
  Result<> claim(const fs::path& dir) const;
  // Has a folder from before the group was set give it to its new entries. One of another owner stays as it
  // is.
  void pass_on_in(const fs::path& dir) const;
  // For an install that only that group may read.
  Result<Sharing> only_for(const std::string& readers) const;
  // Shuts all but that group, if there is one, out of the folder of an install's record.
  Result<> close_record(const fs::path& dir, const std::string& readers) const;

  // Gives everything in a tree the group, and the rights of its owner less the umask. Installers set modes
  // and keep groups of their own.
  Result<> apply_to(const fs::path& tree) const;
};

// From everyone, for all in a tree.
Result<> take_write_rights(const fs::path& tree);

Result<gid_t> group_named(const std::string& name);

}  // namespace kiln::store
