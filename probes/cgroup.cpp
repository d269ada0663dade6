#include "probes/cgroup.hpp"

namespace kiln::probes {
namespace {

struct CgroupMount {
  fs::path point;
  fs::path subtree = "/";  // a container has only its own part mounted
};

CgroupMount find_cgroup_mount(const fs::path& root, int version, const std::string& controller) {
  for (const auto& line : split_lines(read_value(root / "proc/self/mountinfo"))) {
    const Strings fields = split(line);
    if (fields.size() < 10) continue;
    const std::string& type = fields[fields.size() - 3];
    if (version == 2 ? type == "cgroup2" : type == "cgroup" && has(split(fields.back(), ","), controller)) {
      return {fields[4], fields[3]};
    }
  }
  return {version == 2 ? "/sys/fs/cgroup" : "/sys/fs/cgroup/" + controller};
}

}  // namespace

Cgroup Cgroup::find(const fs::path& root, const std::string& controller) {
  Cgroup cgroup;
  fs::path own;
  for (const auto& line : split_lines(read_value(root / "proc/self/cgroup"))) {
    const auto first = line.find(':');
    const auto second = line.find(':', first + 1);
    if (second == line.npos) continue;
    // On a hybrid system the controller belongs to v1 if v1 lists it.
    const bool v1 = has(split(line.substr(first + 1, second - first - 1), ","), controller);
    if (v1 || (line.starts_with("0::") && cgroup.version == 0)) {
      cgroup.version = v1 ? 1 : 2;
      own = line.substr(second + 1);
    }
  }
  if (cgroup.version == 0) return cgroup;
  const CgroupMount mount = find_cgroup_mount(root, cgroup.version, controller);
  cgroup.dirs = {root / mount.point.relative_path()};
  if (const fs::path below = own.lexically_relative(mount.subtree); below != "." && stays_inside(below)) {
    for (const auto& part : below) cgroup.dirs.insert(cgroup.dirs.begin(), cgroup.dirs.front() / part);
  }
  return cgroup;
}

std::optional<std::pair<Bytes, fs::path>> Cgroup::memory_limit() const {
  std::optional<std::pair<Bytes, fs::path>> lowest;
  const auto consider = [&](const std::string& text, const fs::path& file) {
    const auto limit = parse_integer(text);
    // v1 writes "none" as a number near 2^63.
    if (limit && *limit < (Bytes{1} << 60) && (!lowest || *limit < lowest->first)) lowest = {*limit, file};
  };
  for (const auto& dir : dirs) {
    const fs::path file = dir / (version == 2 ? "memory.max" : "memory.limit_in_bytes");
    consider(read_value(file), file);
  }
  if (version == 1) {  // covers ancestors that are not mounted
    const fs::path file = dirs.front() / "memory.stat";
    consider(field_of(read_value(file), "hierarchical_memory_limit", ' '), file);
  }
  return lowest;
}

Bytes Cgroup::unreclaimable(const fs::path& dir) const {
  const std::string stat = read_value(dir / "memory.stat");
  const auto field = [&](const char* key) { return parse_integer(field_of(stat, key, ' ')).value_or(0); };
  return version == 2 ? field("anon") + field("shmem") : field("total_rss") + field("total_shmem");
}

std::optional<int> Cgroup::cpu_quota() const {
  std::optional<int> lowest;
  for (const auto& dir : dirs) {
    const Strings parts =
        version == 2 ? split(read_value(dir / "cpu.max"))
                     : Strings{read_value(dir / "cpu.cfs_quota_us"), read_value(dir / "cpu.cfs_period_us")};
    if (parts.size() != 2) continue;
    const std::int64_t quota = parse_integer(parts[0]).value_or(0);
    const std::int64_t period = parse_integer(parts[1]).value_or(0);
    if (quota <= 0 || period <= 0) continue;
    const int cpus = static_cast<int>((quota + period - 1) / period);
    lowest = std::min(lowest.value_or(cpus), cpus);
  }
  return lowest;
}

std::optional<std::int64_t> Cgroup::oom_kills() const {
  // The controller's files are missing where it is not enabled; the nearest ancestor with them counts for us.
  for (const auto& dir : dirs) {
    const std::string events = read_value(dir / (version == 2 ? "memory.events" : "memory.oom_control"));
    if (const auto kills = parse_integer(field_of(events, "oom_kill", ' '))) return kills;
  }
  return std::nullopt;
}

}  // namespace kiln::probes
