#include "base/temporary_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/sha256.hpp"

namespace kiln {
namespace {

// The owner sets the sticky bit once it holds the lock, so a folder that is just being made is left alone.
constexpr mode_t kOnceLocked = S_ISVTX | S_IRWXU;

void remove_if_abandoned(const fs::path& dir) {
  const Result<Fd> lock = open_file(dir, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  struct stat found {};
  if (lock && fstat(lock->get(), &found) == 0 && found.st_uid == geteuid() &&
      (found.st_mode & (S_ISVTX | ACCESSPERMS)) == kOnceLocked && flock(lock->get(), LOCK_EX | LOCK_NB) == 0)
    (void)remove_tree(dir);
}

}  // namespace

Result<TemporaryFolder> TemporaryFolder::create(const fs::path& parent, const std::string& stem) {
  // On NFS a folder's lock holds on one host only, so each host has names of its own.
  const std::string start = stem + sha256_of_text(read_value("/proc/sys/kernel/hostname")).substr(0, 8);
  for (const auto& entry : list_dir(parent)) {
    if (entry.filename().native().starts_with(start)) remove_if_abandoned(entry);
  }
  ScratchDir dir = KILN_TRY(ScratchDir::create(parent, start));
  Fd lock = KILN_TRY(open_file(dir.path(), O_RDONLY | O_DIRECTORY));
  if (flock(lock.get(), LOCK_EX | LOCK_NB) == 0) fchmod(lock.get(), kOnceLocked);
  return TemporaryFolder(std::move(lock), std::move(dir));
}

}  // namespace kiln
