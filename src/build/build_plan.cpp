#include "build/build_plan.hpp"

#include "base/installation.hpp"
#include "base/interrupt.hpp"
#include "build/module_build.hpp"
#include "build/preflight.hpp"

namespace kiln {
namespace {

void refuse(BuildRecord& record) {
  record.refused = true;
  for (auto& result : record.results) {
    if (result.already_installed) continue;
    result.reason = "preflight refused the plan";
    for (const auto& finding : record.findings) {
      const bool concerns_it = finding.needed_by.empty() || has(finding.needed_by, result.module);
      if (finding.status != Status::failed || !concerns_it || result.failure) continue;
      result.fail_with({.cause = cause_of(finding),
                        .step = "preflight",
                        .summary = finding.summary(),
                        .advice = finding.advice});
    }
  }
}

class PlanRun {
 public:
  PlanRun(const Session& session, const Plan& plan, std::vector<ModuleResult>& results)
      : plan_(plan), results_(results), builds_(plan.size()) {
    for (std::size_t i = 0; i < plan.size(); ++i) {
      positions_[plan[i].module] = i;
      if (!results[i].already_installed)
        builds_[i] = std::make_unique<ModuleBuild>(session, plan[i], results[i]);
    }
  }

  void run() {
    for (auto& build : builds_) {
      if (build && !interrupted() && !build->fetch()) build.reset();
    }
    for (std::size_t i = 0; i < plan_.size(); ++i) {
      if (builds_[i] && may_start(i)) builds_[i]->run();
      builds_[i].reset();
    }
  }

 private:
  // Its dependencies have finished. If it may not start, its result says why.
  bool may_start(std::size_t index) {
    ModuleResult& result = results_[index];
    for (const auto& module : plan_[index].all_dependencies()) {
      if (const ModuleResult& needed = results_[positions_.at(module)]; !needed.ok()) {
        result.cause = "missing-dependency";
        result.reason =
            fmt::format("needs {}, which {}", module, needed.failure ? "failed" : "was not built");
        return false;
      }
    }
    if (interrupted()) result.reason = "interrupted";
    return !interrupted();
  }

  const Plan& plan_;
  std::vector<ModuleResult>& results_;
  std::vector<std::unique_ptr<ModuleBuild>> builds_;
  std::map<std::string, std::size_t> positions_;
};

}  // namespace

BuildRecord start_record(const Session& session, const std::string& command) {
  return {.command = command,
          .kiln_version = kiln_version(),
          .started_at = timestamp_now(),
          .host = HostSummary::of(session.facts),
          .module_path = session.store.module_path(),
          .jobs = session.options.jobs,
          .budget = session.governor.budget()};
}

BuildRecord build_plan(const Session& session, const Plan& plan, const Findings& preflight) {
  BuildRecord record = start_record(session, "build");
  std::copy_if(preflight.begin(), preflight.end(), std::back_inserter(record.findings),
               [](const Finding& finding) { return finding.status != Status::passed; });
  for (const auto& step : plan) {
    ModuleResult& result = record.results.emplace_back(
        ModuleResult{.module = step.module, .recipe = step.recipe ? step.recipe->file : ""});
    result.already_installed = work_for(step, session.store, session.options) == Work::nothing;
    if (result.already_installed) result.reason = "already installed";
  }
  if (count_status(preflight, Status::failed) > 0) {
    refuse(record);
  } else {
    PlanRun(session, plan, record.results).run();
  }
  record.seconds = seconds_since(session.start);
  record.conclude();
  return record;
}

}  // namespace kiln
