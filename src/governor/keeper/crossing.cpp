// The sandbox makes mounts of a build's folder, its install and its TMPDIR. The kernel neither links nor
// renames from one mount to another, even on one filesystem. So where only those mounts are in the way, these
// functions copy. They are in the library that is preloaded into a build's processes, not in the keeper.

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "governor/keeper/isolate.hpp"

namespace kiln::governor::keeper {
namespace {

struct Place {
  int dir;
  const char* name;
};

class Opened {
 public:
  Opened(Place place, int flags) : fd_(openat(place.dir, place.name, flags | O_CLOEXEC, 0600)) {}
  Opened(const Opened&) = delete;
  ~Opened() {
    const int error = errno;
    if (fd_ >= 0) close(fd_);
    errno = error;
  }
  int fd() const { return fd_; }

 private:
  int fd_;
};

Opened folder_of(Place place) {
  char path[PATH_MAX];
  std::snprintf(path, sizeof path, "%s", place.name);
  std::size_t length = std::strlen(path);
  while (length > 1 && path[length - 1] == '/') --length;
  while (length > 0 && path[length - 1] != '/') --length;
  path[length] = '\0';
  return {{place.dir, length == 0 ? "." : path}, O_PATH | O_DIRECTORY};
}

// Until one visit fails.
template <typename Visit>
bool each_entry(Place folder, Visit visit) {
  DIR* entries = fdopendir(openat(folder.dir, folder.name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (entries == nullptr) return false;
  bool done = true;
  for (const dirent* entry = nullptr; done && (entry = readdir(entries)) != nullptr;) {
    if (std::strcmp(entry->d_name, ".") != 0 && std::strcmp(entry->d_name, "..") != 0)
      done = visit(Place{dirfd(entries), entry->d_name});
  }
  closedir(entries);
  return done;
}

bool remove_all(Place place) {
  if (unlinkat(place.dir, place.name, 0) == 0) return true;
  return errno == EISDIR && fchmodat(place.dir, place.name, 0700, 0) == 0 && each_entry(place, remove_all) &&
         unlinkat(place.dir, place.name, AT_REMOVEDIR) == 0;
}

bool copy_link(Place from, Place to) {
  char target[PATH_MAX] = {};
  return readlinkat(from.dir, from.name, target, sizeof target - 1) > 0 &&
         symlinkat(target, to.dir, to.name) == 0;
}

bool copy_file(Place from, Place to) {
  const Opened source(from, O_RDONLY);
  const Opened target(to, O_WRONLY | O_CREAT | O_EXCL);
  long copied = 0;
  do {
    copied = syscall(SYS_sendfile, target.fd(), source.fd(), nullptr, 1L << 30);
  } while (copied > 0 || (copied < 0 && errno == EINTR));
  return copied == 0;
}

// `follow` is 0 or AT_SYMLINK_NOFOLLOW.
bool copy_all(Place from, Place to, int follow) {
  struct stat status {};
  if (fstatat(from.dir, from.name, &status, follow) != 0) return false;
  if (S_ISLNK(status.st_mode)) return copy_link(from, to);
  if (S_ISDIR(status.st_mode)) {
    if (mkdirat(to.dir, to.name, 0700) != 0) return false;
    const Opened made(to, O_PATH);
    const auto copy_entry = [&](Place entry) {
      return copy_all(entry, {made.fd(), entry.name}, AT_SYMLINK_NOFOLLOW);
    };
    if (!each_entry(from, copy_entry)) return false;
  } else if (S_ISREG(status.st_mode) ? !copy_file(from, to)
                                     : mknodat(to.dir, to.name, status.st_mode, status.st_rdev) != 0) {
    return false;
  }
  const timespec times[] = {status.st_atim, status.st_mtim};
  return fchmodat(to.dir, to.name, status.st_mode & 07777, 0) == 0 &&
         utimensat(to.dir, to.name, times, 0) == 0;
}

// After a call has failed. It leaves errno as it was.
bool only_mounts_are_between(Place from, Place to) {
  if (errno != EXDEV || std::getenv(kOwnMountsVariable) == nullptr) return false;
  struct stat source {};
  struct stat target {};
  const bool same = fstat(folder_of(from).fd(), &source) == 0 && fstat(folder_of(to).fd(), &target) == 0 &&
                    source.st_dev == target.st_dev;
  errno = EXDEV;
  return same;
}

enum class Then { link, rename };

// The copy gets its name only when it is whole, by the very call that was asked for.
bool copy_across(Place from, Place to, int follow, Then then) {
  char name[64];
  std::snprintf(name, sizeof name, ".kiln-crossing-%ld", syscall(SYS_gettid));
  const Opened folder = folder_of(to);
  const Place copy{folder.fd(), name};
  const bool done = copy_all(from, copy, follow) && syscall(then == Then::link ? SYS_linkat : SYS_renameat2,
                                                            copy.dir, copy.name, to.dir, to.name, 0) == 0;
  const int error = errno;
  remove_all(copy);
  errno = error;
  return done;
}

int link_across(Place from, Place to, int flags) {
  if (syscall(SYS_linkat, from.dir, from.name, to.dir, to.name, flags) == 0) return 0;
  const int follow = (flags & AT_SYMLINK_FOLLOW) != 0 ? 0 : AT_SYMLINK_NOFOLLOW;
  return only_mounts_are_between(from, to) && copy_across(from, to, follow, Then::link) ? 0 : -1;
}

int rename_across(Place from, Place to) {
  if (syscall(SYS_renameat2, from.dir, from.name, to.dir, to.name, 0) == 0) return 0;
  return only_mounts_are_between(from, to) && faccessat(folder_of(from).fd(), ".", W_OK, 0) == 0 &&
                 copy_across(from, to, AT_SYMLINK_NOFOLLOW, Then::rename) && remove_all(from)
             ? 0
             : -1;
}

}  // namespace
}  // namespace kiln::governor::keeper

using kiln::governor::keeper::link_across;
using kiln::governor::keeper::rename_across;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility push(default)
extern "C" {
int link(const char* from, const char* to) noexcept {
  return link_across({AT_FDCWD, from}, {AT_FDCWD, to}, 0);
}
int linkat(int from_dir, const char* from, int to_dir, const char* to, int flags) noexcept {
  return link_across({from_dir, from}, {to_dir, to}, flags);
}
int rename(const char* from, const char* to) noexcept {
  return rename_across({AT_FDCWD, from}, {AT_FDCWD, to});
}
int renameat(int from_dir, const char* from, int to_dir, const char* to) noexcept {
  return rename_across({from_dir, from}, {to_dir, to});
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
