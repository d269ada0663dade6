#include "build/step/disk.hpp"

#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

namespace kiln::build {
namespace {

// "the tmpfs at /dev/shm"
std::string filesystem_of(const fs::path& existing) {
  std::error_code ignored;
  const fs::path real = fs::canonical(existing, ignored);
  std::string point = "/";
  std::string type = "filesystem";
  for (const auto& line : split(read_value("/proc/self/mounts"), "\n")) {
    const Strings fields = split(line);
    const std::string mounted = fields.size() < 3 ? "" : replace_all(fields[1], "\\040", " ");
    if (mounted.size() < point.size() || !stays_inside(real.lexically_relative(mounted))) continue;
    point = mounted;
    type = fields[2];
  }
  return fmt::format("the {} at {}", type, point);
}

}  // namespace

fs::path temporary_folder(const store::Store& store, const BuildOptions& options) {
  const std::string named = value_of(options.environment, "TMPDIR");
  fs::path dir = absolute_path(named.empty() ? "/tmp" : named);
  struct statvfs space {};
  const bool useless =
      access(nearest_existing(dir).c_str(), W_OK) != 0 ||
      (statvfs(nearest_existing(dir).c_str(), &space) == 0 && (space.f_flag & ST_NOEXEC) != 0);
  return useless && !options.keeps_tmpdir ? store.builds : dir;
}

std::vector<WorkFolder> work_folders(const store::Store& store, const BuildOptions& options) {
  return {{"build folder", store.builds, "--buildpath", true},
          {"software folder", store.software, "--installpath-software", true},
          {"module folder", store.module_path(), "--installpath-modules"},
          {"prefix", store.state(), "--prefix"},
          {"temporary folder", temporary_folder(store, options), "TMPDIR", true}};
}

probes::Finding judge_filesystem(const WorkFolder& folder, Bytes needed) {
  const fs::path existing = nearest_existing(folder.dir);
  struct statvfs space {};
  if (statvfs(existing.c_str(), &space) != 0) return {folder.name};
  const auto refuse = [&](Cause cause, const std::string& expected, const std::string& fault) {
    return probes::because(cause, probes::verdict(folder.name, false, expected,
                                                  fmt::format("{} {}", filesystem_of(existing), fault),
                                                  "choose another with " + folder.setting));
  };
  if (folder.runs_programs && (space.f_flag & ST_NOEXEC) != 0)
    return refuse(Cause::permission, "that programs can run in " + folder.dir.string(), "is mounted noexec");
  const auto free = static_cast<Bytes>(space.f_bavail * space.f_frsize);
  const std::string room = "room in " + folder.dir.string();
  // Some filesystems count neither, and give a total of 0.
  if (space.f_blocks > 0 && free < needed)
    return refuse(Cause::disk_full, fmt::format("{} for at least {}", room, format_size_beside(needed, free)),
                  fmt::format("is full, with {} free", format_size_beside(free, needed)));
  if (space.f_files > 0 && space.f_favail < 16)
    return refuse(Cause::disk_full, room, "is full: it has no inodes left");
  return {folder.name};
}

std::optional<probes::Finding> find_full_folder(const store::Store& store, const BuildOptions& options) {
  for (WorkFolder folder : work_folders(store, options)) {
    folder.runs_programs = false;
    if (probes::Finding finding = judge_filesystem(folder, 64 * kKiB);
        finding.status == probes::Status::failed)
      return finding;
  }
  return std::nullopt;
}

Result<> make_folders_like(const fs::path& from, const fs::path& to) {
  struct stat status {};
  if (lstat(from.c_str(), &status) != 0 || !S_ISDIR(status.st_mode)) return {};
  if (mkdir(to.c_str(), (status.st_mode & 0777) | S_IRWXU) != 0 && errno != EEXIST)
    return fail_errno("cannot create " + to.string());
  for (const auto& entry : list_dir(from)) KILN_TRY(make_folders_like(entry, to / entry.filename()));
  return {};
}

}  // namespace kiln::build
