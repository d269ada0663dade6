#include "build/preflight/plan_inputs.hpp"

#include "build/source/fetch.hpp"
#include "recipes/easyblock/easyblock.hpp"
#include "recipes/plan/first_algorithm.hpp"
#include "store/installed_inputs.hpp"

namespace kiln::build {
namespace {

// Fills in the flags, revisions and loose files of `foreseen` on the way.
recipes::Inputs own_inputs_in_plan(const recipes::PlannedModule& planned, const store::Store& store,
                                   const BuildOptions& options, const recipes::BuildChoices& choices,
                                   const StringMap& locked_files, PlannedInputs& foreseen) {
  const Fetcher fetcher(*planned.recipe, store, options);
  std::optional<recipes::Inputs> before;
  const auto content_of = [&](const std::string& part, const recipes::Source& source) {
    if (source.checksums.size() == 1) return source.checksums[0];
    const std::string name = part.empty() ? source.filename : part + ": " + source.filename;
    if (!before)
      before = planned.installed
                   ? store::load_inputs(store.usable_tree(planned.module)).value_or(recipes::Inputs{})
                   : recipes::Inputs{};
    if (locked_files.contains(name))
      before->items.push_back({recipes::InputKind::file, part, source.filename, locked_files.at(name)});
    return foreseen.loose_files[name] = fetcher.contents_since(*before)(part, source);
  };
  recipes::Inputs own = recipes::own_inputs_of(*planned.recipe, choices.with(planned.own), content_of);
  for (const recipes::Input& input : own.items) {
    if (input.kind == recipes::InputKind::flag) foreseen.flags[input.name] = input.value;
    if (input.kind == recipes::InputKind::revision) foreseen.revisions[input.name] = input.note;
  }
  return own;
}

InputsDigests digests_of_inputs(recipes::Inputs inputs) {
  const std::string whole = inputs.digest();
  std::erase_if(inputs.items,
                [](const recipes::Input& input) { return input.kind == recipes::InputKind::dependency; });
  return {whole, inputs.digest()};
}

bool has_sound_module(const store::InstallRecord& record, const store::Store& store,
                      const std::string& module) {
  return store::moved_from(record, store.usable_tree(module)).empty() &&
         (!record.foreign_module.empty() || store.check_module_text(record));
}

}  // namespace

void add_python_query(const recipes::Plan& plan, probes::SoftwareQuery& query) {
  for (const auto& planned : plan) {
    if (!planned.recipe || planned.foreign) continue;
    const recipes::Easyblock block = recipes::easyblock_for(*planned.recipe);
    query.python = query.python || block.needs_python;
    for (const auto* list : {&block.python_packages, &planned.recipe->os_dependencies}) {
      for (const auto& dependency : *list) {
        for (const auto& file : dependency.files) {
          if (file.starts_with("python:")) add_once(query.files, file);
        }
      }
    }
  }
}

std::map<std::string, PlannedInputs> planned_inputs(const recipes::Plan& plan, const store::Store& store,
                                                    const BuildOptions& options,
                                                    const recipes::BuildChoices& choices,
                                                    const std::map<std::string, StringMap>& loose_files) {
  const auto to_be = std::make_shared<store::InstalledInputs>(store, plan);
  std::map<std::string, PlannedInputs> by_module;
  for (const recipes::PlannedModule& planned : plan) {
    PlannedInputs& foreseen = by_module[planned.module];
    const Strings below = planned.all_dependencies();
    const auto record =
        planned.installed ? store::load_record(store.usable_tree(planned.module)) : fail("absent");
    const std::string recorded = record ? record->inputs : "";
    foreseen.digest = foreseen.digests.whole = recorded;
    foreseen.first_digests = [digests = foreseen.digests] { return digests; };
    if (planned.recipe && !planned.foreign) {
      const auto locked = loose_files.find(planned.module);
      const recipes::Inputs own =
          own_inputs_in_plan(planned, store, options, choices,
                             locked == loose_files.end() ? StringMap{} : locked->second, foreseen);
      const recipes::Inputs inputs = to_be->complete(own, *planned.recipe, below);
      foreseen.digests = digests_of_inputs(inputs);
      foreseen.first_digests = [to_be, own, below, recipe = planned.recipe] {
        return digests_of_inputs(
            to_be->complete(own, *recipe, below, {.algorithm = recipes::kFirstAlgorithm}));
      };
      if (recorded.empty() || record->inputs_algorithm != recipes::kFirstAlgorithm ||
          foreseen.first_digests().whole != recorded)
        foreseen.digest = foreseen.digests.whole;
      // An install without Inputs stays as it is, so that is what others are built on.
      if (!planned.installed || !recorded.empty())
        to_be->expect(planned.module, inputs, planned.dependencies);
    }
    const auto is_current = [&](const std::string& module) { return by_module.at(module).is_current; };
    foreseen.is_current = foreseen.digest == recorded &&
                          std::all_of(below.begin(), below.end(), is_current) &&
                          (planned.foreign || (record && has_sound_module(*record, store, planned.module)));
  }
  return by_module;
}

}  // namespace kiln::build
