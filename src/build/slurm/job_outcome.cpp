#include "build/slurm/job_outcome.hpp"

#include "base/json.hpp"
#include "base/pattern.hpp"

namespace kiln::build {
namespace {

report::Failure job_failure(Cause cause, std::string summary, std::string advice, const JobFolder& folder) {
  return {.cause = cause,
          .step = {report::Step::job},
          .summary = std::move(summary),
          .advice = std::move(advice),
          .log = folder.log(),
          .script = folder.script()};
}

// Without cgroups, a job that Slurm kills for its memory is merely FAILED, and only the log tells.
std::optional<report::Failure> ended_by_slurm(const JobFolder& folder, const JobStatus& status) {
  diagnose::Diagnosis logged =
      diagnose::diagnose_job({{folder.log()}}, {.verdict = diagnose::Verdict::failed})
          .value_or(diagnose::Diagnosis{});
  // From Slurm 25.05, the step daemon starts its lines with a time or with nothing, and not with its name.
  static const Pattern by_slurm(R"(slurmstepd|^(\[[^\]]+\] )?error: (.*\bStepId=\d|\*\*\* (JOB|STEP) \d))");
  std::erase_if(logged.evidence, [](const diagnose::LogLine& line) { return !by_slurm.found_in(line.text); });
  Cause cause = logged.evidence.empty() ? Cause::none : logged.cause;
  if (status.state == "OUT_OF_MEMORY") cause = Cause::oom_host;
  if (status.state == "TIMEOUT") cause = Cause::timeout;

  report::Failure failure;
  if (cause == Cause::oom_host) {
    const std::string limit = status.memory > 0 ? " of " + format_size(status.memory) : "";
    failure = job_failure(cause, "out of memory: Slurm ended the job at its limit" + limit,
                          "start with more (--memory), or allow more tries (--resubmit)", folder);
  } else if (cause == Cause::timeout) {
    failure = job_failure(cause, "Slurm ended the job at its time limit",
                          "start with more (--time), or allow more tries (--resubmit)", folder);
  } else if (has(Strings{"BOOT_FAIL", "CANCELLED", "DEADLINE", "NODE_FAIL", "PREEMPTED"}, status.state)) {
    failure =
        job_failure(status.state.ends_with("_FAIL") ? Cause::node_failure : Cause::cancelled,
                    "Slurm ended the job as " + status.state, "run the same command with --resume", folder);
  } else {
    return std::nullopt;
  }
  failure.evidence = logged.evidence;
  return failure;
}

report::Failure left_no_record(const JobFolder& folder, const JobStatus& status) {
  report::Failure failure = job_failure(
      Cause::unknown,
      fmt::format("the job left no record; Slurm {}",
                  status.state.empty() ? "has forgotten it" : "calls it " + status.state),
      "check that the node sees kiln, the recipes and the prefix at the same paths, and read slurmd's log",
      folder);
  const Strings lines = split(read_tail(folder.log(), 4 * kKiB), "\n");
  if (!lines.empty()) failure.summary += "; its last line: " + printable(lines.back());
  return failure;
}

bool more_memory_could_help(const report::BuildRecord& record) {
  return std::all_of(record.findings.begin(), record.findings.end(), [](const probes::Finding& finding) {
    return finding.status != probes::Status::failed || finding.subject == probes::Subject::memory_budget;
  });
}

}  // namespace

JobOutcome judge_job(const std::string& module, const JobFolder& folder, const JobStatus& status,
                     const store::Store& store) {
  JobOutcome outcome{.result = {.module = module}};
  report::ModuleResult& result = outcome.result;
  if (const auto record = load_document<report::BuildRecord>(folder.record())) {
    for (const auto& own : record->results) {
      if (own.module != module) continue;
      result = own;
      result.host = record->host.name;
      outcome.record = *record;
    }
  }

  if (result.ok()) {
    outcome.files_missing = !store.has_tree(module) || !store.has_module_file(module);
    if (outcome.files_missing) {
      result.already_installed = false;
      result.fail_with(job_failure(
          Cause::unknown, fmt::format("the job reports success, but {} is not installed here", module),
          "install to a filesystem that all nodes share", folder));
    }
  } else if (outcome.record && result.failure && result.cause != Cause::killed &&
             result.cause != Cause::unknown) {
    outcome.needs_more = result.cause == Cause::oom_host && more_memory_could_help(*outcome.record);
  } else if (auto failure = ended_by_slurm(folder, status)) {
    if (result.failure) failure->step = result.failure->step;
    outcome.needs_more = failure->cause == Cause::oom_host || failure->cause == Cause::timeout;
    result.fail_with(*std::move(failure));
  } else if (!outcome.record) {
    outcome.files_missing = true;
    result.fail_with(left_no_record(folder, status));
  }
  return outcome;
}

}  // namespace kiln::build
