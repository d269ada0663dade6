#include "governor/memory/scheduler.hpp"

namespace kiln::governor {
namespace {

// A small helper that lives through the build must not keep a large job from starting.
bool matters(const Job& job, const Scheduler::Room& room) {
  return job.takes_slot || job.leads || std::max(job.size, job.promised) >= room.usable / 16;
}

// No job is passed over for longer than this, however many others keep coming.
bool is_starving(const Job& job) { return seconds_since(job.since) > 30 * 60; }

bool is_giving_way(const Job& job) {
  return job.state == Job::State::stopping || (job.state == Job::State::paused && job.moving);
}

bool can_be_parked(const Job& job) {
  return job.can_pause && job.can_park && job.state != Job::State::paused;
}
bool can_give_way(const Job& job) { return can_be_parked(job) || job.can_run_again; }

// The running job that is never evicted: the oldest, or rather one that is no compiler, or whose memory
// could not be had anyway.
Job* job_to_keep(Jobs& jobs, const Scheduler::Room& room) {
  const auto rank = [&](const Job& job) {
    const auto age = static_cast<std::int64_t>(job.admission);
    // Of jobs that are all blocked, the one that got its turn last.
    const bool stays = job.is_active() || (job.blocked && !can_give_way(job));
    return std::tuple(!stays, !matters(job, room), job.delegates, can_give_way(job),
                      job.is_compiler && !job.blocked,
                      job.blocked ? -job.since.time_since_epoch().count() : age);
  };
  Job* kept = nullptr;
  for (Job& job : jobs) {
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

Bytes Scheduler::need_of(const Job& job, Bytes space) const {
  if (job.delegates)
    return std::max(job.size, job.state == Job::State::paused || job.moving ? job.reached : 0);
  return job.needs_solitude ? std::max(space, job.size) : forecast.expected(job);
}

Scheduler::Load Scheduler::load_in(const Room& room) const {
  Load load{.space = room.usable - room.other};
  for (const Job& job : jobs) {
    const bool has_settled =
        job.can_park && job.known == 0 && !job.needs_solitude && !job.moving && job.has_settled();
    const Bytes size = job.state != Job::State::running || job.blocked ? job.size
                       : has_settled                                   ? std::max(job.peak, job.size)
                                                                       : need_of(job, load.space);
    load.reserved += size;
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
    const bool starves = is_starving(job);
    return std::tuple(!starves, !starves && (job.blocked || job.delegates),
                      starves || job.blocked ? job.since : Clock::time_point(), job.admission == 0,
                      job.admission, !one.is_alone, -job.known_seconds, -one.need);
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
  job.moving = job.state == Job::State::paused;
  job.enter(Job::State::running);
  if (job.admission == 0) job.admission = ++admissions_;
  job.wants_cpu = true;
  job.promised = candidate.need;
  job.blocked = job.leads = job.backfilled = false;
  job.idle_seconds = job.turn_seconds = job.cpu_this_turn = 0;
  load.reserved += candidate.need - job.size;
  load.slots += job.takes_slot ? 1 : 0;
  ++load.active;
  ++load.busy;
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
      if (is_starving(job)) break;
      if (!passed_over && !job.blocked && !job.delegates) passed_over = candidate.need;
      continue;
    }
    // Once every CPU is busy, one more job gains nothing; unless memory is plentiful, it only risks being
    // paused. Among jobs that mostly sleep, as under distcc, more may start while there is room: many that
    // grow at once keep the sampler from a CPU. A step's only job does not wait.
    const bool has_room =
        2 * load.busy <= load.active && load.reserved + load.busy * 128 * kMiB <= load.space;
    if (job.takes_slot && !candidate.is_alone && load.busy >= cpus_ && !has_room &&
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
  for (Job& job : jobs)
    job.had_company = job.had_company || (load.active > 1 && job.state == Job::State::running);
  return admitted;
}

void Scheduler::take_on(Job& job) {
  job.enter(Job::State::running);
  job.runs = 1;
  job.promised = forecast.expected(job);
  if (job.admission == 0) job.admission = ++admissions_;
}

std::vector<Job*> Scheduler::evict(const Room& room) {
  Bytes in_use = room.other;
  for (const Job& job : jobs) in_use += is_giving_way(job) ? 0 : job.size;
  if (in_use <= room.usable) return {};

  Job* kept = job_to_keep(jobs, room);
  std::vector<Job*> victims;
  for (Job& job : jobs) {
    // A paused job is tried again only if much of it stayed in memory.
    const bool gains = job.state == Job::State::running ||
                       (job.state == Job::State::paused && !job.moving && job.size >= job.reached / 4);
    if (&job != kept && gains && can_give_way(job) && job.size >= 2 * kMiB) victims.push_back(&job);
  }
  // Compilers first. Then those that do no work, then the youngest, and a build tool last.
  const auto rank = [](const Job* job) {
    return std::tuple(!job->is_compiler, job->delegates, job->is_active(),
                      -static_cast<std::int64_t>(job->admission), -job->leader);
  };
  std::sort(victims.begin(), victims.end(), [&](const Job* a, const Job* b) { return rank(a) < rank(b); });

  std::vector<Job*> evicted;
  for (Job* job : victims) {
    if (in_use <= room.usable + (job->is_compiler ? 0 : room.grace)) break;
    in_use -= job->size;
    job->reached = std::max(job->reached, job->size);
    job->futile_turns += job->blocked ? job->turn_weight : 0;
    if (kept != nullptr && kept->blocked && job->is_active()) {  // it could not make room for that one's turn
      job->futile_turns = kept->futile_turns += kept->turn_weight;
      kept->blocked = false;
      kept->idle_seconds = kept->turn_seconds = 0;
    }
    job->moving = can_be_parked(*job);
    job->enter(job->moving ? Job::State::paused : Job::State::stopping);
    evicted.push_back(job);
  }
  return evicted;
}

}  // namespace kiln::governor
