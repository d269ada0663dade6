#include "memory/scheduler.hpp"

namespace kiln {

void Scheduler::learn(Bytes peak) {
  peaks_.insert(std::lower_bound(peaks_.begin(), peaks_.end(), peak), peak);
}

int Scheduler::count(Job::State state) const {
  return static_cast<int>(
      std::count_if(jobs.begin(), jobs.end(), [&](const Job& job) { return job.state == state; }));
}

double Scheduler::age_of_youngest() const {
  Clock::time_point latest;
  for (const Job& job : jobs) {
    if (job.state == Job::State::running) latest = std::max(latest, job.since);
  }
  return seconds_since(latest);
}

// The median peak of the finished jobs that grew at least this far.
std::optional<Bytes> Scheduler::typical_above(Bytes size) const {
  const auto first = std::lower_bound(peaks_.begin(), peaks_.end(), size);
  if (first == peaks_.end()) return std::nullopt;
  return *(first + (peaks_.end() - first) / 2);
}

// Hopeful about a new job, because stopping a young one costs little, and wary of one that was stopped.
Bytes Scheduler::expected(const Job& job) const {
  const Bytes seen = std::max(job.resident, job.reached);
  const bool foreseen = job.known > 0 && job.known + job.known / 8 >= seen;
  // A little below what was seen: jobs of one kind end within a few percent of each other.
  const auto typical = typical_above(seen - seen / 16);
  Bytes guess =
      foreseen ? job.known
               : typical.value_or(std::max({32 * kMiB, job.resident + job.resident / 8, 2 * job.reached}));
  if (job.reached > 0 && !foreseen)
    guess = std::max(guess, job.reached + job.reached / (job.runs > 2 || job.kills > 0 ? 1 : 8));
  return std::max(guess, seen);
}

std::vector<Job*> Scheduler::admit(const Room& room) {
  const Bytes space = room.usable - room.other;
  int active = 0;
  int busy = 0;
  Bytes reserved = 0;
  Bytes backfilled = 0;
  std::vector<std::pair<Bytes, Job*>> waiting;
  const auto size_of = [&](const Job& job) {
    return job.needs_solitude ? std::max<Bytes>(space, 1) : expected(job);
  };
  for (Job& job : jobs) {
    if (job.state == Job::State::connected) continue;
    if (job.state == Job::State::waiting) {
      if (!job.wait_for_others) waiting.emplace_back(size_of(job), &job);
      continue;
    }
    const Bytes size = job.state == Job::State::running ? size_of(job) : job.resident;
    ++active;
    busy += job.wants_cpu ? 1 : 0;
    reserved += size;
    backfilled += job.backfilled ? size : 0;
  }
  // The largest first: they are the hardest to place, and the longest to run.
  std::stable_sort(waiting.begin(), waiting.end(),
                   [](const auto& a, const auto& b) { return a.first > b.first; });

  std::vector<Job*> admitted;
  std::optional<Bytes> blocked;  // the size of the largest job that has to wait
  const Bytes worst = std::max(kGiB, peaks_.empty() ? 0 : peaks_.back());
  waits_for_cpu_ = false;
  for (const auto& [size, job] : waiting) {
    if (active >= slots_) break;
    // Later jobs may go first only while, among themselves, they leave the blocked one its room.
    if (active > 0 && (reserved + size > space || (blocked && *blocked + backfilled + size > space))) {
      if (!blocked) blocked = size;
      continue;
    }
    // Once every CPU is busy, one more job gains nothing; unless memory is plentiful, it only risks being
    // stopped.
    // Jobs that mostly sleep, as under distcc, are not held to that.
    waits_for_cpu_ = busy >= cpus_ && 2 * busy > active && (active + 1) * worst > space;
    if (waits_for_cpu_) break;
    job->state = Job::State::running;
    job->since = Clock::now();
    job->admission = ++admissions_;
    job->backfilled = blocked.has_value();
    job->wants_cpu = true;
    job->had_company = false;
    job->resident = job->peak = 0;
    ++job->runs;
    ++active;
    ++busy;
    reserved += size;
    backfilled += blocked ? size : 0;
    admitted.push_back(job);
  }
  for (Job& job : jobs) job.had_company = job.had_company || (active > 1 && job.state == Job::State::running);
  return admitted;
}

std::vector<Job*> Scheduler::evict(const Room& room) {
  std::vector<Job*> running;
  Bytes in_use = room.other;
  for (Job& job : jobs) {
    if (job.state != Job::State::running) continue;
    running.push_back(&job);
    in_use += job.resident;
  }
  std::sort(running.begin(), running.end(),
            [](const Job* a, const Job* b) { return a->admission < b->admission; });
  std::vector<Job*> evicted;
  for (; in_use > room.usable && running.size() > 1; running.pop_back()) {
    Job* youngest = evicted.emplace_back(running.back());
    youngest->state = Job::State::stopping;
    youngest->since = Clock::now();
    in_use -= youngest->resident;
  }
  return evicted;
}

}  // namespace kiln
