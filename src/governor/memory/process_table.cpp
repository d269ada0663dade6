#include "governor/memory/process_table.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <memory>

#include "governor/memory/memory_map.hpp"
#include "probes/limits.hpp"

namespace kiln::governor {
namespace {

// Less than this is not worth a look at a process's memory map.
constexpr Bytes kNoticeable = 4 * kMiB;
constexpr std::size_t kMostOpenFiles = 100;

Fd open_proc(int pid, const char* file) {
  return Fd(open(fmt::format("/proc/{}/{}", pid, file).c_str(), O_RDONLY | O_CLOEXEC));
}

struct StatLine {
  std::string name;
  char state = 0;
  std::array<std::int64_t, 25> fields{};  // numbered as in proc(5)

  // PID (NAME) STATE PARENT ... The name may hold anything.
  static std::optional<StatLine> read(const Fd& file) {
    std::array<char, 1024> buffer{};
    if (pread(file.get(), buffer.data(), buffer.size() - 1, 0) <= 0) return std::nullopt;
    char* name = std::strchr(buffer.data(), '(');
    char* rest = std::strrchr(buffer.data(), ')');
    if (name == nullptr || rest == nullptr) return std::nullopt;
    StatLine line{{name + 1, rest}, rest[2]};
    rest += 3;
    for (std::size_t field = 4; field < line.fields.size(); ++field)
      line.fields[field] = std::strtoll(rest, &rest, 10);
    return line;
  }
  int parent() const { return static_cast<int>(fields[4]); }
  bool forked() const { return (fields[9] & 0x40) != 0; }  // PF_FORKNOEXEC
  std::int64_t faults() const { return fields[10]; }
  std::int64_t ticks() const { return fields[14] + fields[15]; }
  int threads() const { return static_cast<int>(fields[20]); }
  Bytes resident() const { return fields[24] * getpagesize(); }
};

// Anonymous memory, and the rest of what is resident.
std::pair<Bytes, Bytes> read_sizes(int pid) {
  std::array<char, 128> buffer{};
  char* rest = ::read(open_proc(pid, "statm").get(), buffer.data(), buffer.size() - 1) > 0
                   ? std::strchr(buffer.data(), ' ')
                   : nullptr;
  if (rest == nullptr) return {};
  const Bytes resident = std::strtoll(rest, &rest, 10) * getpagesize();
  const Bytes others = std::strtoll(rest, &rest, 10) * getpagesize();
  return {resident - others, others};
}

// Page tables, a stack and the like.
Bytes with_kernel_share(Bytes size) { return size + size / 512 + 64 * kKiB; }

}  // namespace

std::optional<ProcessSample> read_process(int pid) {
  const auto line = StatLine::read(open_proc(pid, "stat"));
  if (!line) return std::nullopt;
  return ProcessSample{.pid = pid,
                       .parent = line->parent(),
                       .name = line->name,
                       .state = line->state,
                       .size = read_sizes(pid).first,
                       .resident = line->resident(),
                       .forked = line->forked()};
}

Bytes peak_between_samples(Bytes largest_resident, std::int64_t page_faults, Bytes file_pages_seen) {
  return std::min(largest_resident - file_pages_seen, page_faults * getpagesize());
}

int parent_of(int pid) { return StatLine::read(open_proc(pid, "stat")).value_or(StatLine{}).parent(); }

std::vector<int> all_processes() {
  std::vector<int> pids;
  const std::unique_ptr<DIR, int (*)(DIR*)> proc(opendir("/proc"), closedir);
  while (const dirent* entry = proc ? readdir(proc.get()) : nullptr) {
    if (const int pid = std::atoi(entry->d_name); pid > 0) pids.push_back(pid);
  }
  return pids;
}

// 0 for a stranger. It is negated for a process outside the root's tree.
int ProcessTable::root_of(int pid, const Scope& scope, int depth) {
  constexpr int kUnknown = std::numeric_limits<int>::max();
  if (has(scope.roots, pid)) return pid;
  if (scope.outside.contains(pid)) return -scope.outside.at(pid);
  if (pid <= 1 || depth > 1000) return 0;
  if (const auto known = roots_.find(pid); known != roots_.end()) return known->second;
  const auto line = StatLine::read(open_proc(pid, "stat"));
  // A parent that has just gone leaves the question open until its children are adopted.
  const int root = line ? root_of(line->parent(), scope, depth + 1) : kUnknown;
  if (root != kUnknown) roots_[pid] = root;
  return root;
}

void ProcessTable::discover(const Scope& scope) {
  const std::vector<int> pids = all_processes();
  for (const int pid : pids) {
    const int root = root_of(pid, scope);
    if (!has(scope.roots, std::abs(root))) {
      if (root == 0 || roots_.contains(pid)) entries_.erase(pid);
      continue;
    }
    ProcessSample& sample = entries_[pid].sample;
    sample.pid = pid;
    sample.root = std::abs(root);
    sample.outside = root < 0;
  }
  std::erase_if(entries_, [&](const auto& one) { return !has(scope.roots, one.second.sample.root); });
  std::erase_if(roots_,
                [&](const auto& one) { return !std::binary_search(pids.begin(), pids.end(), one.first); });
}

bool ProcessTable::read(int pid, Entry& entry) {
  if (!entry.stat) entry.stat = open_proc(pid, "stat");
  const auto line = StatLine::read(entry.stat);
  if (entries_.size() > kMostOpenFiles) entry.stat = Fd();
  if (!line || (line->state == 'Z' && line->threads() <= 1)) return false;
  ProcessSample& sample = entry.sample;
  if (line->resident() != sample.resident || line->faults() != entry.faults) {
    const auto [anonymous, others] = read_sizes(pid);
    if (std::abs(others - entry.others_then) > kMiB) {
      entry.others_then = others;
      const std::string status = others > kNoticeable ? read_value(fmt::format("/proc/{}/status", pid)) : "";
      entry.shared_memory = probes::kib_field(status, "RssShmem").value_or(0);
    }
    entry.anonymous = anonymous;
    sample.resident = line->resident();
  }
  static const auto ticks_a_second = static_cast<double>(sysconf(_SC_CLK_TCK));
  sample.cpu =
      static_cast<double>(line->ticks() - std::exchange(entry.ticks, line->ticks())) / ticks_a_second;
  if (sample.cpu > 0) entry.last_tick = Clock::now();
  sample.parent = line->parent();
  sample.name = line->name;
  sample.state = line->state;
  // The state is that of the first thread alone.
  sample.busy = line->state == 'R' || line->state == 'D' ||
                (line->threads() > 1 && !sample.is_stopped() && seconds_since(entry.last_tick) < 0.1);
  sample.forked = line->forked();
  entry.faults = line->faults();
  return true;
}

// A fork shares its parent's pages until one of them writes. Only the memory map shows how many are left.
void ProcessTable::correct_sizes(const Scope& scope, Depth depth) {
  std::map<int, std::int64_t> families;  // by the member that executed: a sum that changes with the members
  std::map<int, int> founders;
  for (const auto& [pid, entry] : entries_) {
    if (entry.anonymous + entry.shared_memory < kNoticeable) continue;
    int founder = pid;
    for (auto at = entries_.find(pid); at->second.sample.forked;) {
      founder = at->second.sample.parent;
      if ((at = entries_.find(founder)) == entries_.end()) break;
    }
    founders[pid] = founder;
    families[founder] += pid;
  }
  // All of a family at once, since what one of them writes changes the others' shares.
  std::set<int> changed;
  for (const auto& [pid, founder] : founders) {
    const Entry& entry = entries_.at(pid);
    const Bytes change = std::max((entry.faults - entry.faults_then) * getpagesize(),
                                  std::abs(entry.sample.resident - entry.resident_then));
    const bool shares = std::abs(entry.correction) >= kMiB || entry.shared_memory >= kMiB;
    if (depth == Depth::exact || families[founder] != entry.family_then ||
        (shares && change >= std::max(kNoticeable, entry.anonymous / 32)))
      changed.insert(founder);
  }
  for (const auto& [pid, founder] : founders) {
    Entry& entry = entries_.at(pid);
    const std::int64_t family = families[founder];
    const bool is_alone = family == pid && entry.shared_memory < kMiB;
    if (is_alone) entry.correction = entry.family_then = 0;
    if (is_alone || !changed.contains(founder)) continue;
    entry.correction = charged_share(read_memory_map(pid, WithSizes::yes), scope.counted) - entry.anonymous;
    entry.family_then = family;
    entry.faults_then = entry.faults;
    entry.resident_then = entry.sample.resident;
  }
  for (auto& [pid, entry] : entries_) {
    if (!founders.contains(pid)) entry.correction = 0;
    // The child of a vfork has no memory of its own, yet shows all of its parent's.
    const auto parent = entries_.find(entry.sample.parent);
    const bool borrows = entry.sample.forked && parent != entries_.end() &&
                         parent->second.anonymous >= kNoticeable && entry.correction > -kMiB &&
                         entry.faults * getpagesize() < kNoticeable &&
                         std::abs(entry.anonymous - parent->second.anonymous) < kNoticeable;
    const Bytes size =
        with_kernel_share(borrows ? 0 : std::max<Bytes>(0, entry.anonymous + entry.correction));
    entry.sample.growth = size - std::exchange(entry.sample.size, size);
  }
}

std::vector<ProcessSample> ProcessTable::sample(const Scope& scope, Depth depth) {
  // A new root may have had children before anyone spoke of it.
  if (scope.roots != known_.roots || scope.outside != known_.outside) {
    roots_.clear();
    known_ = scope;
    depth = std::max(depth, Depth::full);
  }
  // The last word of this file is the newest process's id.
  if (!load_) load_ = Fd(open("/proc/loadavg", O_RDONLY | O_CLOEXEC));
  std::array<char, 128> load{};
  const char* newest =
      pread(load_.get(), load.data(), load.size() - 1, 0) > 0 ? std::strrchr(load.data(), ' ') : nullptr;
  if (newest == nullptr || std::exchange(last_pid_, newest) != newest || depth != Depth::quick)
    discover(scope);

  for (auto at = entries_.begin(); at != entries_.end();) {
    Entry& entry = at->second;
    entry.sample.cpu = 0;
    const bool skipped =
        depth == Depth::quick && !std::exchange(entry.is_new, false) && scope.asleep.contains(at->first);
    at = skipped || read(at->first, entry) ? std::next(at) : entries_.erase(at);
  }
  correct_sizes(scope, depth);

  std::vector<ProcessSample> samples;
  std::multimap<int, const ProcessSample*> children;
  for (const auto& [pid, entry] : entries_) {
    const ProcessSample& process = entry.sample;
    entries_.contains(process.parent) ? void(children.emplace(process.parent, &process))
                                      : samples.push_back(process);
  }
  for (std::size_t i = 0; i < samples.size(); ++i) {
    const auto [first, last] = children.equal_range(samples[i].pid);
    for (auto child = first; child != last; ++child) samples.push_back(*child->second);
  }
  return samples;
}

std::map<int, char> thread_states(int pid) {
  std::map<int, char> states;
  for (const auto& task : list_dir(fmt::format("/proc/{}/task", pid))) {
    const std::string line = read_value(task / "stat");
    if (!line.empty()) states[std::stoi(task.filename())] = line.at(line.rfind(')') + 2);
  }
  return states;
}

Strings command_line_of(int pid) {
  return split(read_file(fmt::format("/proc/{}/cmdline", pid)).value_or(""), std::string_view("\0", 1));
}

fs::path working_folder_of(int pid) {
  std::error_code ignored;
  return fs::read_symlink(fmt::format("/proc/{}/cwd", pid), ignored);
}

std::string pipe_at(int pid, int fd) {
  std::error_code ignored;
  std::string target = fs::read_symlink(fmt::format("/proc/{}/fd/{}", pid, fd), ignored);
  return target.starts_with("pipe:") ? target : "";
}

bool waits_on_pipe(int pid) {
  const std::string place = read_value(fmt::format("/proc/{}/wchan", pid));
  return contains(place, "pipe") || contains(place, "fifo") || place == "wait_for_partner";
}

}  // namespace kiln::governor
