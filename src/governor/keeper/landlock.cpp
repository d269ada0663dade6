#include <dirent.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstring>

#include "governor/keeper/isolate.hpp"

namespace kiln::governor::keeper {
namespace {

// The kernel's interface is spelt out, since a kiln that is compiled on RHEL 8 may run on a newer system.
constexpr long kCreateRuleset = 444;
constexpr long kAddRule = 445;
constexpr long kRestrictSelf = 446;
constexpr unsigned kAskForVersion = 1;
constexpr int kPathBeneath = 1;

constexpr std::uint64_t kWriteFile = 1U << 1;
constexpr std::uint64_t kRemoveAndMake = 0x1ff0;  // each kind of file has a bit
constexpr std::uint64_t kMoveBetweenFolders = 1U << 13;
constexpr std::uint64_t kTruncate = 1U << 14;

struct __attribute__((packed)) PathRule {
  std::uint64_t rights;
  std::int32_t fd;
};

class Ruleset {
 public:
  Ruleset() {
    const long version = syscall(kCreateRuleset, nullptr, 0, kAskForVersion);
    // The first version refuses every rename into another folder, which few builds survive.
    if (version == 1) errno = EOPNOTSUPP;
    if (version < 2) die("cannot use", "Landlock");
    on_files_ = kWriteFile | (version >= 3 ? kTruncate : 0);
    all_ = on_files_ | kRemoveAndMake | kMoveBetweenFolders;
    fd_ = syscall(kCreateRuleset, &all_, sizeof all_, 0);
    if (fd_ < 0) die("cannot use", "Landlock");
  }

  // Of a folder, that is all below it. What is not there needs no rule.
  bool allow(int dir, const char* name) const {
    const int fd = openat(dir, name, O_PATH | O_CLOEXEC);
    struct stat status {};
    if (fd < 0 || fstat(fd, &status) != 0) return errno == ENOENT;
    const PathRule rule{S_ISDIR(status.st_mode) ? all_ : on_files_, fd};
    const bool allowed = syscall(kAddRule, fd_, kPathBeneath, &rule, 0) == 0;
    close(fd);
    return allowed;
  }

  void enforce() const {
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || syscall(kRestrictSelf, fd_, 0) != 0)
      die("cannot use", "Landlock");
    close(static_cast<int>(fd_));
  }

 private:
  std::uint64_t on_files_ = 0;
  std::uint64_t all_ = 0;
  long fd_ = -1;
};

// One at a time, because /dev/shm is below /dev and may hold a store.
void allow_devices(const Ruleset& rules) {
  DIR* devices = opendir("/dev");
  if (devices == nullptr) return;
  while (const dirent* entry = readdir(devices)) {
    if (entry->d_type != DT_LNK && entry->d_name[0] != '.' && std::strcmp(entry->d_name, "shm") != 0)
      rules.allow(dirfd(devices), entry->d_name);
  }
  closedir(devices);
}

}  // namespace

void restrict_by_landlock(const Isolation& isolation) {
  const Ruleset rules;
  allow_devices(rules);
  rules.allow(AT_FDCWD, "/proc");
  // A write to /dev/stdout opens the step's log again.
  rules.allow(AT_FDCWD, "/proc/self/fd/1");
  rules.allow(AT_FDCWD, "/proc/self/fd/2");
  for (int i = 0; i < isolation.writable_count; ++i) {
    if (!rules.allow(AT_FDCWD, isolation.writable[i])) die("cannot allow writes to", isolation.writable[i]);
  }
  rules.enforce();
}

}  // namespace kiln::governor::keeper
