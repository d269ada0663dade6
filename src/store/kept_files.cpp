#include "store/kept_files.hpp"

#include <sys/stat.h>
#include <unistd.h>

namespace kiln::store {

fs::path kept_name(const fs::path& name, const fs::path& original, const Sharing& sharing, mode_t umask) {
  struct stat status {};
  if (stat(original.c_str(), &status) != 0 || (status.st_mode & S_IROTH) != 0) return name;
  const mode_t allowed = status.st_gid == sharing.group.value_or(getegid()) ? status.st_mode : 0;
  return ((S_IRGRP | S_IROTH) & ~umask & ~allowed) == 0 ? name : kClosedCopies / name;
}

Result<> write_kept(const fs::path& own, const fs::path& name, const std::string& text) {
  const fs::path file = own / name;
  if (*name.begin() != kClosedCopies) {
    KILN_TRY(remove_tree(own / kClosedCopies / name));
    return write_file(file, text);
  }
  KILN_TRY(remove_tree(own / name.lexically_relative(kClosedCopies)));
  KILN_TRY(write_file(file, ""));
  if (chmod(file.c_str(), 0600) != 0) return fail_errno("cannot change " + file.string());
  return write_user_file(file, text);
}

}  // namespace kiln::store
