#include "store/sharing.hpp"

#include <grp.h>
#include <sys/stat.h>
#include <unistd.h>

#include <limits>

namespace kiln::store {
namespace {

Result<> share_entry(const Sharing& sharing, const fs::path& path) {
  struct stat status {};
  if (lstat(path.c_str(), &status) != 0) return fail_errno("cannot read " + path.string());
  if (sharing.group && status.st_gid != *sharing.group && lchown(path.c_str(), -1, *sharing.group) != 0)
    return fail_errno(fmt::format("cannot give {} to group {}", path.string(), *sharing.group));
  if (S_ISLNK(status.st_mode)) return {};
  mode_t mode = status.st_mode & 07777;
  // What an installer has kept from everyone else, such as a key, stays so.
  if (sharing.umask && (mode & 0077) != 0) mode = (mode & 07700) | ((mode >> 6 & 7) * 0011 & ~*sharing.umask);
  if (sharing.group && S_ISDIR(status.st_mode)) mode |= S_ISGID;
  if (mode != (status.st_mode & 07777) && chmod(path.c_str(), mode) != 0)
    return fail_errno("cannot change " + path.string());
  return {};
}

}  // namespace

Sharing Sharing::implied_by(const fs::path& prefix, mode_t own_umask) {
  struct stat status {};
  if (stat(prefix.c_str(), &status) != 0 || (status.st_mode & (S_ISGID | S_IWGRP)) != (S_ISGID | S_IWGRP) ||
      (geteuid() != 0 && group_member(status.st_gid) == 0 && getegid() != status.st_gid))
    return {};
  return {status.st_gid, own_umask & ~0070};
}

// The right to write is for the store's admins, and not for all who have a licence.
Result<Sharing> Sharing::only_for(const std::string& readers) const {
  const gid_t id = KILN_TRY(group_named(readers));
  return Sharing{id, umask.value_or(022) | (group.value_or(id) == id ? 007 : 027)};
}

Result<> Sharing::close_record(const fs::path& dir, const std::string& readers) const {
  return readers.empty() ? Result<>() : KILN_TRY(only_for(readers)).apply_to(dir);
}

Result<> Sharing::claim(const fs::path& dir) const {
  if (!group || is_dir(dir)) return {};
  KILN_TRY(claim(dir.parent_path()));
  KILN_TRY(make_dirs(dir));
  return share_entry(*this, dir);
}

void Sharing::pass_on_in(const fs::path& dir) const {
  struct stat status {};
  if (!group || stat(dir.c_str(), &status) != 0 ||
      (status.st_gid == *group && (status.st_mode & S_ISGID) != 0))
    return;
  if (chown(dir.c_str(), -1, *group) == 0) chmod(dir.c_str(), (status.st_mode & 07777) | S_ISGID);
}

Result<> Sharing::apply_to(const fs::path& tree) const {
  if (!group && !umask) return {};
  for (const auto& path : list_tree(tree)) KILN_TRY(share_entry(*this, path));
  return share_entry(*this, tree);
}

Result<> take_write_rights(const fs::path& tree) {
  std::vector<fs::path> paths = list_tree(tree);
  paths.push_back(tree);
  for (const auto& path : paths) {
    struct stat status {};
    if (lstat(path.c_str(), &status) != 0 ||
        (!S_ISLNK(status.st_mode) && chmod(path.c_str(), status.st_mode & 07555) != 0))
      return fail_errno("cannot change " + path.string());
  }
  return {};
}

Result<gid_t> group_named(const std::string& name) {
  const struct group* entry = getgrnam(name.c_str());
  const auto number = entry != nullptr ? entry->gr_gid : parse_integer(name).value_or(-1);
  if (number < 0 || number >= std::numeric_limits<gid_t>::max()) return fail("there is no group '{}'", name);
  const auto id = static_cast<gid_t>(number);
  if (geteuid() != 0 && getegid() != id && group_member(id) == 0)
    return fail("you are not in the group '{}'", name);
  return id;
}

}  // namespace kiln::store
