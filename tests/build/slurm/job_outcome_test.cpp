#include "build/slurm/job_outcome.hpp"

#include <doctest/doctest.h>

#include "tests/support/fake_site.hpp"

namespace kiln::build {

TEST_CASE("the_step_daemon_is_heard_with_any_of_its_prefixes") {
  FakeSite site;
  const JobFolder folder{site.root() / "job"};
  const auto cause_after = [&](const std::string& line) {
    must(write_file(folder.log(), line + "\n"));
    return judge_job("a/1", folder, {.state = "FAILED"}, site.store).result.cause;
  };
  for (const std::string prefix : {"slurmstepd: ", "slurmstepd-n1: ", "[2025-11-16T10:03:44.655] ", ""}) {
    INFO(prefix);
    CHECK(cause_after(prefix + "error: Detected 1 oom_kill event in StepId=7.batch. Some of the step tasks "
                               "have been OOM Killed.") == Cause::oom_host);
    CHECK(cause_after(prefix + "error: StepId=7.batch exceeded memory limit (2000 > 1000), being killed") ==
          Cause::oom_host);
    CHECK(cause_after(prefix +
                      "error: *** JOB 7 ON n1 CANCELLED AT 2025-11-16T10:03:44 DUE TO TIME LIMIT ***") ==
          Cause::timeout);
  }
  CHECK(cause_after("cc1plus: out of memory allocating 65536 bytes") == Cause::unknown);
}

}  // namespace kiln::build
