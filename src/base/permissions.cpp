#include "base/permissions.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

namespace kiln {

// With an ACL, the group's bits of a mode are only its mask, so the mode alone could give the group more.
mode_t current_umask() {
  return std::strtol(field_of(read_value("/proc/self/status"), "Umask", ':').c_str(), nullptr, 8);
}

bool copy_permissions(const fs::path& from, mode_t mode, const Fd& to) {
  constexpr const char* kAcl = "system.posix_acl_access";
  std::string acl(64 * kKiB, '\0');
  const ssize_t size = getxattr(from.c_str(), kAcl, acl.data(), acl.size());
  if (size <= 0) fremovexattr(to.get(), kAcl);  // the folder's default
  return (size <= 0 || fsetxattr(to.get(), kAcl, acl.data(), size, 0) == 0) &&
         fchmod(to.get(), mode & ALLPERMS) == 0;
}

Result<> create_like(const fs::path& file, const fs::path& original) {
  struct stat status {};
  if (stat(original.c_str(), &status) != 0) return fail_errno("cannot read " + original.string());
  KILN_TRY(make_dirs(file.parent_path()));
  const Fd fd(open(file.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  if (!fd) return fail_errno("cannot write " + file.string());
  mode_t mode = (status.st_mode & ACCESSPERMS) | S_IRUSR | S_IWUSR;
  if (fchown(fd.get(), -1, status.st_gid) != 0) mode &= ~S_IRWXG | (mode & S_IRWXO) << 3;
  copy_permissions(original, mode, fd);  // or it stays its owner's alone
  return {};
}

}  // namespace kiln
