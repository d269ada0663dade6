#include "probes/mounts.hpp"

#include <dirent.h>
#include <sys/statvfs.h>

#include <memory>

#include "base/json.hpp"

namespace kiln::probes {
namespace {

constexpr std::size_t kMostMountsAsked =
    64;  // beyond those that are named; a login node may have a home for each user

std::string unescape_mount_field(std::string text) {
  for (const auto& [code, character] : StringMap{{"\\040", " "}, {"\\011", "\t"}, {"\\012", "\n"}})
    text = replace_all(text, code, character);
  return replace_all(text, "\\134", "\\");
}

bool holds_files(const Mount& mount) {
  if (mount.path == "/dev/shm") return true;
  for (const std::string system : {"/proc/", "/sys/", "/dev/", "/run/", "/snap/", "/var/lib/docker/"}) {
    if ((mount.path + "/").starts_with(system)) return false;
  }
  return !has(Strings{"autofs", "rpc_pipefs", "nsfs", "rootfs"}, mount.type);
}

// The topmost at each path.
std::vector<Mount> listed_mounts(const Host& host) {
  std::map<std::string, Mount> by_path;
  const fs::path file =
      host.at(path_exists(host.at("/proc/self/mounts")) ? "/proc/self/mounts" : "/proc/mounts");
  for (const auto& line : split_lines(read_value(file))) {
    const Strings fields = split(line);
    if (fields.size() < 4) continue;
    const std::string path = unescape_mount_field(fields[1]);
    by_path[path] = {
        .path = path, .type = fields[2], .source = unescape_mount_field(fields[0]), .options = fields[3]};
  }
  std::vector<Mount> mounts;
  mounts.reserve(by_path.size());
  for (auto& entry : by_path) mounts.push_back(std::move(entry.second));
  return mounts;
}

Mount ask_mount(const Host& host, Mount mount) {
  // Reading the folder goes to the server where statvfs may be cached, and wakes an automounter.
  const std::unique_ptr<DIR, int (*)(DIR*)> dir(opendir(mount.path.c_str()), closedir);
  if (dir) {
    errno = 0;
    if (readdir(dir.get()) != nullptr) errno = 0;
  }
  struct statvfs space {};
  if ((errno != 0 && errno != EACCES && errno != ENOTDIR) || statvfs(mount.path.c_str(), &space) != 0) {
    mount.state = errno == EACCES ? "unknown" : "failed";
    mount.error = fail_errno("cannot read it").value().message;
    return mount;
  }
  for (const Mount& now : mount.type == "autofs" ? listed_mounts(host) : std::vector<Mount>{}) {
    if (now.path == mount.path) mount = now;
  }
  mount.state = "answering";
  mount.size = space.f_blocks * space.f_frsize;
  mount.free = space.f_bavail * space.f_frsize;
  if (space.f_files > 0) {  // btrfs and some others have no fixed number
    mount.inodes = space.f_files;
    mount.free_inodes = space.f_favail;
  }
  return mount;
}

}  // namespace

MountProbe::MountProbe(const Host& host) {
  const std::vector<Mount> listed = listed_mounts(host);
  for (const Mount& mount : listed) {
    if (holds_files(mount) || has(host.named_mounts, mount.path)) mounts_.push_back(mount);
  }
  // Below an automounter, a mount is not listed until someone asks for it.
  for (const auto& path : host.named_mounts) {
    const auto is_it = [&](const Mount& mount) { return mount.path == path; };
    const auto mounts_it = [&](const Mount& mount) {
      return mount.type == "autofs" && path.starts_with(mount.path + "/");
    };
    if (std::none_of(listed.begin(), listed.end(), is_it) &&
        std::any_of(listed.begin(), listed.end(), mounts_it)) {
      mounts_.push_back({.path = path, .type = "autofs"});
    }
  }
  for (std::size_t i = 0; i < mounts_.size() && host.live(); ++i) {
    if (!has(host.named_mounts, mounts_[i].path) && (!host.ask_all_mounts || i >= kMostMountsAsked)) continue;
    children_.emplace_back(std::piecewise_construct, std::tuple(i),
                           std::forward_as_tuple(
                               "mount " + mounts_[i].path,
                               [&] { return json_text(ask_mount(host, mounts_[i])); }, host.deadline));
  }
}

std::vector<Mount> MountProbe::collect() {
  for (auto& [index, child] : children_) {
    if (const auto answer = child.result()) {
      mounts_[index] = Json::parse(*answer).get<Mount>();
    } else {
      mounts_[index].error = answer.error().message;
      mounts_[index].state = mounts_[index].error.starts_with("hung") ? "failed" : "unknown";
    }
  }
  return mounts_;
}

}  // namespace kiln::probes
