#pragma once

#include <set>
#include <unordered_map>

#include "base/files.hpp"

namespace kiln::governor {

struct ProcessSample {
  int pid = 0;
  int parent = 0;
  int root = 0;  // the watched process that it descends from, or works for
  std::string name;
  char state = 'S';  // as in ps
  // What a cgroup would charge for it and could not drop: no pages of files, and its share of shared ones.
  Bytes size = 0;
  Bytes resident = 0;    // with those
  Bytes growth = 0;      // since the sample before
  double cpu = 0;        // seconds, likewise
  bool busy = false;     // it has a CPU, or waits for one or for a disk
  bool outside = false;  // a server's, which works for the root and is not kiln's to end
  bool forked = false;   // and has executed nothing since

  bool is_stopped() const { return state == 'T' || state == 't'; }
};

// Follows the descendants of some processes through /proc.
class ProcessTable {
 public:
  struct Scope {
    std::vector<int> roots;
    std::map<int, int> outside;     // more processes to follow, each with the root that it works for
    std::vector<fs::path> counted;  // folders in RAM, whose files the caller counts
    std::set<int> asleep;           // known not to change, so a quick sample need not read them
  };
  // An exact sample also divides all shared pages afresh.
  enum class Depth { quick, full, exact };

  // The roots and their descendants, parents first.
  std::vector<ProcessSample> sample(const Scope& scope, Depth depth);

 private:
  struct Entry {
    ProcessSample sample;
    Fd stat{-1};
    bool is_new = true;

    std::int64_t ticks = 0;
    std::int64_t faults = 0;
    Clock::time_point last_tick;
    Bytes anonymous = 0;
    Bytes shared_memory = 0;
    Bytes others_then = 0;  // resident and not anonymous, when `shared_memory` was read
    // What its memory map added to `anonymous` when that was last read, and what was true then.
    Bytes correction = 0;
    std::int64_t faults_then = 0;
    std::int64_t family_then = -1;
    Bytes resident_then = 0;
  };

  void discover(const Scope& scope);
  int root_of(int pid, const Scope& scope, int depth = 0);
  bool read(int pid, Entry& entry);
  void correct_sizes(const Scope& scope, Depth depth);

  // A process never changes its root, because each root adopts its own orphans. So strangers are read once.
  std::unordered_map<int, int> roots_;
  Scope known_;
  std::map<int, Entry> entries_;
  Fd load_{-1};
  std::string last_pid_;
};

// Its size is its anonymous memory.
std::optional<ProcessSample> read_process(int pid);

// What the kernel's figures for an ended process say of a peak that no sample saw. Its resident size includes
// the pages of files, which come many to a fault.
Bytes peak_between_samples(Bytes largest_resident, std::int64_t page_faults, Bytes file_pages_seen);

int parent_of(int pid);  // 0 if it has gone
std::vector<int> all_processes();
std::map<int, char> thread_states(int pid);
Strings command_line_of(int pid);
fs::path working_folder_of(int pid);
// The kernel's name for the pipe behind a descriptor; empty if it is none.
std::string pipe_at(int pid, int fd);
bool waits_on_pipe(int pid);

}  // namespace kiln::governor
