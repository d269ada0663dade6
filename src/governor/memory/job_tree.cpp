#include "governor/memory/job_tree.hpp"

namespace kiln::governor {
namespace {

constexpr Bytes kPartSize = 32 * kMiB;
constexpr int kIdleTurn = 4;  // counts as so many turns on a pipe, which come much quicker

// The processes of jobs that asked, where one job has several that are large.
std::set<int> parts_among(const std::vector<ProcessSample>& processes,
                          const std::unordered_map<int, Job*>& leaders) {
  std::unordered_map<int, const Job*> owners;
  std::map<const Job*, std::vector<int>> large;
  std::set<const Job*> split;
  for (const auto& process : processes) {
    const Job* above = owners[process.parent];
    const Job* job = owners[process.pid] = leaders.contains(process.pid) ? leaders.at(process.pid) : above;
    if (job != above && job != nullptr && job->kind == Job::Kind::part) split.insert(above);
    // Under -pipe, the assembler and the compiler can only run together.
    if (job != nullptr && job->kind == Job::Kind::asked && process.size >= kPartSize &&
        process.name != "as" && !process.name.ends_with("-as"))
      large[job].push_back(process.pid);
  }
  std::set<int> parts;
  for (const auto& [job, pids] : large) {
    if (job->state == Job::State::running && (pids.size() > 1 || split.contains(job)))
      parts.insert(pids.begin(), pids.end());
  }
  return parts;
}

void note_sizes(Job& job) {
  const ProcessSample* largest = nullptr;
  job.wants_cpu = job.moving || (job.has_launcher && job.processes.size() < 2);
  for (const auto& process : job.processes) {
    job.wants_cpu = job.wants_cpu || process.busy;
    job.file_pages = std::max(job.file_pages, process.resident - process.size);
    if (largest == nullptr || process.size > largest->size) largest = &process;
  }
  if (job.size <= job.peak || largest == nullptr) return;
  if (job.size > job.peak + 256 * kKiB) {  // which is progress, and cannot go on for ever
    job.grew_at = job.seconds;
    job.idle_seconds = job.turn_seconds = job.futile_turns = 0;
    job.blocked = job.blocked && job.state != Job::State::running;
  }
  job.peak = job.size;
  job.largest_process = largest->name;
}

bool waits_on_a_pipe(const Job& job, const std::function<bool(int)>& on_pipe) {
  return !job.processes.empty() &&
         std::all_of(job.processes.begin(), job.processes.end(), [&](const ProcessSample& process) {
           const auto is_child = [&](const ProcessSample& other) { return other.parent == process.pid; };
           return std::any_of(job.processes.begin(), job.processes.end(), is_child) || on_pipe(process.pid);
         });
}

}  // namespace

JobCensus assign_processes(const std::vector<ProcessSample>& processes, Jobs& jobs) {
  std::unordered_map<int, Job*> leaders;
  for (Job& job : jobs) {
    leaders[job.leader] = &job;
    job.processes.clear();
    job.size = 0;
    job.delegates = false;
  }
  const std::set<int> parts = parts_among(processes, leaders);
  JobCensus census;
  Bytes largest_outside = 0;
  std::unordered_map<int, Job*> owners;
  for (const auto& process : processes) {  // parents come first
    Job* above = owners[process.parent];
    Job* job = leaders.contains(process.pid) ? leaders.at(process.pid) : above;
    const bool is_free = above == nullptr || (!above->takes_slot && above->kind != Job::Kind::command &&
                                              above->state == Job::State::running);
    if (job == above && (is_free ? process.size >= kNoticedSize : parts.contains(process.pid))) {
      job = census.noticed.emplace_back(
          &jobs.emplace_back(Job{.kind = is_free ? Job::Kind::noticed : Job::Kind::part,
                                 .state = Job::State::connected,
                                 .family = process.name,
                                 .takes_slot = false,
                                 .is_compiler = !is_free && above->is_compiler,
                                 .leader = process.pid,
                                 .program = process.name}));
      if (above != nullptr) ++above->children;
      if (!is_free) job->admission = above->admission;
    }
    owners[process.pid] = job;
    census.total += process.size;
    if (job == nullptr) {
      census.outside_jobs += process.size;
      if (process.size > largest_outside) census.largest_outside = process.name;
      largest_outside = std::max(largest_outside, process.size);
      continue;
    }
    if (job != above && above != nullptr) {
      job->parent = above->leader;
      above->delegates = true;
      above->can_run_again = false;
    }
    job->size += process.size;
    job->processes.push_back(process);
  }
  census.fixed = census.outside_jobs;
  for (Job& job : jobs) {
    note_sizes(job);
    census.fixed += job.is_fixed() ? job.size : 0;
    if (job.processes.empty()) census.ended.push_back(&job);
  }
  return census;
}

void find_blocked_jobs(Jobs& jobs, double elapsed, double quiet_seconds,
                       const std::function<bool(int)>& on_pipe) {
  const auto any = [&](auto test) { return std::any_of(jobs.begin(), jobs.end(), test); };
  using enum Job::State;
  const bool some_wait = any([](const Job& job) { return job.state == waiting || job.state == paused; });
  const bool some_may_fit =
      any([](const Job& job) { return job.state == waiting && job.known + job.runs == 0; });
  const bool some_lead = any([](const Job& job) { return job.is_active() && job.leads; });
  const auto compiles = [](const Job& job) {
    return job.is_active() && job.is_compiler && job.idle_seconds < 1;
  };
  for (Job& job : jobs) {
    if (job.state != running) continue;
    double cpu = 0;
    for (const auto& process : job.processes) cpu += process.cpu;
    job.seconds += elapsed;
    job.busy_seconds += job.wants_cpu ? elapsed : 0;
    job.cpu_this_turn += cpu;
    job.asleep_seconds = job.wants_cpu || cpu > 0 ? 0 : job.asleep_seconds + elapsed;
    if (job.cpu_this_turn > 1 && (job.is_compiler || job.turn_weight == 1)) job.futile_turns = 0;
    // On balance, because a program that polls is busy now and then. One that spins is busy all the time;
    // that counts only against a job that is held back by a mere guess.
    const double pace = !job.wants_cpu                                      ? 1
                        : job.takes_slot                                    ? -4
                        : some_may_fit && job.can_park && job.has_settled() ? 0.5
                                                                            : -0.25;
    const bool holds_up = some_wait && !job.moving && !job.delegates;
    job.idle_seconds = holds_up ? std::max(0.0, job.idle_seconds + pace * elapsed) : 0;
    job.turn_seconds += holds_up ? elapsed : 0;
    // Polling goes on during the other job's turn, and does not end that.
    const bool may_poll = job.turn_weight == kIdleTurn && !job.is_compiler && (some_wait || some_lead);
    if (job.blocked && !may_poll && (job.wants_cpu || cpu > 0)) {
      job.blocked = false;
      job.idle_seconds = 0;
    }
  }
  const bool some_compile = any(compiles);
  for (Job& job : jobs) {
    if (!some_wait || !job.is_active()) continue;
    // Nothing tells long work or sleep from a wait, so each turn is twice as long as the last. Where no job
    // can be paused, a turn may be the end of the build, and comes late.
    const double patience = 5 << std::min(job.futile_turns / kIdleTurn, 8);
    const bool is_over = (!some_compile && std::min(job.idle_seconds, quiet_seconds) > patience) ||
                         (!compiles(job) && job.turn_seconds > (job.can_park ? 60 : 720) * patience);
    job.blocked = is_over || (job.asleep_seconds >= 0.02 && waits_on_a_pipe(job, on_pipe));
    if (job.blocked) job.turn_weight = is_over ? kIdleTurn : 1;
  }
}

void note_pipelines(Jobs& jobs, const std::vector<ProcessSample>& processes) {
  for (Job& job : jobs) {
    if (!job.reads_a_job && job.size >= kNoticedSize) {
      const std::string input = job.can_run_again ? "" : pipe_at(job.leader, 0);
      job.reads_a_job =
          !input.empty() && std::any_of(processes.begin(), processes.end(), [&](const ProcessSample& other) {
            return pipe_at(other.pid, 1) == input;
          });
    }
    if (job.reads_a_job != true) continue;
    for (const Job& other : jobs) {
      if (&other != &job && !other.is_fixed()) job.partner_peak = std::max(job.partner_peak, other.peak);
    }
  }
}

bool takes_futile_turns(const Job& job) { return job.futile_turns > 8 * kIdleTurn; }

}  // namespace kiln::governor
