#include "build/slurm/slurm_build.hpp"

#include <set>

#include "base/interrupt.hpp"
#include "build/build_plan.hpp"
#include "build/module_build.hpp"
#include "build/preflight/preflight.hpp"

namespace kiln::build {

probes::Findings without_hardware(probes::Findings findings) {
  std::erase_if(findings, [](const probes::Finding& finding) {
    return finding.subject == probes::Subject::hardware || finding.subject == probes::Subject::memory_budget;
  });
  return findings;
}

Result<report::BuildRecord> build_through_slurm(const Session& session, const recipes::Plan& plan,
                                                const probes::Findings& preflight, const SlurmClient& slurm,
                                                const SlurmOptions& options) {
  report::BuildRecord record = start_plan(session, plan, preflight);
  const auto is_done = [](const report::ModuleResult& result) { return result.already_installed; };
  if (record.refused || std::all_of(record.results.begin(), record.results.end(), is_done)) {
    finish_record(session, record);
    return record;
  }
  const auto limits = slurm.limits(options.request.partition);
  if (!limits) return fail("--slurm: {}", limits.error().message);

  for (std::size_t i = 0; i < plan.size() && !interrupted(); ++i) {
    report::ModuleResult& result = record.results[i];
    if (!result.already_installed && !result.failure)
      (void)ModuleBuild(session, plan[i], result).fetch();  // a failure is in the result
  }
  JobGraph(session, plan, options, slurm, *limits, record).run();
  record.seconds = seconds_since(session.start);
  note_versions(session.store, record);
  record.conclude();
  return record;
}

Result<recipes::Plan> plan_of_one(recipes::Plan plan, const std::string& request) {
  Strings versions;
  for (const auto& planned : plan) {
    if (planned.module.starts_with(request + "/")) versions.push_back(planned.module);
  }
  const std::string& module = versions.size() == 1 ? versions[0] : request;
  std::set<std::string> needed{module};
  for (auto planned = plan.rbegin(); planned != plan.rend(); ++planned) {
    if (!needed.contains(planned->module)) continue;
    for (const auto& dependency : planned->all_dependencies()) needed.insert(dependency);
    if (planned->module == module) continue;
    if (!planned->installed) return fail("{} needs {}, which is not installed", module, planned->module);
    planned->requested = false;
    planned->redo = recipes::Redo::nothing;
  }
  std::erase_if(plan,
                [&](const recipes::PlannedModule& planned) { return !needed.contains(planned.module); });
  if (plan.empty()) return fail("{} is not in the plan; `kiln plan` lists its modules", module);
  return plan;
}

}  // namespace kiln::build
