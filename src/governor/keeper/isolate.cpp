#include "governor/keeper/isolate.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <mntent.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace kiln::governor::keeper {
namespace {

void write_line(const char* file, const char* format, unsigned id = 0) {
  const int fd = open(file, O_WRONLY | O_CLOEXEC);
  if (fd < 0 || dprintf(fd, format, id, id) < 0) die("cannot write", file);
  close(fd);
}

void enter_namespaces(int kinds) {
  if (unshare(kinds) == 0) return;
  const unsigned user = geteuid();
  const unsigned group = getegid();
  if (unshare(CLONE_NEWUSER | kinds) != 0) die("cannot make", "a namespace");
  write_line("/proc/self/setgroups", "deny");
  write_line("/proc/self/uid_map", "%u %u 1", user);
  write_line("/proc/self/gid_map", "%u %u 1", group);
}

void start_loopback() {
  ifreq request{};
  std::strcpy(request.ifr_name, "lo");
  request.ifr_flags = IFF_UP | IFF_RUNNING;
  const int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  if (ioctl(fd, SIOCSIFFLAGS, &request) != 0) die("cannot start", "the loopback interface");
  close(fd);
}

bool bind_folder(const char* source, const char* target) {
  return mount(source, target, nullptr, MS_BIND | MS_REC, nullptr) == 0;
}

enum class Shown { folders, all };

// Makes a mount point or a link for each entry of `old`, in the folder that has just covered it.
void show_entries(DIR* old, const char* folder, Shown shown) {
  while (const dirent* entry = readdir(old)) {
    char source[PATH_MAX];
    char target[PATH_MAX];
    std::snprintf(source, sizeof source, "/proc/self/fd/%d/%s", dirfd(old), entry->d_name);
    std::snprintf(target, sizeof target, "%s/%s", folder, entry->d_name);
    struct stat status {};
    if (std::strcmp(entry->d_name, ".") == 0 || std::strcmp(entry->d_name, "..") == 0 ||
        lstat(source, &status) != 0)
      continue;
    if (S_ISDIR(status.st_mode)) {
      if (access(source, X_OK) == 0 && (mkdir(target, 0700) == 0 || errno == EEXIST))
        bind_folder(source, target);
    } else if (shown == Shown::all && S_ISLNK(status.st_mode)) {
      char text[PATH_MAX] = {};
      if (readlink(source, text, sizeof text - 1) > 0 && symlink(text, target) != 0) continue;
    } else if (shown == Shown::all && access(source, R_OK) == 0 &&
               (mknod(target, S_IFREG, 0) == 0 || errno == EEXIST)) {
      bind_folder(source, target);
    }
  }
  closedir(old);
}

// MPI and Python's multiprocessing must write there. Its folders stay in sight, since builds may lie in them.
bool replace_shared_memory() {
  DIR* old = opendir("/dev/shm");
  if (old == nullptr) return false;
  if (mount("kiln", "/dev/shm", "tmpfs", MS_NOSUID | MS_NODEV, nullptr) != 0) die("cannot mount", "/dev/shm");
  show_entries(old, "/dev/shm", Shown::folders);
  return true;
}

// Java, glibc's tmpfile() and many scripts write to these, whatever TMPDIR says.
class OwnTmp {
 public:
  // `usual` stays as it is if the command may write there anyway.
  OwnTmp(const Isolation& isolation, const char* usual, const char* name) {
    if (!isolation.read_only || isolation.own_tmp == nullptr || realpath(usual, target_) == nullptr) return;
    for (int i = 0; i < isolation.writable_count; ++i) {
      if (is_below(isolation.writable[i])) return;
    }
    std::snprintf(source_, sizeof source_, "%s/%s", isolation.own_tmp, name);
    if (mkdir(source_, 0700) != 0 && errno != EEXIST) die("cannot make", source_);
  }

  bool is_used() const { return source_[0] != 0; }
  const char* source() const { return source_; }
  const char* target() const { return target_; }

  // What the real one holds stays in sight.
  void replace() const {
    DIR* old = opendir(target_);
    if (mount(source_, target_, nullptr, MS_BIND, nullptr) != 0) die("cannot mount", source_);
    if (old != nullptr) show_entries(old, target_, Shown::all);
  }

 private:
  bool is_below(const char* dir) const {
    const std::size_t length = std::strlen(dir);
    return std::strncmp(target_, dir, length) == 0 &&
           (length == 1 || target_[length] == 0 || target_[length] == '/');
  }

  char source_[PATH_MAX] = {};
  char target_[PATH_MAX] = {};
};
using OwnTmps = OwnTmp[2];

// A user namespace may not drop these from a mount.
unsigned long flags_to_keep(const mntent& entry) {
  const auto flag = [&](const char* option, unsigned long value) {
    return hasmntopt(&entry, option) != nullptr ? value : 0;
  };
  return flag("nosuid", MS_NOSUID) | flag("nodev", MS_NODEV) | flag("noexec", MS_NOEXEC);
}

// One mount at a time: mount_setattr would do them all, but RHEL 8 lacks it.
void make_read_only(const char* const* writable, int count) {
  FILE* mounts = setmntent("/proc/self/mounts", "re");
  if (mounts == nullptr) die("cannot read", "/proc/self/mounts");
  static char line[4 * PATH_MAX];
  for (mntent entry{}; getmntent_r(mounts, &entry, line, sizeof line) != nullptr;) {
    bool stays = std::strcmp(entry.mnt_type, "proc") == 0;  // a nested namespace needs its uid_map
    for (int i = 0; i < count; ++i) stays = stays || std::strcmp(writable[i], entry.mnt_dir) == 0;
    if (stays || mount(nullptr, entry.mnt_dir, nullptr,
                       MS_REMOUNT | MS_BIND | MS_RDONLY | flags_to_keep(entry), nullptr) == 0)
      continue;
    // What this user cannot reach, or another mount hides, cannot be written either.
    if (errno != EACCES && errno != ENOENT && errno != EINVAL && errno != ESTALE && errno != ENOTCONN)
      die("cannot protect", entry.mnt_dir);
  }
  endmntent(mounts);
}

// The command's first process keeps `root` open. Its descendants find it there, even if they close their own.
void tell_way_out(const Isolation& isolation, const OwnTmps& tmps, int root) {
  constexpr int kAboveThoseOfScripts = 200;
  char* text = nullptr;
  std::size_t size = 0;
  FILE* fields = open_memstream(&text, &size);
  if (fields == nullptr) die("cannot set", kOwnMountsVariable);
  std::fprintf(fields, "/proc/%d/fd/%d", getpid(), fcntl(root, F_DUPFD, kAboveThoseOfScripts));
  for (const OwnTmp& tmp : tmps) {
    if (tmp.is_used()) std::fprintf(fields, ":%s:%s", tmp.target(), tmp.source());
  }
  // Of the others, only the last can be written. It has the new tree.
  const Isolation::Bind* last =
      isolation.bind_count > 0 ? &isolation.binds[isolation.bind_count - 1] : nullptr;
  if (char target[PATH_MAX]; last != nullptr && realpath(last->target, target) != nullptr)
    std::fprintf(fields, ":%s:%s", target, last->source);
  std::fclose(fields);
  setenv(kOwnMountsVariable, text, 1);
  std::free(text);
}

}  // namespace

void die(const char* what, const char* subject) {
  std::fprintf(stderr, "kiln: %s %s: %s\n", what, subject, std::strerror(errno));
  _exit(126);
}

void isolate(const Isolation& isolation) {
  const bool mounts = isolation.bind_count > 0 || isolation.read_only;
  if (!mounts && !isolation.no_network) return;
  const int outside = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
  enter_namespaces((mounts ? CLONE_NEWNS : 0) | (isolation.no_network ? CLONE_NEWNET : 0));
  if (isolation.no_network) start_loopback();
  if (!mounts) return;
  // Slave, not private: the automounter's mounts must still arrive.
  if (mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr) != 0) die("cannot make", "a mount namespace");
  const OwnTmps tmps{{isolation, "/tmp", "tmp"}, {isolation, "/var/tmp", "var-tmp"}};
  tell_way_out(isolation, tmps, outside);
  const bool own_memory = isolation.read_only && replace_shared_memory();
  if (own_memory && symlink(std::getenv(kOwnMountsVariable), kOwnMountsLink) != 0)
    die("cannot make", kOwnMountsLink);
  for (const OwnTmp& tmp : tmps) {
    if (tmp.is_used()) tmp.replace();
  }
  for (int i = 0; i < isolation.bind_count; ++i) {
    const Isolation::Bind& bind = isolation.binds[i];
    // Another version may have been removed just now. The new tree comes last, and has a path of its own.
    const bool is_tree = i + 1 == isolation.bind_count && std::strcmp(bind.source, bind.target) != 0;
    if (!bind_folder(bind.source, bind.target) && (errno != ENOENT || is_tree))
      die("cannot mount", bind.target);
  }
  if (!isolation.read_only) return;
  int count = 0;
  const auto keep_writable = [&](const char* dir) {
    if ((isolation.writable[count++] = realpath(dir, nullptr)) == nullptr) die("cannot find", dir);
  };
  for (int i = 0; i < isolation.writable_count; ++i) {
    const char* dir = isolation.writable[i];
    if (bind_folder(dir, dir)) {
      keep_writable(dir);
    } else if (errno != ENOENT) {
      die("cannot mount", dir);
    }
  }
  if (own_memory) keep_writable("/dev/shm");
  for (const OwnTmp& tmp : tmps) {
    if (tmp.is_used()) keep_writable(tmp.target());
  }
  make_read_only(isolation.writable, count);
  prctl(PR_CAPBSET_DROP, CAP_SYS_ADMIN);  // or root's commands could undo it
}

}  // namespace kiln::governor::keeper
