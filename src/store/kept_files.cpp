#include "store/kept_files.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "base/permissions.hpp"

namespace kiln::store {

bool is_closed_to_readers(const Store& store, const fs::path& file) {
  std::error_code gone;
  const fs::path software = fs::weakly_canonical(store.software, gone);
  const char* variable = std::getenv("HOME");
  const fs::path home = fs::weakly_canonical(variable == nullptr ? "/" : variable, gone);
  const mode_t readers = (S_IRGRP | S_IROTH) & ~current_umask();
  for (fs::path path = fs::canonical(file, gone);
       !gone && !is_within(software, path) && !is_within(home, path); path = path.parent_path()) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0) continue;
    // To pass a folder is to read what it holds.
    const mode_t mode = S_ISDIR(status.st_mode) ? (status.st_mode & 0111) << 2 : status.st_mode;
    const mode_t allowed = status.st_gid == store.sharing.group.value_or(getegid()) ? mode : 0;
    if ((mode & S_IROTH) == 0 && (readers & ~allowed) != 0) return true;
  }
  return false;
}

fs::path kept_name(const Store& store, const fs::path& name, const fs::path& original) {
  return is_closed_to_readers(store, original) ? kClosedCopies / name : name;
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
