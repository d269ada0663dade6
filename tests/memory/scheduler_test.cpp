#include "memory/scheduler.hpp"

#include <doctest/doctest.h>

using namespace kiln;

namespace {

Job& waiting_job(Scheduler& scheduler, Bytes known_mib) {
  Job& job = scheduler.jobs.emplace_back();
  job.known = known_mib * kMiB;
  return job;
}
constexpr Scheduler::Room kOneGiB{kGiB, 0};

}  // namespace

TEST_CASE("known_heavy_jobs_take_turns_and_light_ones_fill_the_gap") {
  Scheduler scheduler(8, 8);
  Job& light = waiting_job(scheduler, 100);
  Job& first = waiting_job(scheduler, 700);
  waiting_job(scheduler, 700);
  CHECK(scheduler.admit(kOneGiB) == std::vector{&first, &light});
}

TEST_CASE("light_jobs_cannot_starve_a_heavy_one") {
  Scheduler scheduler(8, 8);
  waiting_job(scheduler, 300);
  scheduler.admit(kOneGiB);
  waiting_job(scheduler, 900);
  for (int i = 0; i < 5; ++i) waiting_job(scheduler, 100);
  CHECK(scheduler.admit(kOneGiB).size() == 1);
}

TEST_CASE("the_youngest_is_stopped_and_the_oldest_never") {
  Scheduler scheduler(8, 8);
  Job& oldest = waiting_job(scheduler, 0);
  Job& middle = waiting_job(scheduler, 0);
  Job& youngest = waiting_job(scheduler, 0);
  scheduler.admit(kOneGiB);
  oldest.resident = middle.resident = youngest.resident = 400 * kMiB;
  CHECK(scheduler.evict(kOneGiB) == std::vector{&youngest});
  oldest.resident = 2 * kGiB;
  CHECK(scheduler.evict(kOneGiB) == std::vector{&middle});
}

TEST_CASE("with_little_memory_jobs_beyond_the_cpus_wait_unless_the_others_sleep") {
  Scheduler scheduler(8, 2);
  for (int i = 0; i < 8; ++i) waiting_job(scheduler, 10);
  CHECK(scheduler.admit(kOneGiB).size() == 2);
  for (Job& job : scheduler.jobs) job.wants_cpu = false;
  CHECK(scheduler.admit(kOneGiB).size() == 3);
  CHECK(scheduler.admit({64 * kGiB, 0}).size() == 3);
}
