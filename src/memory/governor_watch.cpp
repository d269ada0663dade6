// The governor's samples of the process trees, and what it does when they near the budget.

#include <unistd.h>

#include <csignal>

#include "memory/governor.hpp"
#include "probes/limits.hpp"

namespace kiln {
namespace {

// The compiler's driver gets SIGTERM, so that it deletes its temporary files; what is below it gets SIGKILL.
void stop_processes_of(const Job& job) {
  const bool overdue = seconds_since(job.since) > 0.2;
  for (const auto& process : job.processes)
    kill(process.pid, process.parent == job.launcher && !overdue ? SIGTERM : SIGKILL);
}

}  // namespace

void Governor::take_sample() {
  check_kernel();
  std::vector<int> roots;
  for (const auto& watch : watches_) roots.push_back(watch.root);
  sample_ = {.processes = roots.empty() ? std::vector<ProcessSample>{} : table_.sample(roots)};
  Bytes in_folders = 0;
  for (auto& folder : folders_) in_folders += folder.second.size();
  usage_.build_folder_peak = std::max(usage_.build_folder_peak, in_folders);
  sample_.beyond_processes = read_process(getpid()).value_or(ProcessSample{}).resident + in_folders;
  sample_.total = sample_.other = sample_.beyond_processes;
  assign_to_jobs();
  // Other users of the node may take what was free at the start.
  const auto free = kib_field(read_value("/proc/meminfo"), "MemAvailable");
  available_ = free ? sample_.total + *free : kUnlimited;
}

void Governor::assign_to_jobs() {
  std::unordered_map<int, Job*> owners;
  for (Job& job : scheduler_.jobs) {
    owners[job.launcher] = &job;
    job.processes.clear();
    job.resident = 0;
  }
  std::map<int, Bytes> by_root;
  std::map<int, Watch*> watches;
  for (auto& watch : watches_) {
    watches[watch.root] = &watch;
    watch.ungoverned = 0;
    watch.largest = {};
  }
  for (const auto& process : sample_.processes) {  // parents come first
    sample_.total += process.resident;
    by_root[process.root] += process.resident;
    if (const auto parent = owners.find(process.parent); parent != owners.end()) {
      Job* job = parent->second;
      owners[process.pid] = job;
      job->resident += process.resident;
      job->processes.push_back(process);
      continue;
    }
    sample_.other += process.resident;
    if (owners.contains(process.pid)) continue;
    Watch& watch = *watches.at(process.root);
    watch.ungoverned += process.resident;
    sample_.ungoverned += process.resident;
    sample_.ungoverned_busy = sample_.ungoverned_busy || process.runnable;
    if (process.resident > watch.largest.resident) watch.largest = process;
  }
  for (Job& job : scheduler_.jobs) {
    job.wants_cpu = job.processes.empty() || std::any_of(job.processes.begin(), job.processes.end(),
                                                         [](const auto& one) { return one.runnable; });
    if (job.resident <= job.peak) continue;
    job.peak = job.resident;
    job.largest_process =
        std::max_element(job.processes.begin(), job.processes.end(), [](const auto& a, const auto& b) {
          return a.resident < b.resident;
        })->name;
  }
  for (auto& watch : watches_) {
    watch.peak =
        std::max(watch.peak, std::min(by_root[watch.root] + sample_.beyond_processes, sample_.total));
    if (sample_.ungoverned > usage_.ungoverned_peak && 2 * watch.ungoverned >= sample_.ungoverned) {
      usage_.ungoverned_peak = sample_.ungoverned;
      usage_.ungoverned_process = watch.largest.name;
    }
  }
}

void Governor::check_kernel() {
  const std::int64_t before = std::exchange(oom_kills_, cgroup_.oom_kills().value_or(0));
  if (oom_kills_ <= before) return;
  // There is less room than the budget says: someone else in the cgroup, or the kernel's own needs.
  if (scheduler_.count(Job::State::running) > 1)
    ceiling_ = std::min(ceiling_, std::max(sample_.total - sample_.total / 8, ceiling_ / 2));
  // The kernel takes the largest process. If that was a job's, its launcher will report.
  Bytes largest = 0;
  for (const Job& job : scheduler_.jobs) largest = std::max(largest, job.resident);
  for (auto& watch : watches_) {
    if (watch.largest.resident >= largest && !watch.must_stop)
      watch.incident = incident_for(watch, nullptr, Witness::kernel);
  }
}

MemoryIncident Governor::incident_for(const Watch& watch, const Job* job, Witness witness) const {
  MemoryIncident incident{watch.largest.name,     subject_of(command_line_of(watch.largest.pid)),
                          watch.largest.resident, sample_.total,
                          options_.budget,        witness};
  if (job != nullptr) {
    incident.process = job->largest_process;
    incident.file = job->name;
    incident.size = std::max(job->peak, job->reached);
    incident.one_job = true;
  }
  if (incident.process.empty()) incident.process = "a process";
  for (const auto& folder : folders_) incident.in_build_folder += folder.second.last_size();
  return incident;
}

void Governor::enforce_budget() {
  for (Job* job : scheduler_.evict(room())) note_rerun(*job, RerunReason::budget);
  Job* last_job = nullptr;
  for (Job& job : scheduler_.jobs) {
    if (job.state == Job::State::running) last_job = &job;
  }
  const bool relief_coming =
      scheduler_.count(Job::State::stopping) > 0 ||
      std::any_of(watches_.begin(), watches_.end(), [](const Watch& watch) { return watch.must_stop; });
  // A sum of resident sizes counts a shared library once for each process. That errs on the safe side for
  // scheduling, but a build is given up only on the exact figure.
  if (sample_.total > budget().bytes) {
    sample_.total = sample_.beyond_processes;
    for (const auto& process : sample_.processes) sample_.total += proportional_size(process);
    for (auto& watch : watches_)
      watch.peak = std::max(watch.settled_peak, std::min(watch.peak, sample_.total));
  }
  for (auto& watch : watches_) watch.settled_peak = watch.peak;
  usage_.add_sample(seconds_since(started_), sample_.total);
  // Twice in a row, because the child of a vfork is counted with all its parent's memory for a moment.
  samples_over_ = sample_.total > budget().bytes && !relief_coming ? samples_over_ + 1 : 0;
  if (samples_over_ == 1) over_since_ = Clock::now();
  // Many compilers that load at once shrink again when they start to wait; one process that grows does not.
  const bool has_culprit = (last_job != nullptr && last_job->resident > budget().bytes / 2) ||
                           std::any_of(watches_.begin(), watches_.end(), [&](const Watch& watch) {
                             return watch.largest.resident > budget().bytes / 3;
                           });
  if (samples_over_ > 1 && !watches_.empty() && (has_culprit || seconds_since(over_since_) > 1))
    resolve_overrun(last_job);
  for (const Job& job : scheduler_.jobs) {
    if (job.state == Job::State::stopping) stop_processes_of(job);
  }
}

// Over the budget, with at most one job left.
void Governor::resolve_overrun(Job* last_job) {
  Watch& hungriest = *std::max_element(watches_.begin(), watches_.end(), [](const Watch& a, const Watch& b) {
    return a.ungoverned < b.ungoverned;
  });
  const bool others_matter = sample_.ungoverned > std::max(budget().bytes / 8, 32 * kMiB);
  if (last_job != nullptr && others_matter) {
    last_job->state = Job::State::stopping;
    last_job->since = Clock::now();
    last_job->wait_for_others = sample_.ungoverned;
    note_rerun(*last_job, RerunReason::budget);
  } else if (last_job == nullptr && watches_.size() > 1 &&
             sample_.ungoverned - hungriest.ungoverned > budget().bytes / 32) {
    hungriest.must_stop = hungriest.run_again_alone = true;
    usage_.reruns.push_back({seconds_since(started_), hungriest.context->module, hungriest.largest.name,
                             hungriest.ungoverned, RerunReason::budget});
  } else if (kernel_enforces_) {
    return;  // it may yet fit, by swap or by pages that are charged to someone else
  } else if (last_job != nullptr) {
    give_up_on(*last_job, Witness::monitor);
    last_job->state = Job::State::stopping;
    last_job->since = Clock::now();
  } else {
    hungriest.incident = incident_for(hungriest, nullptr, Witness::monitor);
    hungriest.must_stop = true;
    if (hungriest.largest.resident > budget().bytes / 4)
      kill(hungriest.largest.pid, SIGKILL);  // it is still growing
  }
}

}  // namespace kiln
