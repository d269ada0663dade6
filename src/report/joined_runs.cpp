#include "report/joined_runs.hpp"

namespace kiln::report {
namespace {

governor::MemoryUsage joined_usage(governor::MemoryUsage usage, const governor::MemoryUsage& later,
                                   double offset) {
  const int jobs = usage.jobs + later.jobs;
  for (const auto& [time, size] : later.timeline) usage.add_sample(offset + time, size);
  for (governor::Rerun rerun : later.reruns) {
    rerun.time += offset;
    usage.reruns.push_back(std::move(rerun));
  }
  for (const auto& job : later.heaviest) {
    std::erase_if(usage.heaviest, [&](const governor::JobRecord& one) {
      return one.module == job.module && one.file == job.file;
    });
  }
  for (const auto& job : later.heaviest) usage.add_job(job);
  usage.jobs = jobs;
  usage.peak = std::max(usage.peak, later.peak);
  usage.add_totals(later);
  if (later.ungoverned_peak > usage.ungoverned_peak) {
    usage.ungoverned_peak = later.ungoverned_peak;
    usage.ungoverned_process = later.ungoverned_process;
  }
  return usage;
}

Result<BuildRecord> joined(const BuildRecord& earlier, BuildRecord later) {
  bool continues = false;
  bool adds = false;
  bool uses_earlier = false;
  for (auto& result : later.results) {
    for (auto& step : result.steps) step.started += earlier.seconds;
    const auto before = std::find_if(earlier.results.begin(), earlier.results.end(),
                                     [&](const ModuleResult& one) { return one.module == result.module; });
    adds = adds || (before == earlier.results.end() && !result.already_installed);
    if (before == earlier.results.end()) continue;
    uses_earlier = uses_earlier || (before->status == RunStatus::success && result.already_installed);
    continues = continues || (!before->ok() && !result.already_installed);
    if (result.already_installed) {
      result = *before;
      continue;
    }
    if (!before->steps.empty()) result.resumed = before->resumed;
    result.seconds += before->seconds;
    result.peak_memory = std::max(result.peak_memory, before->peak_memory);
    result.steps.insert(result.steps.begin(), before->steps.begin(), before->steps.end());
  }
  if (!(continues || (adds && uses_earlier)) || later.module_path != earlier.module_path)
    return fail("the run of {} does not resume a build that was unfinished in its prefix", later.started_at);
  later.memory = joined_usage(earlier.memory, later.memory, earlier.seconds);
  later.peak_memory = std::max(later.peak_memory, earlier.peak_memory);
  if (earlier.budget.bytes > later.budget.bytes) later.budget = earlier.budget;
  later.started_at = earlier.started_at;
  later.seconds += earlier.seconds;
  return later;
}

}  // namespace

Result<BuildRecord> join_runs(std::vector<BuildRecord> runs) {
  std::stable_sort(runs.begin(), runs.end(),
                   [](const BuildRecord& a, const BuildRecord& b) { return a.started_at < b.started_at; });
  BuildRecord whole = runs.at(0);
  for (std::size_t i = 1; i < runs.size(); ++i) {
    if (runs[i].started_at == runs[i - 1].started_at && runs[i].seconds == runs[i - 1].seconds)
      return fail("the run of {} is named twice", runs[i].started_at);
    whole = KILN_TRY(joined(whole, runs[i]));
  }
  return whole;
}

}  // namespace kiln::report
