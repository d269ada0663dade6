// The sandbox makes mounts of a build's folder, its install and its TMPDIR. The kernel neither links nor
// renames from one mount to another, even on one filesystem. So where the command may write at both ends,
// these functions make the call again on the same folders as they are seen outside. They are in the library
// that is preloaded into a build's processes, not in the keeper.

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

int length_of_field(const char* text) { return static_cast<int>(strchrnul(text, ':') - text); }
const char* next_field(const char* text) {
  const char* end = strchrnul(text, ':');
  return *end == 0 ? end : end + 1;
}

// The same place through the mounts outside. It has no folder unless the sandbox lets it be written.
class OutsidePlace {
 public:
  explicit OutsidePlace(Place inside) {
    std::size_t start = std::strlen(inside.name);
    while (start > 1 && inside.name[start - 1] == '/') --start;
    while (start > 0 && inside.name[start - 1] != '/') --start;
    place_.name = inside.name + start;
    char path[PATH_MAX];
    std::snprintf(path, sizeof path, "%.*s.", static_cast<int>(start), inside.name);
    const int folder = openat(inside.dir, path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) return;
    char link[32];
    std::snprintf(link, sizeof link, "/proc/self/fd/%d", folder);
    const ssize_t length = readlink(link, path, sizeof path - 1);
    const bool is_read_only = faccessat(folder, ".", W_OK, 0) != 0 && errno == EROFS;
    if (length > 0 && !is_read_only && fstat(folder, &wanted_) == 0) {
      path[length] = '\0';
      find(path);
    }
    close(folder);
  }
  OutsidePlace(const OutsidePlace&) = delete;
  ~OutsidePlace() {
    if (place_.dir >= 0) close(place_.dir);
  }
  Place place() const { return place_; }

 private:
  void find(const char* path) {
    char noted[PATH_MAX] = {};
    const char* root = std::getenv(kOwnMountsVariable);
    if (root == nullptr && readlink(kOwnMountsLink, noted, sizeof noted - 1) > 0) root = noted;
    if (root == nullptr || take_if_it_is(root, "", path)) return;
    for (const char* target = next_field(root); *target != 0; target = next_field(next_field(target))) {
      const int length = length_of_field(target);
      if (std::strncmp(path, target, length) == 0 && take_if_it_is(root, next_field(target), path + length))
        return;
    }
  }

  bool take_if_it_is(const char* root, const char* source, const char* rest) {
    char path[2 * PATH_MAX];
    std::snprintf(path, sizeof path, "%.*s%.*s%s", length_of_field(root), root, length_of_field(source),
                  source, rest);
    struct stat found {};
    if (stat(path, &found) != 0 || found.st_dev != wanted_.st_dev || found.st_ino != wanted_.st_ino)
      return false;
    place_.dir = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return true;
  }

  Place place_{-1, nullptr};
  struct stat wanted_ {};
};

// `number` is that of linkat or renameat2.
int call_across(long number, Place from, Place to, unsigned flags) {
  if (syscall(number, from.dir, from.name, to.dir, to.name, flags) == 0) return 0;
  if (errno != EXDEV) return -1;
  int error = EXDEV;
  {
    const OutsidePlace source(from);
    const OutsidePlace target(to);
    from = source.place();
    to = target.place();
    if (from.dir >= 0 && to.dir >= 0)
      error = syscall(number, from.dir, from.name, to.dir, to.name, flags) == 0 ? 0 : errno;
  }
  errno = error;
  return error == 0 ? 0 : -1;
}

}  // namespace
}  // namespace kiln::governor::keeper

using kiln::governor::keeper::call_across;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility push(default)
extern "C" {
int link(const char* from, const char* to) noexcept {
  return call_across(SYS_linkat, {AT_FDCWD, from}, {AT_FDCWD, to}, 0);
}
int linkat(int from_dir, const char* from, int to_dir, const char* to, int flags) noexcept {
  return call_across(SYS_linkat, {from_dir, from}, {to_dir, to}, flags);
}
int rename(const char* from, const char* to) noexcept {
  return call_across(SYS_renameat2, {AT_FDCWD, from}, {AT_FDCWD, to}, 0);
}
int renameat(int from_dir, const char* from, int to_dir, const char* to) noexcept {
  return call_across(SYS_renameat2, {from_dir, from}, {to_dir, to}, 0);
}
int renameat2(int from_dir, const char* from, int to_dir, const char* to, unsigned flags) noexcept {
  return call_across(SYS_renameat2, {from_dir, from}, {to_dir, to}, flags);
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
