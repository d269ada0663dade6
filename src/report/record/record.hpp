#pragma once

// What a build or a test run did: the value behind every report.

#include "diagnose/diagnose.hpp"
#include "governor/memory/incident.hpp"
#include "governor/memory/usage.hpp"
#include "probes/check/finding.hpp"
#include "recipes/recipe/test_spec.hpp"
#include "report/record/step_name.hpp"

namespace kiln::report {

enum class RunStatus { unstated, success, failed, skipped };
KILN_NAMES(RunStatus, "", "success", "failed", "skipped")
enum class TestStatus { skipped, passed, failed };
KILN_NAMES(TestStatus, "skipped", "passed", "failed")
enum class RunKind { build, test, run };
KILN_NAMES(RunKind, "build", "test", "run")

struct Failure {
  Cause cause = Cause::unknown;
  StepName step;
  std::string summary;  // one line
  std::string advice;
  std::vector<diagnose::LogLine> evidence;
  std::optional<governor::MemoryIncident> memory;
  std::string command;
  std::string log;
  std::string script;               // runs the failed command again
  bool resumable = false;           // --resume would keep what was built
  std::optional<int> exit_code;     // of the command, if one failed
  std::optional<std::string> host;  // these three as in a Culprit
  std::optional<std::int64_t> rank;
  std::optional<std::string> device;
};

struct StepRecord {
  StepName name;
  RunStatus status = RunStatus::unstated;
  double started = 0;  // seconds into the run
  double seconds = 0;
  Bytes peak_memory = 0;
  std::string log;
};

struct TestRecord {
  std::string name;
  recipes::Tier tier = recipes::Tier::unit;
  TestStatus status = TestStatus::skipped;
  std::string reason;
  double seconds = 0;
  std::string log;
  int attempts = 0;
  // From its JUnit results. Without those, a test that passes only on a retry is itself listed as flaky.
  int cases = 0;
  Strings failed;
  Strings flaky;      // failed, and passed in another attempt
  Strings tolerated;  // failed, and are known to
};

// One Slurm job that tried to build a module.
struct JobAttempt {
  std::string job_id;
  std::string host;
  std::string state;  // Slurm's word; empty if it gave none
  Cause cause = Cause::none;
  Bytes memory = 0;
  int minutes = 0;  // the time limit; 0 for none
  std::string log;
};

struct ModuleResult {
  std::string module;
  RunStatus status = RunStatus::skipped;
  std::string reason;  // why it was skipped or failed
  Cause cause = Cause::none;
  bool already_installed = false;
  bool resumed = false;  // so its figures leave out the earlier runs
  bool from_cache = false;
  std::string cache_miss;  // why not, if there was a cache
  std::string target;      // of a site that has several
  std::string recipe;
  double seconds = 0;
  Bytes peak_memory = 0;
  std::vector<StepRecord> steps;
  std::vector<TestRecord> tests;
  std::optional<Failure> failure;
  probes::Findings warnings;  // about the install; they are saved among the findings of the whole record
  // Only through Slurm; the host and the id are the last job's.
  std::string host;
  std::string job_id;
  std::vector<JobAttempt> attempts;

  void fail_with(Failure failed);
  bool ok() const { return status == RunStatus::success || already_installed; }
};

struct HostSummary {
  std::string name;
  std::string os;
  std::string architecture;
  std::string cpu_model;
  std::string microarchitecture;
  Strings gpus;

  static HostSummary of(const probes::Facts& facts);
  std::string line() const;
};

// Empty unless `kiln pr test` made the record.
struct TestedPull {
  std::string repo;
  int number = 0;
  std::string commit;
  int recipes = 0;
  std::string tested_from;  // when that is not the record's host
};

struct BuildRecord {
  RunKind command = RunKind::build;
  RunStatus status = RunStatus::unstated;
  std::string kiln_version;
  std::string started_at;
  double seconds = 0;
  HostSummary host;
  std::string module_path;
  int jobs = 0;
  governor::Budget budget;
  Bytes peak_memory = 0;
  governor::MemoryUsage memory;
  StringMap environment;
  TestedPull pull_request;
  bool refused = false;       // by preflight
  probes::Findings findings;  // those that did not pass
  std::vector<ModuleResult> results;
  StringMap versions;  // what modules like PyTorch/system stand for, among the results and below them

  // Sets the status and the peak from the results, and gathers their warnings.
  void conclude();
  // Preflight refused the whole plan, and not just one module inside its Slurm job.
  bool refused_outright() const;
  bool had_nothing_to_do() const;
};
KILN_DECLARE_JSON(BuildRecord)

}  // namespace kiln::report
