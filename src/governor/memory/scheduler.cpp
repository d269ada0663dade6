#include "governor/memory/scheduler.hpp"

namespace kiln::governor {
namespace {

// A small helper that lives through the build must not keep a large job from starting.
bool matters(const Job& job, const Scheduler::Room& room) {
  return job.takes_slot || job.leads || std::max(job.size, job.promised) >= room.usable / 16;
}

bool is_giving_way(const Job& job) {
  return job.state == Job::State::stopping || (job.state == Job::State::paused && job.parked && job.moving);
}

bool can_give_way(const Job& job) {
  return (job.can_pause && job.can_park && !job.parked) || job.can_run_again;
}

// The running job that is never evicted: the oldest, or rather one whose memory could not be had anyway.
const Job* job_to_keep(const Jobs& jobs, const Scheduler::Room& room) {
  const auto rank = [&](const Job& job) {
    const auto age = static_cast<std::int64_t>(job.admission);
    // Of jobs that are all blocked, the one that got its turn last.
    return std::tuple(!job.is_active(), !matters(job, room), job.delegates, can_give_way(job),
                      job.blocked ? -job.since.time_since_epoch().count() : age);
  };
  const Job* kept = nullptr;
  for (const Job& job : jobs) {
    if (job.state == Job::State::running && (kept == nullptr || rank(job) < rank(*kept))) kept = &job;
  }
  return kept;
}

}  // namespace

int Scheduler::count(Job::State state) const {
  return static_cast<int>(
      std::count_if(jobs.begin(), jobs.end(), [&](const Job& job) { return job.state == state; }));
}

bool Scheduler::relief_coming() const { return std::any_of(jobs.begin(), jobs.end(), is_giving_way); }

double Scheduler::age_of_youngest() const {
  Clock::time_point latest;
  for (const Job& job : jobs) {
    if (job.state == Job::State::running) latest = std::max(latest, job.since);
  }
  return seconds_since(latest);
}

Bytes Scheduler::need_of(const Job& job, Bytes space) const {
  if (job.delegates)
    return std::max(job.size, job.state == Job::State::paused || job.moving ? job.reached : 0);
  return job.needs_solitude ? std::max(space, job.size) : forecast.expected(job);
}

Scheduler::Load Scheduler::load_in(const Room& room) const {
  Load load{.space = room.usable - room.other};
  for (const Job& job : jobs) {
    const bool has_settled =
        room.pauses_are_cheap && job.known == 0 && !job.needs_solitude && !job.moving && job.has_settled();
    const Bytes size = job.state != Job::State::running || job.blocked ? job.size
                       : has_settled                                   ? std::max(job.peak, job.size)
                                                                       : need_of(job, load.space);
    load.in_use +=
        job.state == Job::State::running && job.moving ? std::max(job.size, job.reached) : job.size;
    load.reserved += size;
    load.parked += job.parked ? job.reached : 0;
    if (!job.is_active()) continue;
    load.backfilled += job.backfilled ? size : 0;
    load.slots += job.takes_slot ? 1 : 0;
    load.active += matters(job, room) ? 1 : 0;
    load.busy += job.wants_cpu && matters(job, room) ? 1 : 0;
  }
  return load;
}

// First those that have begun, or that a begun job waits for. Then those that a whole step waits for. Then
// the largest, which are the hardest to place, or the longest where the history tells.
std::vector<Scheduler::Candidate> Scheduler::candidates(Bytes space) {
  std::map<int, int> jobs_by_command;
  for (const Job& job : jobs) jobs_by_command[job.command] += job.takes_slot && !job.delegates ? 1 : 0;
  std::vector<Candidate> waiting;
  for (Job& job : jobs) {
    if (job.state == Job::State::waiting || (job.state == Job::State::paused && !is_giving_way(job)))
      waiting.push_back({&job, need_of(job, space), job.takes_slot && jobs_by_command[job.command] == 1});
  }
  const auto rank = [](const Candidate& one) {
    const Job& job = *one.job;
    // One that was blocked lets the others have their turn first.
    return std::tuple(job.blocked || job.delegates, job.blocked ? job.since : Clock::time_point(),
                      job.admission == 0, job.admission, !one.is_alone, -job.known_seconds, -one.need);
  };
  std::stable_sort(waiting.begin(), waiting.end(),
                   [&](const Candidate& a, const Candidate& b) { return rank(a) < rank(b); });
  return waiting;
}

void Scheduler::start(const Candidate& candidate, Load& load) {
  Job& job = *candidate.job;
  if (job.state == Job::State::waiting) {
    job.had_company = false;
    job.peak = 0;
    job.seconds = job.busy_seconds = job.grew_at = 0;
    ++job.runs;
  }
  job.enter(Job::State::running);
  if (job.admission == 0) job.admission = ++admissions_;
  job.moving = std::exchange(job.parked, false);
  job.wants_cpu = true;
  job.promised = candidate.need;
  job.blocked = job.leads = job.backfilled = false;
  job.idle_seconds = job.cpu_this_turn = 0;
  load.reserved += candidate.need - job.size;
  load.slots += job.takes_slot ? 1 : 0;
  ++load.active;
  ++load.busy;
}

// A compiler needs its peak only at its end. So while a CPU is idle and memory is free, a job that will not
// fit may still get part of its work done before it is paused.
Job* Scheduler::start_on_credit(const std::vector<Candidate>& waiting, const Room& room, Load& load) {
  if (!room.pauses_are_cheap || load.busy >= cpus_ || load.busy < load.active || load.slots >= slots_)
    return nullptr;
  const auto sleeps = [&](const Job& job) {
    return job.is_active() && matters(job, room) &&
           (job.seconds < 0.2 || job.busy_seconds < job.seconds * 0.75);
  };
  if (std::any_of(jobs.begin(), jobs.end(), sleeps)) return nullptr;
  const Bytes free = load.space - load.in_use;
  for (const Candidate& candidate : waiting) {
    Job& job = *candidate.job;
    if (job.state == Job::State::running || !job.can_park || job.needs_solitude || job.blocked ||
        job.delegates)
      continue;
    if (job.state == Job::State::waiting && (job.runs > 0 || load.parked > 2 * load.space)) continue;
    if (job.known > 0 && job.known_seconds < 1) continue;  // too little work to be worth a pause
    const Bytes held = job.state == Job::State::paused ? job.reached : 0;
    if (free < held - job.size + std::max(held / 2, std::min(candidate.need / 3, load.space / 8))) continue;
    start(candidate, load);
    job.backfilled = true;
    job.admission = ++admissions_;  // the first to give way
    return &job;
  }
  return nullptr;
}

std::vector<Job*> Scheduler::admit(const Room& room) {
  Load load = load_in(room);
  const std::vector<Candidate> waiting = candidates(load.space);
  const bool relief = relief_coming();
  const Bytes worst = std::max(kGiB, forecast.largest());
  std::vector<Job*> admitted;
  std::optional<Bytes> passed_over;  // the size of the first job that has to wait
  waits_for_cpu_ = false;
  for (const auto& candidate : waiting) {
    Job& job = *candidate.job;
    if (job.takes_slot && load.slots >= slots_) continue;
    // Later jobs may go first only while, among themselves, they leave that one its room.
    const bool fits = load.reserved + candidate.need - job.size <= load.space &&
                      (!passed_over || *passed_over + load.backfilled + candidate.need <= load.space);
    if (!fits && (load.active > 0 || relief)) {
      if (!passed_over && !job.blocked && !job.delegates) passed_over = candidate.need;
      continue;
    }
    // Once every CPU is busy, one more job gains nothing; unless memory is plentiful, it only risks being
    // paused. Jobs that mostly sleep, as under distcc, are not held to that, and nor is a step's only one.
    if (job.takes_slot && !candidate.is_alone && load.busy >= cpus_ && 2 * load.busy > load.active &&
        (load.active + 1) * worst > load.space) {
      waits_for_cpu_ = true;
      continue;
    }
    start(candidate, load);
    job.leads = !fits;
    job.backfilled = passed_over.has_value();
    load.backfilled += job.backfilled ? candidate.need : 0;
    admitted.push_back(&job);
  }
  if (Job* job = admitted.empty() && !relief ? start_on_credit(waiting, room, load) : nullptr)
    admitted.push_back(job);
  for (Job& job : jobs)
    job.had_company = job.had_company || (load.active > 1 && job.state == Job::State::running);
  return admitted;
}

bool Scheduler::take_on(Job& job, const Room& room) {
  job.state = Job::State::connected;
  const Load load = load_in(room);
  const Bytes growth = forecast.expected(job) - job.size;
  const bool fits = growth <= job.size / 4 || load.active == 0 || load.reserved + growth <= load.space;
  job.enter(fits || !job.can_pause ? Job::State::running : Job::State::paused);
  job.runs = 1;
  job.promised = job.size + growth;
  if (job.state == Job::State::running && job.admission == 0) job.admission = ++admissions_;
  return job.state == Job::State::running;
}

std::vector<Job*> Scheduler::evict(const Room& room) {
  Bytes in_use = room.other;
  for (const Job& job : jobs) in_use += is_giving_way(job) ? 0 : job.size;
  if (in_use <= room.usable) return {};

  const Job* kept = job_to_keep(jobs, room);
  std::vector<Job*> victims;
  for (Job& job : jobs) {
    const bool gains = job.state == Job::State::running
                           ? job.can_pause || job.can_run_again
                           : job.state == Job::State::paused && can_give_way(job);
    // A parked job is tried again only if much of it stayed in memory.
    const bool is_small = job.size < 2 * kMiB || (job.parked && job.size < job.reached / 4);
    if (&job != kept && gains && !is_giving_way(job) && !is_small) victims.push_back(&job);
  }
  // Those that do no work first, then the youngest, and a build tool last.
  const auto rank = [](const Job* job) {
    return std::tuple(job->delegates, job->is_active(), -static_cast<std::int64_t>(job->admission),
                      -job->leader);
  };
  std::sort(victims.begin(), victims.end(), [&](const Job* a, const Job* b) { return rank(a) < rank(b); });

  std::vector<Job*> evicted;
  for (Job* job : victims) {
    if (in_use <= room.usable) break;
    if (job->delegates && !can_give_way(*job)) continue;
    in_use -= can_give_way(*job) ? job->size : 0;
    job->reached = std::max(job->reached, job->size);
    job->futile_turns += job->blocked ? job->turn_weight : 0;
    const bool parks = job->can_pause && job->can_park && !job->parked;
    job->enter(parks || !job->can_run_again ? Job::State::paused : Job::State::stopping);
    job->parked = job->moving = parks;
    evicted.push_back(job);
  }
  return evicted;
}

}  // namespace kiln::governor
