#include "preflight/plan_inputs.hpp"

#include "easyblock/easyblock.hpp"
#include "plan/first_algorithm.hpp"
#include "source/fetch.hpp"
#include "store/installed_inputs.hpp"

namespace kiln {
namespace {

// Fills in the flags, revisions and loose files of `planned` on the way.
Inputs own_inputs_in_plan(const PlanStep& step, const Store& store, const BuildOptions& options,
                          const Targets& targets, const StringMap& locked_files, PlannedInputs& planned) {
  const Fetcher fetcher(*step.recipe, store, options);
  std::optional<Inputs> before;
  const auto content_of = [&](const std::string& part, const Source& source) {
    if (source.checksums.size() == 1) return source.checksums[0];
    const std::string name = part.empty() ? source.filename : part + ": " + source.filename;
    if (!before)
      before = step.installed ? load_inputs(store.usable_tree(step.module)).value_or(Inputs{}) : Inputs{};
    if (locked_files.contains(name))
      before->items.push_back({InputKind::file, part, source.filename, locked_files.at(name)});
    return planned.loose_files[name] = fetcher.contents_since(*before)(part, source);
  };
  Inputs own = own_inputs_of(*step.recipe, targets.with(step.own), content_of);
  for (const Input& input : own.items) {
    if (input.kind == InputKind::flag) planned.flags[input.name] = input.value;
    if (input.kind == InputKind::revision) planned.revisions[input.name] = input.note;
  }
  return own;
}

InputsDigests digests_of_inputs(Inputs inputs) {
  const std::string whole = inputs.digest();
  std::erase_if(inputs.items, [](const Input& input) { return input.kind == InputKind::dependency; });
  return {whole, inputs.digest()};
}

bool has_sound_module(const InstallRecord& record, const Store& store, const std::string& module) {
  return moved_from(record, store.usable_tree(module)).empty() &&
         (!record.foreign_module.empty() || store.check_module_text(record));
}

}  // namespace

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

std::map<std::string, PlannedInputs> planned_inputs(const Plan& plan, const Store& store,
                                                    const BuildOptions& options, const Targets& targets,
                                                    const std::map<std::string, StringMap>& loose_files) {
  const auto to_be = std::make_shared<InstalledInputs>(store, plan);
  std::map<std::string, PlannedInputs> by_module;
  for (const PlanStep& step : plan) {
    PlannedInputs& planned = by_module[step.module];
    const Strings below = step.all_dependencies();
    const auto record = step.installed ? load_record(store.usable_tree(step.module)) : fail("absent");
    const std::string recorded = record ? record->inputs : "";
    planned.digest = planned.digests.whole = recorded;
    planned.first_digests = [digests = planned.digests] { return digests; };
    if (step.recipe && !step.foreign) {
      const auto locked = loose_files.find(step.module);
      const Inputs own = own_inputs_in_plan(
          step, store, options, targets, locked == loose_files.end() ? StringMap{} : locked->second, planned);
      const Inputs inputs = to_be->complete(own, *step.recipe, below);
      planned.digests = digests_of_inputs(inputs);
      planned.first_digests = [to_be, own, below, recipe = step.recipe] {
        return digests_of_inputs(to_be->complete(own, *recipe, below, {.algorithm = kFirstAlgorithm}));
      };
      if (recorded.empty() || record->inputs_algorithm != kFirstAlgorithm ||
          planned.first_digests().whole != recorded)
        planned.digest = planned.digests.whole;
      // An install without Inputs stays as it is, so that is what others are built on.
      if (!step.installed || !recorded.empty()) to_be->expect(step.module, inputs, step.dependencies);
    }
    const auto is_current = [&](const std::string& module) { return by_module.at(module).is_current; };
    planned.is_current = planned.digest == recorded && std::all_of(below.begin(), below.end(), is_current) &&
                         (step.foreign || (record && has_sound_module(*record, store, step.module)));
  }
  return by_module;
}

}  // namespace kiln
