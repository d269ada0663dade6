#include "site/prune.hpp"

#include "build/preflight/work.hpp"
#include "store/remove.hpp"

namespace kiln::site {
namespace {

// An outdated install that stays keeps what it was built with, and so does another tool's.
Result<Strings> unneeded_among(Strings candidates, const build::PlannedBuild& build,
                               const store::Inventory& inventory) {
  Strings wanted;
  for (const auto& planned : build.plan) wanted.push_back(planned.module);
  for (const auto& [module, install] : inventory) {
    if (install.tool != store::Install::Tool::kiln) wanted.push_back(module);
  }
  const Strings needed = store::with_dependencies(inventory, wanted, store::NeededFor::running);
  const std::set<std::string> staying(needed.begin(), needed.end());
  std::erase_if(candidates, [&](const std::string& module) {
    if (staying.contains(module) || !inventory.contains(module)) return true;
    // A link to an install, or a copy of one, is the admin's.
    const auto record = store::load_record(build.store.tree(module));
    return record && record->module != module;
  });
  return candidates.empty() ? candidates : store::removable_among(build.store, inventory, candidates);
}

}  // namespace

Result<Strings> plan_prune(const build::PlannedBuild& build) {
  store::Inventory inventory = store::inventory_with_contents(build.store);
  Strings installed;
  for (const auto& entry : inventory) installed.push_back(entry.first);
  for (const auto& planned : build.plan) {
    if (planned.redo != recipes::Redo::nothing ||
        build::work_for(planned, build.store, build.options) == build::Work::build)
      inventory[planned.module] = {.module = planned.module,
                                   .dependencies = planned.dependencies,
                                   .loaded_by_footer = store::modules_loaded_in(
                                       store::footer_in(build.store.syntax, planned.recipe->modulefile))};
  }
  return unneeded_among(installed, build, inventory);
}

Result<Strings> apply_prune(const build::PlannedBuild& build, const Strings& planned, build::World& world) {
  const Strings leaving =
      planned.empty() ? planned
                      : KILN_TRY(unneeded_among(planned, build, store::inventory_with_contents(build.store)));
  if (leaving.empty()) return leaving;
  const store::Dependents needed = KILN_TRY(
      store::remove_modules(build.store, leaving, [&](const std::string& line) { world.tell(line); }));
  if (!needed.empty())
    return fail("nothing was pruned: {} has come to need {} meanwhile", needed.begin()->second[0],
                needed.begin()->first);
  build::refresh_module_cache(build, world);
  return leaving;
}

}  // namespace kiln::site
