#include "build/step/closed_folders.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

namespace kiln::build {

Result<> close_to_others(const fs::path& path, gid_t group) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return {};
  if ((status.st_gid != group && chown(path.c_str(), -1, group) != 0) ||
      ((status.st_mode & S_IRWXO) != 0 && chmod(path.c_str(), status.st_mode & 07770) != 0))
    return fail_errno("cannot close " + path.string() + " to others");
  return {};
}

std::optional<gid_t> closed_for(const fs::path& dir) {
  struct stat status {};
  if (stat(dir.c_str(), &status) != 0 || (status.st_mode & S_IRWXO) != 0) return std::nullopt;
  return status.st_gid;
}

std::optional<gid_t> closed_within(const fs::path& dir, const fs::path& outer) {
  const std::optional<gid_t> group = closed_for(dir);
  return group == closed_for(outer) ? std::nullopt : group;
}

KeptClosed::KeptClosed(std::vector<fs::path> folders, gid_t group)
    : events_(inotify_init1(IN_CLOEXEC | IN_NONBLOCK)), stop_(eventfd(0, EFD_CLOEXEC)) {
  if (!stop_) return;
  for (const auto& dir : folders)
    inotify_add_watch(events_.get(), dir.parent_path().c_str(), IN_ATTRIB | IN_CREATE | IN_MOVED_TO);
  thread_ = std::thread([this, folders = std::move(folders), group] {
    constexpr int kMilliseconds = 200;  // for a user who has run out of watches
    std::array<pollfd, 2> watched{{{stop_.get(), POLLIN, 0}, {events_.get(), POLLIN, 0}}};
    std::array<char, 4096> events{};
    while (watched[0].revents == 0) {
      poll(watched.data(), watched.size(), kMilliseconds);
      while (read(events_.get(), events.data(), events.size()) > 0) continue;
      for (const auto& dir : folders) {
        if (std::error_code gone; !fs::is_symlink(dir, gone)) (void)close_to_others(dir, group);
      }
    }
  });
}

KeptClosed::~KeptClosed() {
  if (!thread_.joinable()) return;
  eventfd_write(stop_.get(), 1);
  thread_.join();
}

}  // namespace kiln::build
