#include "site/prune.hpp"

#include "preflight/work.hpp"
#include "store/remove.hpp"

namespace kiln {
namespace {

// An outdated install that stays keeps what it was built with, and so does another tool's.
Result<Strings> unneeded_among(Strings candidates, const PlannedBuild& build, const Inventory& inventory) {
  Strings wanted;
  for (const auto& step : build.plan) wanted.push_back(step.module);
  for (const auto& [module, install] : inventory) {
    if (install.tool != Install::Tool::kiln) wanted.push_back(module);
  }
  const Strings needed = with_dependencies(inventory, wanted, NeededFor::running);
  const std::set<std::string> staying(needed.begin(), needed.end());
  std::erase_if(candidates, [&](const std::string& module) {
    if (staying.contains(module) || !inventory.contains(module)) return true;
    // A link to an install, or a copy of one, is the admin's.
    const auto record = load_record(build.store.tree(module));
    return record && record->module != module;
  });
  return candidates.empty() ? candidates : removable_among(build.store, inventory, candidates);
}

}  // namespace

Result<Strings> plan_prune(const PlannedBuild& build) {
  Inventory inventory = inventory_of(build.store);
  Strings installed;
  for (const auto& entry : inventory) installed.push_back(entry.first);
  for (const auto& step : build.plan) {
    if (step.redo != Redo::nothing || work_for(step, build.store, build.options) == Work::build)
      inventory[step.module] = {.module = step.module, .dependencies = step.dependencies};
  }
  return unneeded_among(installed, build, inventory);
}

Result<Strings> apply_prune(const PlannedBuild& build, const Strings& planned, World& world) {
  const Strings leaving =
      planned.empty() ? planned : KILN_TRY(unneeded_among(planned, build, inventory_of(build.store)));
  if (leaving.empty()) return leaving;
  const Dependents needed =
      KILN_TRY(remove_modules(build.store, leaving, [&](const std::string& line) { world.tell(line); }));
  if (!needed.empty())
    return fail("nothing was pruned: {} has come to need {} meanwhile", needed.begin()->second[0],
                needed.begin()->first);
  refresh_module_cache(build, world);
  return leaving;
}

}  // namespace kiln
