#include "memory/process_table.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <memory>

#include "probes/limits.hpp"

namespace kiln {

std::optional<ProcessSample> read_process(int pid) {
  const Fd file(open(fmt::format("/proc/{}/stat", pid).c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 1024> buffer{};
  if (read(file.get(), buffer.data(), buffer.size() - 1) <= 0) return std::nullopt;
  // PID (NAME) STATE PARENT ..., with the resident pages in field 24. The name may hold anything.
  const char* name = std::strchr(buffer.data(), '(');
  const char* rest = std::strrchr(buffer.data(), ')');
  if (name == nullptr || rest == nullptr) return std::nullopt;
  ProcessSample process{
      .pid = pid, .parent = std::atoi(rest + 4), .name = {name + 1, rest}, .runnable = rest[2] == 'R'};
  for (int field = 2; field < 24 && rest != nullptr; ++field) rest = std::strchr(rest + 1, ' ');
  if (rest != nullptr) process.resident = std::atoll(rest) * getpagesize();
  return process;
}

int ProcessTable::root_of(int pid, const std::vector<int>& roots, int depth) {
  if (has(roots, pid)) return pid;
  if (pid <= 1 || depth > 1000) return 0;
  if (const auto known = roots_.find(pid); known != roots_.end()) return known->second;
  const auto process = read_process(pid);
  // A parent that has just gone leaves the question open until its children are adopted.
  const int root = process ? root_of(process->parent, roots, depth + 1) : -1;
  if (root >= 0) roots_[pid] = root;
  return root;
}

std::vector<ProcessSample> ProcessTable::sample(const std::vector<int>& roots) {
  // A new root may have had children before anyone spoke of it.
  if (!std::all_of(roots.begin(), roots.end(), [&](int root) { return has(known_roots_, root); }))
    roots_.clear();
  known_roots_ = roots;

  std::unordered_map<int, int> still_alive;
  std::unordered_multimap<int, ProcessSample> children;
  std::vector<ProcessSample> samples;
  const std::unique_ptr<DIR, int (*)(DIR*)> proc(opendir("/proc"), closedir);
  while (const dirent* entry = proc ? readdir(proc.get()) : nullptr) {
    const int pid = std::atoi(entry->d_name);
    const int root = root_of(pid, roots);
    if (root >= 0) still_alive[pid] = root;
    auto process = root > 0 && has(roots, root) ? read_process(pid) : std::nullopt;
    if (!process) continue;
    process->root = root;
    pid == root ? samples.push_back(*process) : void(children.emplace(process->parent, *process));
  }
  roots_ = std::move(still_alive);

  for (std::size_t i = 0; i < samples.size(); ++i) {
    const auto [first, last] = children.equal_range(samples[i].pid);
    for (auto child = first; child != last; ++child) samples.push_back(child->second);
    children.erase(first, last);
  }
  for (const auto& orphan : children) samples.push_back(orphan.second);
  return samples;
}

Bytes proportional_size(const ProcessSample& process) {
  const std::string rollup = read_value(fmt::format("/proc/{}/smaps_rollup", process.pid));
  if (const auto size = kib_field(rollup, "Pss")) return *size;
  return read_process(process.pid).value_or(ProcessSample{}).resident;
}

Strings command_line_of(int pid) {
  return split(read_file(fmt::format("/proc/{}/cmdline", pid)).value_or(""), std::string_view("\0", 1));
}

}  // namespace kiln
