#include "report/record/record.hpp"

#include "base/json.hpp"

namespace kiln::report {

KILN_JSON(Failure, cause, step, summary, advice, evidence, memory, command, log, script, resumable, exit_code,
          host, rank, device)
KILN_JSON(StepRecord, name, status, started, seconds, peak_memory, log)
KILN_JSON(TestRecord, name, tier, status, reason, seconds, log, attempts, cases, failed, flaky, tolerated)
KILN_JSON(JobAttempt, job_id, host, state, cause, memory, minutes, log)
KILN_JSON(ModuleResult, module, status, reason, cause, already_installed, resumed, from_cache, cache_miss,
          target, recipe, seconds, peak_memory, steps, tests, failure, host, job_id, attempts)
KILN_JSON(HostSummary, name, os, architecture, cpu_model, microarchitecture, gpus)
KILN_JSON(TestedPull, repo, number, commit, recipes, tested_from)
KILN_JSON(BuildRecord, command, status, kiln_version, started_at, seconds, host, module_path, jobs, budget,
          peak_memory, refused, findings, results, memory, environment, pull_request, versions)

void ModuleResult::fail_with(Failure failed) {
  status = RunStatus::failed;
  cause = failed.cause;
  reason = failed.summary;
  failure = std::move(failed);
}

HostSummary HostSummary::of(const probes::Facts& facts) {
  HostSummary host{facts.host, facts.os.name, facts.cpu.architecture, facts.cpu.model,
                   facts.cpu.microarchitecture};
  for (const auto& gpu : facts.cuda.devices) host.gpus.push_back(gpu.name);
  return host;
}

std::string HostSummary::line() const {
  std::map<std::string, int> counts;
  for (const auto& gpu : gpus) ++counts[gpu];
  Strings kinds;
  for (const auto& [model, count] : counts) kinds.push_back(fmt::format("{} x {}", count, model));
  return fmt::format("{} - {}, {}, {} ({}), {}", name, os.empty() ? "Linux" : os, architecture, cpu_model,
                     microarchitecture, kinds.empty() ? "no GPU" : join(kinds, ", "));
}

bool BuildRecord::refused_outright() const {
  return refused && std::all_of(results.begin(), results.end(),
                                [](const ModuleResult& result) { return result.attempts.empty(); });
}

bool BuildRecord::had_nothing_to_do() const {
  return !refused && std::all_of(results.begin(), results.end(),
                                 [](const ModuleResult& result) { return result.already_installed; });
}

void BuildRecord::conclude() {
  const bool all_ok =
      std::all_of(results.begin(), results.end(), [](const ModuleResult& result) { return result.ok(); });
  status = all_ok && !refused ? RunStatus::success : RunStatus::failed;
  peak_memory = memory.peak;
  for (auto& result : results) {
    peak_memory = std::max(peak_memory, result.peak_memory);
    append(findings, std::exchange(result.warnings, {}));
  }
}

}  // namespace kiln::report
