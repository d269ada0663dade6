
#include "preflight/changes.hpp"
#include "preflight/preflight.hpp"
#include "preflight/work.hpp"
#include "store/journal.hpp"

namespace kiln {

std::string Preflight::rebuild_command(const PlanStep& step) const {
  return "kiln build --rebuild " +
         (step.requested && step.recipe ? shell_quote(step.recipe->file) : step.module);
}

void Preflight::judge_changes(const PlanStep& step, const InstallRecord& record, const Facts& facts,
                              InstalledInputs& installed) {
  const Recipe& recipe = *step.recipe;
  const auto warn = [&](const std::string& name, const std::string& found, const std::string& advice) {
    add({name, Status::warning, "the one that it was built from", found, advice}, step.module);
  };
  if (record.inputs.empty()) {
    if (recipe_has_changed(recipe, record))
      warn("recipe of " + step.module, "one that has changed since", rebuild_command(step));
    return;
  }
  const auto changes = changes_since_install(step, record, store_, options_,
                                             options_.targets_on(facts).with(step.own), installed);
  if (!changes)
    return warn("recipe of " + step.module, "no way to tell: " + changes.error().message,
                rebuild_command(step));
  std::vector<InputChange> own;
  for (const auto& change : *changes) {
    const InputKind kind = change.input.kind;
    const bool is_to_come =
        kind == InputKind::dependency && steps_.contains(change.input.name) &&
        (!steps_.at(change.input.name)->installed || steps_.at(change.input.name)->redo != Redo::nothing);
    if (is_to_come && !change.before.empty()) continue;
    // These are the same for many modules, and are said once for all.
    if (kind == InputKind::key || kind == InputKind::file) {
      own.push_back(change);
    } else {
      add({"inputs", Status::warning, "those that the install was built from",
           "a change of " + change.describe(), "kiln build --rebuild, or another --prefix"},
          step.module);
    }
  }
  const auto all = [&](const auto& holds) { return std::all_of(own.begin(), own.end(), holds); };
  if (own.empty()) return;
  const bool only_files = all([](const InputChange& one) { return one.input.kind == InputKind::file; });
  const bool only_module = all([](const InputChange& one) { return one.input.stage >= Stage::environment; });
  warn("recipe of " + step.module,
       fmt::format("{} changed since: {}", only_files ? "sources or patches that have" : "one that has",
                   describe(own)),
       rebuild_command(step) + (only_module ? "  # --module-only is enough" : ""));
}

void Preflight::judge_installs(const Facts& facts, const std::set<std::string>& current) {
  InstalledInputs installed(store_, plan_);
  for (const auto& [module, step] : steps_) {
    if (current.contains(module)) continue;
    const std::string rebuild = rebuild_command(*step);
    const bool builds = work_for(*step, store_, options_) == Work::build;
    const fs::path tree = store_.tree(module);
    if (const std::string fault = builds ? unreadable_folder(tree) : ""; !fault.empty() && !options_.rebuild)
      add(because(Cause::permission, {"existing tree", Status::failed, "one that can be read", fault,
                                      "ask its owner to open it"}),
          module);
    // In a hierarchy EasyBuild installs with no transaction, and clears what its failed build has left.
    const bool is_easybuilds_own =
        builds && store_.hierarchical && !reasons_for_handover(*step, store_).empty();
    // In this order, because another kiln may finish it or give it up at any moment.
    if (builds && !list_dir(tree).empty() && !is_being_installed(store_, module) &&
        !store_.has_tree(module) && !list_dir(tree).empty() && !is_easybuilds_own &&
        !(step->requested && options_.rebuild)) {
      add(because(Cause::permission,
                  {"existing tree", Status::failed, "nothing in " + tree.string(),
                   "files that kiln did not install",
                   rebuild + "  # replaces them; --module-only takes them over as they are"}),
          module);
    }
    if ((builds && !options_.only_asking) || !step->recipe || step->foreign || options_.module_only ||
        !store_.has_tree(module))
      continue;
    const auto record = load_record(tree);
    if (!record) {
      add({"install record", Status::failed, "one that this kiln can read", record.error().message, rebuild},
          module);
      continue;
    }
    if (const std::string place = moved_from(*record, tree); !place.empty())
      add({"place of " + module, Status::failed, tree.string(), "a module that leads to " + place, rebuild},
          module);
    // A site may well have edited a module that EasyBuild wrote.
    if (const auto whole = record->foreign_module.empty() ? store_.check_module_text(*record) : Result<>();
        !whole)
      add({"module of " + module, Status::failed, "one that loads", whole.error().message,
           "kiln build --module-only " + module},
          module);
    if (step->redo == Redo::nothing) judge_changes(*step, *record, facts, installed);
    for (const auto& used : record->spec.dependencies) {
      const std::string name = fs::path(used).parent_path();
      const auto planned =
          std::find_if(step->dependencies.begin(), step->dependencies.end(),
                       [&](const std::string& other) { return other.starts_with(name + "/"); });
      // Other changes of a dependency come with a changed recipe, which is a warning.
      if (planned != step->dependencies.end() && *planned != used && has(options_.used_modules, *planned))
        add({"dependencies of " + module, Status::failed, *planned, used,
             rebuild + " --use " + *planned + "  # or use another --prefix"},
            module);
    }
    if (const std::string& named = facts.software.python.path;
        !builds && options_.python_named && !record->python.empty() && record->python != named) {
      add({"python of " + module, Status::failed, named, record->python,
           rebuild + "  # and what depends on it; or use another --prefix"},
          module);
    }
  }
}

}  // namespace kiln
