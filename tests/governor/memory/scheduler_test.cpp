#include "governor/memory/scheduler.hpp"

#include <doctest/doctest.h>

#include "governor/memory/history.hpp"
#include "governor/memory/job_tree.hpp"
#include "governor/memory/needs.hpp"

namespace kiln::governor {

namespace {

Job& waiting_job(Scheduler& scheduler, Bytes known_mib) {
  Job& job = scheduler.jobs.emplace_back();
  job.known = known_mib * kMiB;
  job.is_compiler = true;
  return job;
}
constexpr Scheduler::Room kOneGiB{kGiB, 0};

// Oldest first.
std::vector<Job*> running_jobs(Scheduler& scheduler, const std::vector<Bytes>& sizes_mib) {
  for (std::size_t i = 0; i < sizes_mib.size(); ++i) waiting_job(scheduler, 0);
  std::vector<Job*> jobs = scheduler.admit({64 * kGiB, 0});
  for (std::size_t i = 0; i < jobs.size(); ++i) jobs[i]->size = sizes_mib[i] * kMiB;
  return jobs;
}

ProcessSample process_of(int pid, int parent, Bytes mib) {
  return {.pid = pid, .parent = parent, .root = 1, .size = mib * kMiB};
}

}  // namespace

TEST_CASE("known_heavy_jobs_take_turns_and_light_ones_fill_the_gap") {
  Scheduler scheduler(8, 8);
  Job& light = waiting_job(scheduler, 100);
  Job& first = waiting_job(scheduler, 700);
  waiting_job(scheduler, 700);
  CHECK(scheduler.admit(kOneGiB) == std::vector{&first, &light});
}

TEST_CASE("a_job_that_has_stopped_growing_reserves_no_more_if_it_can_be_paused") {
  Scheduler scheduler(8, 8);
  scheduler.forecast.learn("", 600 * kMiB);
  Job& settled = *running_jobs(scheduler, {100})[0];
  settled.grew_at = 2;
  settled.seconds = 3;
  Job& next = waiting_job(scheduler, 0);
  CHECK(scheduler.admit(kOneGiB).empty());
  settled.seconds = 5;
  settled.can_park = false;
  CHECK(scheduler.admit(kOneGiB).empty());
  settled.can_park = true;
  CHECK(scheduler.admit(kOneGiB) == std::vector{&next});
}

TEST_CASE("a_configure_script_does_not_wait_behind_the_compilers_of_another_module") {
  for (const int slots : {3, 8}) {
    Scheduler scheduler(slots, 2);
    running_jobs(scheduler, {100, 100});
    waiting_job(scheduler, 200);
    Job& probe = waiting_job(scheduler, 10);
    probe.command = 1;
    CHECK(scheduler.admit({3 * kGiB, 0}) == std::vector{&probe});
  }
}

TEST_CASE("light_jobs_cannot_starve_a_heavy_one") {
  Scheduler scheduler(8, 8);
  waiting_job(scheduler, 300);
  scheduler.admit(kOneGiB);
  waiting_job(scheduler, 900);
  for (int i = 0; i < 5; ++i) waiting_job(scheduler, 100);
  CHECK(scheduler.admit(kOneGiB).size() == 1);
}

TEST_CASE("the_youngest_is_parked_and_the_oldest_never") {
  Scheduler scheduler(8, 8);
  const auto jobs = running_jobs(scheduler, {400, 400, 400});
  CHECK(scheduler.evict(kOneGiB) == std::vector{jobs[2]});
  CHECK((jobs[2]->state == Job::State::paused && scheduler.relief_coming()));
  jobs[0]->size = 2 * kGiB;
  CHECK(scheduler.evict(kOneGiB) == std::vector{jobs[1]});
  CHECK(scheduler.evict(kOneGiB).empty());
}

TEST_CASE("a_parked_job_returns_before_a_new_one_starts") {
  Scheduler scheduler(8, 8);
  const auto jobs = running_jobs(scheduler, {600, 600});
  scheduler.evict(kOneGiB);
  waiting_job(scheduler, 700);
  jobs[1]->size = 0;
  jobs[1]->moving = false;
  CHECK(scheduler.admit(kOneGiB).empty());
  scheduler.jobs.pop_front();
  CHECK(scheduler.admit(kOneGiB) == std::vector{jobs[1]});
  CHECK(jobs[1]->runs == 1);
}

TEST_CASE("with_no_disk_only_a_job_that_can_run_again_is_stopped_even_if_it_is_older") {
  Scheduler scheduler(8, 8);
  const auto jobs = running_jobs(scheduler, {400, 400, 400});
  for (Job* job : jobs) job->can_park = false;
  jobs[0]->can_run_again = true;
  scheduler.evict(kOneGiB);
  CHECK(jobs[0]->state == Job::State::stopping);
  CHECK(scheduler.count(Job::State::running) == 2);
}

TEST_CASE("compilers_make_way_first_and_other_programs_only_as_a_last_resort") {
  Scheduler scheduler(8, 8);
  const auto jobs = running_jobs(scheduler, {100, 550, 550});
  jobs[1]->is_compiler = jobs[2]->is_compiler = false;
  const Scheduler::Room room{.usable = kGiB, .grace = 100 * kMiB};
  CHECK(scheduler.evict(room) == std::vector{jobs[0]});
  CHECK(scheduler.evict(room).empty());
  jobs[1]->size += 30 * kMiB;
  CHECK(scheduler.evict(room) == std::vector{jobs[2]});
}

TEST_CASE("a_turn_that_does_not_fit_beside_a_job_that_cannot_be_paused_is_taken_back") {
  Scheduler scheduler(8, 8);
  const auto jobs = running_jobs(scheduler, {600, 600});
  jobs[0]->can_pause = false;
  jobs[0]->blocked = true;
  CHECK(scheduler.evict(kOneGiB) == std::vector{jobs[1]});
  CHECK((jobs[0]->is_active() && jobs[1]->futile_turns == 1));
}

TEST_CASE("no_stream_of_other_jobs_keeps_one_out_for_ever") {
  Scheduler scheduler(8, 8);
  running_jobs(scheduler, {400});
  waiting_job(scheduler, 700).since -= std::chrono::hours(1);
  waiting_job(scheduler, 900);
  waiting_job(scheduler, 10);
  CHECK(scheduler.admit(kOneGiB).empty());
  scheduler.jobs.pop_front();
  CHECK(scheduler.admit(kOneGiB).at(0)->known == 700 * kMiB);
}

TEST_CASE("a_job_that_waits_for_its_own_jobs_or_for_a_pipe_gives_up_its_slot") {
  for (const auto waits : {&Job::delegates, &Job::blocked}) {
    Scheduler scheduler(1, 8);
    Job& first = *running_jobs(scheduler, {1}).at(0);
    Job& second = waiting_job(scheduler, 0);
    CHECK(scheduler.admit(kOneGiB).empty());
    first.*waits = true;
    CHECK(scheduler.admit(kOneGiB) == std::vector{&second});
  }
}

TEST_CASE("a_small_helper_does_not_keep_out_a_job_that_needs_all_the_room") {
  Scheduler scheduler(8, 8);
  running_jobs(scheduler, {10}).at(0)->takes_slot = false;
  Job& large = waiting_job(scheduler, 1020);
  CHECK(scheduler.admit(kOneGiB) == std::vector{&large});
}

TEST_CASE("with_little_memory_jobs_beyond_the_cpus_wait_unless_the_others_sleep") {
  Scheduler scheduler(8, 2);
  for (int i = 0; i < 8; ++i) waiting_job(scheduler, 10);
  CHECK(scheduler.admit(kOneGiB).size() == 2);
  for (Job& job : scheduler.jobs) job.wants_cpu = false;
  CHECK(scheduler.admit({200 * kMiB, 0}).size() == 2);
  CHECK(scheduler.admit(kOneGiB).size() == 1);
  CHECK(scheduler.admit({64 * kGiB, 0}).size() == 3);
}

TEST_CASE("large_processes_become_jobs_unless_they_are_the_one_stage_of_a_compiler") {
  Jobs jobs;
  Job& compiler = jobs.emplace_back(Job{.state = Job::State::running, .can_run_again = true, .leader = 3});
  std::vector processes{process_of(1, 0, 1),   process_of(2, 1, 1),  process_of(3, 2, 1),
                        process_of(4, 3, 200), process_of(5, 2, 50), process_of(6, 5, 2)};
  JobCensus census = assign_processes(processes, jobs);
  CHECK((compiler.size == 201 * kMiB && census.outside_jobs == 2 * kMiB && compiler.can_run_again));
  CHECK((census.noticed.size() == 1 && census.noticed.at(0)->size == 52 * kMiB));
  processes.push_back(process_of(7, 3, 100));
  census = assign_processes(processes, jobs);
  CHECK((census.noticed.size() == 2 && compiler.delegates && !compiler.can_run_again));
  processes.resize(4);
  CHECK(assign_processes(processes, jobs).ended.size() == 2);
}

TEST_CASE("a_sleeping_job_counts_as_blocked_at_once_on_a_pipe_and_otherwise_after_seconds") {
  for (const bool on_pipe : {true, false}) {
    Jobs jobs(2);
    Job& job = jobs.front() = {.state = Job::State::running,
                               .is_compiler = true,
                               .wants_cpu = false,
                               .processes = {process_of(2, 1, 1)}};
    find_blocked_jobs(jobs, 1, 1, [&](int) { return on_pipe; });
    CHECK(job.blocked == on_pipe);
    find_blocked_jobs(jobs, 5, 6, [&](int) { return on_pipe; });
    CHECK(job.blocked);
    job.wants_cpu = true;
    find_blocked_jobs(jobs, 0.01, 6, [&](int) { return on_pipe; });
    CHECK(!job.blocked);
  }
}

TEST_CASE("a_program_that_polls_or_spins_gives_a_held_job_its_turn_and_a_busy_compiler_never") {
  // It is busy in so many of ten samples.
  const auto seconds_until_blocked = [](Job job, int busy, Bytes known_of_the_other) {
    Jobs jobs(1);
    jobs.front().known = known_of_the_other;
    job.state = Job::State::running;
    Job& running = jobs.emplace_back(std::move(job));
    for (int tick = 0; tick < 100'000; ++tick) {
      const bool was_blocked = running.blocked;
      running.wants_cpu = was_blocked || tick % 10 < busy;
      find_blocked_jobs(jobs, 0.1, tick * 0.1, [](int) { return false; });
      if (was_blocked && running.blocked) return tick / 10;
    }
    return -1;
  };
  CHECK(seconds_until_blocked({.takes_slot = false}, 2, kGiB) < 8);
  CHECK(seconds_until_blocked({.takes_slot = false}, 10, 0) == 10);
  CHECK(seconds_until_blocked({.takes_slot = false}, 10, kGiB) == 300);
  CHECK(seconds_until_blocked({.takes_slot = true}, 10, 0) == 300);
  CHECK(seconds_until_blocked({.takes_slot = false, .can_park = false}, 10, 0) == 3600);
  CHECK(seconds_until_blocked({.is_compiler = true}, 10, 0) == -1);
}

TEST_CASE("the_advice_adds_up_the_jobs_that_the_cpus_could_run_together") {
  Needs needs;
  CHECK(needs.least() == 0);
  needs.add_sample(100 * kMiB, 8);
  std::uint64_t order = 0;
  for (const Bytes gib : {1, 4, 3, 1})
    needs.add_job({.admission = ++order,
                   .peak = gib * kGiB,
                   .beside_peak = 100 * kMiB,
                   .seconds = 1,
                   .busy_seconds = 1});
  CHECK(format_size(needs.least()) == "4.4 GiB");
  CHECK(needs.enough(1, 2) == needs.least());
  CHECK(format_size(needs.enough(8, 2)) == "7.6 GiB");
  CHECK(format_size(needs.enough(8, 64)) == "9.8 GiB");
}

TEST_CASE("a_site_s_own_history_goes_before_the_recipe_s_and_temporary_names_match") {
  JobContext context{.version = "1.2"};
  context.shipped.peaks = {{"a-*/a.c", 1}, {"b.c", 2}};
  context.learn("a-1.2/a.c", 3, 4);
  context.learn("/tmp/ccAbC123.ltrans0.o", 5, 6);
  context.known = context.learned;
  CHECK(context.foresee("a-1.2/a.c") == std::pair<Bytes, double>(3, 4));
  CHECK(context.foresee("b.c").first == 2);
  CHECK(context.foresee("/tmp/ccXyZ789.ltrans0.o").first == 5);
}

}  // namespace kiln::governor
