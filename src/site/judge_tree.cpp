#include "site/judge_tree.hpp"

#include "build/preflight/work.hpp"
#include "build/setup/host.hpp"
#include "probes/cpu.hpp"

namespace kiln::site {

Strings lock_changes_of(const Site& site, const TreePlan& plan) {
  const auto locked = site.lock.find(plan.target);
  return (locked == site.lock.end() ? LockedTree{} : locked->second).differences_to(plan.lock);
}

std::string first_lines(Strings lines) {
  constexpr std::size_t kMost = 20;
  if (const std::size_t count = lines.size(); count > kMost) {
    lines.resize(kMost);
    lines.push_back(fmt::format("and {} more", count - kMost));
  }
  return join(lines, "\n");
}

std::optional<probes::Finding> judge_lock(const Site& site, const TreePlan& plan) {
  const auto refusal = [](const std::string& expected, const std::string& found, const std::string& advice) {
    return probes::because(Cause::version_mismatch, probes::verdict("lock", false, expected, found, advice));
  };
  const std::string file = site.file.lock_file().filename();
  const std::string& target = plan.target;
  if (!site.lock.contains(target))
    return refusal(file + (target.empty() ? "" : " with the target " + target), "none",
                   "kiln sync --lock-only writes it");
  if (const Strings changes = lock_changes_of(site, plan); !changes.empty())
    return refusal("the Inputs of " + file, first_lines(changes),
                   "undo the change, or take it into the lock with kiln sync --lock-only");
  Strings stale;
  for (const auto& entry : plan.outdated) stale.push_back(entry.module);
  if (stale.empty() || site.common.update) return std::nullopt;
  return refusal("installs with the Inputs of " + file, "others in " + first_few(stale, 5),
                 "add --update, which builds them again");
}

std::optional<probes::Finding> judge_cpu(const TreePlan& plan) {
  const build::PlannedBuild& build = plan.build;
  const std::string here = build.facts_for_inputs ? build.facts_for_inputs->cpu.microarchitecture : "";
  const bool builds =
      build::about_another_host(build.settings) ||
      std::any_of(build.plan.begin(), build.plan.end(), [&](const recipes::PlannedModule& planned) {
        return build::work_for(planned, build.store, build.options) != build::Work::nothing;
      });
  const Strings flags = probes::flags_of_cpu(here);
  const Strings needed = probes::flags_of_cpu(plan.cpu);
  if (!builds || build.slurm ||
      std::all_of(needed.begin(), needed.end(), [&](const std::string& flag) { return has(flags, flag); }))
    return std::nullopt;
  return probes::because(
      Cause::illegal_instruction,
      probes::verdict(
          "cpu of " + plan.target, false, "one that runs code for " + plan.cpu, here,
          "sync it on such a node, or give it a partition and add --slurm; --target chooses others"));
}

std::optional<probes::Finding> judge_lock_in_advance(const Site& site, const TreePlan& plan) {
  if (site.common.locked) return judge_lock(site, plan);
  if (site.common.update || !site.lock.contains(plan.target) || lock_changes_of(site, plan).empty())
    return std::nullopt;
  probes::Finding finding = judge_lock(site, plan).value();
  finding.status = probes::Status::warning;
  return finding;
}

}  // namespace kiln::site
