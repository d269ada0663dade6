#include "slurm/slurm_build.hpp"

#include <set>

#include "base/interrupt.hpp"
#include "build/build_plan.hpp"
#include "build/module_build.hpp"
#include "preflight/preflight.hpp"

namespace kiln {

Findings without_hardware(Findings findings) {
  std::erase_if(findings, [](const Finding& finding) {
    return finding.subject == Subject::hardware || finding.subject == Subject::memory_budget;
  });
  return findings;
}

Result<BuildRecord> build_through_slurm(const Session& session, const Plan& plan, const Findings& preflight,
                                        const SlurmClient& slurm, const SlurmOptions& options) {
  BuildRecord record = start_plan(session, plan, preflight);
  const auto is_done = [](const ModuleResult& result) { return result.already_installed; };
  if (record.refused || std::all_of(record.results.begin(), record.results.end(), is_done)) {
    finish_record(session, record);
    return record;
  }
  const auto limits = slurm.limits(options.request.partition);
  if (!limits) return fail("--slurm: {}", limits.error().message);

  for (std::size_t i = 0; i < plan.size() && !interrupted(); ++i) {
    ModuleResult& result = record.results[i];
    if (!result.already_installed && !result.failure)
      (void)ModuleBuild(session, plan[i], result).fetch();  // a failure is in the result
  }
  JobGraph(session, plan, options, slurm, *limits, record).run();
  record.seconds = seconds_since(session.start);
  note_versions(session.store, record);
  record.conclude();
  return record;
}

Result<Plan> plan_of_one(Plan plan, const std::string& module) {
  std::set<std::string> needed{module};
  for (auto step = plan.rbegin(); step != plan.rend(); ++step) {
    if (!needed.contains(step->module)) continue;
    for (const auto& dependency : step->all_dependencies()) needed.insert(dependency);
    if (step->module == module) continue;
    if (!step->installed) return fail("{} needs {}, which is not installed", module, step->module);
    step->requested = false;
    step->redo = Redo::nothing;
  }
  std::erase_if(plan, [&](const PlanStep& step) { return !needed.contains(step.module); });
  if (plan.empty()) return fail("{} is not in the plan; `kiln plan` lists its modules", module);
  return plan;
}

}  // namespace kiln
