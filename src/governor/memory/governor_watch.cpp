// The governor's samples of the process trees, and what it does when they near the budget.

#include <poll.h>
#include <unistd.h>

#include <csignal>

#include "governor/memory/governor.hpp"
#include "governor/memory/memory_map.hpp"
#include "probes/limits.hpp"

namespace kiln::governor {
namespace {

// Under `| less`, jobs may wait on a pipe for as long as the reader likes.
bool output_is_stalled() {
  pollfd streams[] = {{STDOUT_FILENO, POLLOUT, 0}, {STDERR_FILENO, POLLOUT, 0}};
  return poll(streams, 2, 0) < 2;
}

}  // namespace

void Governor::take_sample(ProcessTable::Depth depth, double elapsed) {
  const bool is_full = depth != ProcessTable::Depth::quick;
  if (restraint_) {
    restraint_->follow_moves(scheduler_.jobs);
    check_lost();
  }
  if (is_full || kernel_enforces_) check_kernel();
  if (is_full) own_size_ = read_process(getpid()).value_or(ProcessSample{}).size;
  ProcessTable::Scope scope{.outside = outside_, .counted = folders_.paths()};
  for (const auto& watch : watches_) scope.roots.push_back(watch.root);
  for (const Job& job : scheduler_.jobs) {
    if (job.awaits_leave) scope.asleep.insert(job.leader);
  }
  sample_.processes = scope.roots.empty() ? std::vector<ProcessSample>{} : table_.sample(scope, depth);
  outside_ = outside_work_.find(sample_.processes);
  for (const auto& warning : outside_work_.new_warnings(sample_.processes)) warn(warning);
  folders_.measure();

  const JobCensus census = assign_processes(sample_.processes, scheduler_.jobs);
  const Bytes beyond_processes =
      own_size_ + folders_.size(RamFolders::Use::build) + folders_.size(RamFolders::Use::temporary);
  const Bytes before = std::exchange(sample_.total, census.total + beyond_processes);
  sample_.growth = std::max(sample_.total - before, sample_.growth - sample_.growth / 8);
  sample_.other = census.outside_jobs + beyond_processes;
  for (Job* job : census.noticed) take_on(*job);
  // A launcher's last words come by its socket.
  for (Job* job : census.ended) {
    if (!job->socket || (is_full && !job->has_launcher && !job->awaits_leave)) finish(*job);
  }
  std::erase_if(scheduler_.jobs, [](const Job& job) { return job.is_over; });
  find_blocked_jobs(scheduler_.jobs, elapsed, seconds_since(last_event_), waits_on_pipe);
  note_sizes(census, beyond_processes, elapsed);
  if (!is_full) return;
  // Other users of the node may take what was free at the start.
  const auto free = probes::kib_field(read_head("/proc/meminfo", 512), "MemAvailable");
  available_ = free ? sample_.total + *free : kUnlimited;
}

void Governor::note_sizes(const JobCensus& census, Bytes beyond_processes, double elapsed) {
  for (auto& watch : watches_) {
    watch.size = 0;
    watch.largest = {};
    for (const auto& process : sample_.processes) {
      if (process.root != watch.root) continue;
      watch.size += process.size;
      watch.file_pages = std::max(watch.file_pages, process.resident - process.size);
      if (process.size > watch.largest.size) watch.largest = process;
    }
    watch.peak = std::max(watch.peak, watch.size + beyond_processes);
  }
  note_pipelines(scheduler_.jobs, sample_.processes);
  Bytes ungoverned = census.outside_jobs;
  const Job* largest = nullptr;
  int wanting = 0;
  Bytes growth = 0;
  for (Job& job : scheduler_.jobs) {
    for (const auto& process : job.processes)
      growth += job.known == 0 && !job.moving ? std::max<Bytes>(0, process.growth) : 0;
    if (job.size == job.peak)
      job.beside_peak = beyond_processes + census.fixed - (job.is_fixed() ? job.size : 0);
    wanting += !job.delegates && (job.kind == Job::Kind::asked || job.size >= kNoticedSize) ? 1 : 0;
    if (job.kind == Job::Kind::command && job.state == Job::State::paused)
      watch_of(job.command)->paused += Seconds(elapsed);
    if (!job.is_build_tool() && job.can_pause) continue;
    ungoverned += job.size;
    if (largest == nullptr || job.size > largest->size) largest = &job;
  }
  sample_.burst = std::max(sample_.burst, growth / static_cast<Bytes>(1 + elapsed * 100));
  if (ungoverned > usage_.ungoverned_peak && !watches_.empty()) {
    usage_.ungoverned_peak = ungoverned;
    usage_.ungoverned_process = largest != nullptr && largest->size > census.outside_jobs / 4
                                    ? largest->program
                                    : census.largest_outside;
  }
  needs_.add_sample(census.fixed + beyond_processes, wanting);
  usage_.build_folder_peak = std::max(usage_.build_folder_peak, folders_.size(RamFolders::Use::build));
  usage_.temporary_folder_peak =
      std::max(usage_.temporary_folder_peak, folders_.size(RamFolders::Use::temporary));
  usage_.add_sample(seconds_since(started_), sample_.total);
}

void Governor::check_kernel() {
  const std::int64_t before = std::exchange(oom_kills_, cgroup_.oom_kills().value_or(0));
  if (oom_kills_ <= before) return;
  // There is less room than the budget says: someone else in the cgroup, or the kernel's own needs.
  const auto is_active = [](const Job& job) { return job.is_active(); };
  if (std::count_if(scheduler_.jobs.begin(), scheduler_.jobs.end(), is_active) > 1)
    ceiling_ = std::min(ceiling_, std::max(sample_.total - sample_.total / 8, ceiling_ / 2));
  // The kernel takes the largest process, and sometimes more before that one's pages are free.
  const auto largest = std::max_element(scheduler_.jobs.begin(), scheduler_.jobs.end(),
                                        [](const Job& a, const Job& b) { return a.size < b.size; });
  const Job* job = largest == scheduler_.jobs.end() ? nullptr : &*largest;
  for (auto& watch : watches_) {
    if (watch.must_stop || (job != nullptr && job->command != watch.id)) continue;
    MemoryIncident incident = incident_for(watch, job, Witness::kernel);
    incident.one_job = false;  // the victim may have been another process of the cgroup
    if (!watch.incident || incident.size > watch.incident->size) watch.incident = std::move(incident);
  }
}

// A build notices the death of a compiler. Of any other program that is not certain, so the command fails.
void Governor::check_lost() {
  for (const auto& [pid, why] : restraint_->report().lost) {
    const std::string text = fmt::format("process {} was killed: {}", pid, why);
    if (has(usage_.warnings, text)) continue;
    warn(text);
    for (Job& job : scheduler_.jobs) {
      const auto is_lost = [lost = pid](const ProcessSample& process) { return process.pid == lost; };
      if (std::none_of(job.processes.begin(), job.processes.end(), is_lost)) continue;
      kill(pid, SIGKILL);
      if (!job.is_compiler) give_up_on(job, Witness::monitor, text);
    }
  }
}

MemoryIncident Governor::incident_for(const Watch& watch, const Job* job, Witness witness,
                                      const std::string& obstacle) const {
  MemoryIncident incident{watch.largest.name, subject_of(command_line_of(watch.largest.pid)),
                          watch.largest.size, sample_.total,
                          options_.budget,    witness};
  incident.in_build_folder = folders_.size(RamFolders::Use::build);
  incident.in_temporary_folder = folders_.size(RamFolders::Use::temporary);
  Bytes beside = 0;
  for (const Job& other : scheduler_.jobs) {
    if (&other == job || other.size < kNoticedSize) continue;
    beside += other.size;
    const bool stays =
        other.state == Job::State::paused || (!other.can_park && !other.can_run_again && !other.delegates);
    if (other.can_pause && stays && other.size > budget().bytes / 16) {
      incident.obstacle = fmt::format(
          "{} could neither run again safely nor move to a disk ({})", other.largest_process,
          restraint_->can_park()
              ? restraint_->report().trouble.empty() ? "it shares its memory" : restraint_->report().trouble
              : why_no_parking_);
    } else if (!other.can_pause && incident.obstacle.empty()) {
      incident.obstacle = fmt::format(
          "{} works in step with other processes or a device, so it cannot be paused", other.program);
    }
  }
  if (!obstacle.empty()) incident.obstacle = obstacle;
  if (job != nullptr && job->kind != Job::Kind::command) {
    incident.process = job->largest_process;
    if (job->takes_slot || !incident.file.empty()) incident.file = job->name;
    incident.size = std::max(job->peak, job->reached);
    incident.one_job =
        incident.obstacle.empty() && incident.size > budget().bytes / 2 && beside < budget().bytes / 4;
  }
  if (incident.process.empty()) incident.process = "a process";
  return incident;
}

// A program may load MPI or open a GPU long after it starts.
void Governor::review_what_can_pause() {
  if (seconds_since(reviewed_) < 0.25) return;
  reviewed_ = Clock::now();
  for (Job& job : scheduler_.jobs) {
    if (job.state != Job::State::running || job.is_compiler || !job.can_pause) continue;
    for (const auto& process : job.processes) {
      const MemoryMap map =
          process.size < kNoticedSize ? MemoryMap() : read_memory_map(process.pid, WithSizes::no);
      if (job.kind == Job::Kind::command ? lends_pages(map) : works_in_step(map)) job.can_pause = false;
    }
  }
}

void Governor::enforce_budget() {
  if (watches_.empty()) return;
  const bool is_tight = sample_.total > room().usable;
  if (is_tight) review_what_can_pause();
  for (Job* job : scheduler_.evict(room())) {
    note_eviction(*job, RerunReason::budget);
    if (job->futile_turns > 0 && output_is_stalled()) job->futile_turns = 0;
    if (takes_futile_turns(*job))
      give_up_on(*job, Witness::monitor,
                 "it and another job wait for each other, as the ends of a pipe do, and do not fit together");
  }
  using enum Restraint::Brake;
  const bool relief_coming = scheduler_.relief_coming();
  brake_ = !is_tight || !relief_coming ? off : sample_.total > room().usable + room().grace ? all : compilers;
  const bool is_ending =
      std::any_of(watches_.begin(), watches_.end(), [](const Watch& watch) { return watch.must_stop; });
  if (sample_.total <= budget().bytes || relief_coming || is_ending) return over_since_.reset();
  // Twice in a row, since a sample is not of one instant. Many small processes get a second to end or shrink.
  const bool has_culprit = std::any_of(watches_.begin(), watches_.end(), [&](const Watch& watch) {
    return watch.largest.size > budget().bytes / 8;
  });
  const bool is_confirmed = over_since_ && (has_culprit || seconds_since(*over_since_) > 1);
  if (!over_since_) over_since_ = Clock::now();
  // Under the kernel's limit it may yet fit, by swap or by pages that are charged to someone else.
  if (!is_confirmed || kernel_enforces_) return;
  take_sample(ProcessTable::Depth::exact, 0);
  if (sample_.total > budget().bytes) resolve_overrun();
}

// Over the budget, with nothing left that could make way.
void Governor::resolve_overrun() {
  Job* culprit = nullptr;
  for (Job& job : scheduler_.jobs) {
    if (job.state == Job::State::running &&
        job.size > (culprit == nullptr ? budget().bytes / 8 : culprit->size))
      culprit = &job;
  }
  if (culprit != nullptr) {
    give_up_on(*culprit, Witness::monitor);
    culprit->enter(Job::State::stopping);  // it is still growing
    return;
  }
  Watch& hungriest = *std::max_element(watches_.begin(), watches_.end(),
                                       [](const Watch& a, const Watch& b) { return a.size < b.size; });
  hungriest.incident = incident_for(hungriest, nullptr, Witness::monitor);
  hungriest.must_stop = true;
}

}  // namespace kiln::governor
