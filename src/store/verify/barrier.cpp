#include "store/verify/barrier.hpp"

#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

namespace kiln::store {
namespace {

bool has_acl(const fs::path& path) {
  return getxattr(path.c_str(), "system.posix_acl_access", nullptr, 0) > 0;
}

}  // namespace

Readers readers_of(const fs::path& dir, mode_t umask) {
  std::error_code ignored;
  const auto barrier = barrier_to(fs::weakly_canonical(dir, ignored), Readers::everyone);
  if ((~umask & 0044) == 0 || (barrier && !barrier->admits_group)) return Readers::owner;
  return barrier || (umask & S_IROTH) != 0 ? Readers::group : Readers::everyone;
}

bool Barrier::admits_other_than(gid_t usual) const {
  struct stat status {};
  return admits_group && stat(path.c_str(), &status) == 0 &&
         ((status.st_gid != usual && status.st_gid != getegid()) || has_acl(path));
}

bool Barrier::is_personal() const {
  struct stat status {};
  if (!admits_group || stat(path.c_str(), &status) != 0) return true;
  std::string buffer(64 * kKiB, '\0');
  passwd user{};
  passwd* owner = nullptr;
  getpwuid_r(status.st_uid, &user, buffer.data(), buffer.size(), &owner);
  const std::string name = owner == nullptr ? "" : owner->pw_name;
  group entry{};
  group* its = nullptr;
  getgrgid_r(status.st_gid, &entry, buffer.data(), buffer.size(), &its);
  return its != nullptr && name == its->gr_name && *its->gr_mem == nullptr && !has_acl(path);
}

std::optional<Barrier> barrier_at(const fs::path& path, Readers readers) {
  struct stat status {};
  if (readers == Readers::owner || stat(path.c_str(), &status) != 0) return std::nullopt;
  const mode_t mode = status.st_mode;
  if ((mode & 0077) == 0) return Barrier{path};
  // Only machine code runs without being read.
  const bool lets_in = S_ISDIR(mode) ? (mode & S_IXOTH) != 0
                                     : (mode & S_IROTH) != 0 || ((mode & S_IXOTH) != 0 && S_ISREG(mode) &&
                                                                 read_head(path, 2) != "#!");
  return readers == Readers::group || lets_in ? std::nullopt : std::optional(Barrier{path, true});
}

std::optional<Barrier> barrier_to(fs::path path, Readers readers, const fs::path& top) {
  std::optional<Barrier> found;
  for (; path.has_relative_path() && !is_within(top, path); path = path.parent_path()) {
    auto barrier = barrier_at(path, readers);
    if (barrier && !barrier->admits_group) return barrier;
    if (barrier) found = barrier;
  }
  return found;
}

}  // namespace kiln::store
