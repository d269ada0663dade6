#include "preflight/plan_inputs.hpp"

#include "easyblock/easyblock.hpp"
#include "source/fetch.hpp"
#include "store/installed_inputs.hpp"

namespace kiln {

void add_python_query(const Plan& plan, SoftwareQuery& query) {
  for (const auto& step : plan) {
    if (!step.recipe || step.foreign) continue;
    const Easyblock block = easyblock_for(*step.recipe);
    query.python = query.python || block.needs_python;
    for (const auto* list : {&block.python_packages, &step.recipe->os_dependencies}) {
      for (const auto& dependency : *list) {
        for (const auto& file : dependency.files) {
          if (file.starts_with("python:")) add_once(query.files, file);
        }
      }
    }
  }
}

StringMap planned_inputs(const Plan& plan, const Store& store, const BuildOptions& options,
                         const Targets& targets) {
  InstalledInputs installed(store);
  StringMap digests;
  StringMap for_dependents;
  const auto of = [&](const Strings& modules) {
    StringMap some;
    for (const auto& module : modules) some[module] = for_dependents.at(module);
    return some;
  };
  for (const auto& step : plan) {
    const fs::path tree = store.usable_tree(step.module);
    const std::string recorded = step.installed ? load_record(tree).value_or(InstallRecord{}).inputs : "";
    digests[step.module] = recorded;
    if (step.recipe && !step.foreign) {
      const Fetcher fetcher(*step.recipe, store, options);
      const Inputs before = recorded.empty() ? Inputs{} : load_inputs(tree).value_or(Inputs{});
      const Inputs inputs =
          inputs_of(*step.recipe, targets, fetcher.contents_since(before), of(step.all_dependencies()));
      digests[step.module] = inputs.digest();
      for_dependents[step.module] =
          digest_with_dependencies(inputs.digest_for_dependents(), of(step.dependencies));
    }
    // An install without Inputs stays as it is, so that is what others are built on.
    if (!step.recipe || (step.installed && recorded.empty()))
      for_dependents[step.module] = installed.of({step.module}).at(step.module);
  }
  return digests;
}

}  // namespace kiln
