
#include "build/preflight/changes.hpp"
#include "build/preflight/preflight.hpp"
#include "build/preflight/work.hpp"
#include "build/step/closed_folders.hpp"
#include "store/journal.hpp"
#include "store/verify/audience.hpp"

namespace kiln::build {
namespace {

std::string rebuild_in_site(const fs::path& site_file, const std::string& module) {
  return fmt::format("kiln sync {} --rebuild --only {}", shell_quote(site_file), module);
}

// Whether a recipe has lost or gained the key `group` since its install.
std::optional<probes::Finding> judge_group(const recipes::PlannedModule& planned, const fs::path& tree,
                                           Work work, const std::string& rebuild) {
  const std::string& group = planned.recipe->group;
  const std::string name = "group of " + planned.module;
  if (const std::string old = work == Work::build && group.empty() ? store::group_of(tree) : ""; !old.empty())
    return probes::Finding{name, probes::Status::warning,
                           printable(old) + ", which alone can read the install",
                           "a recipe with no group, so the new install will be open to all",
                           "put `group` back, unless you mean that"};
  if (work == Work::nothing && !group.empty() && !closed_for(tree))
    return probes::Finding{
        name, probes::Status::warning, "an install that only " + printable(group) + " can read",
        "one that is still open to all", rebuild + "  # --module-only is enough to close it"};
  return std::nullopt;
}

}  // namespace

std::string Preflight::rebuild_command(const recipes::PlannedModule& planned) const {
  if (!options_.site_file.empty()) return rebuild_in_site(options_.site_file, planned.module);
  return "kiln build --rebuild " +
         (planned.requested && planned.recipe ? shell_quote(planned.recipe->file) : planned.module);
}

void Preflight::judge_changes(const recipes::PlannedModule& planned, const store::InstallRecord& record,
                              const probes::Facts& facts, store::InstalledInputs& installed) {
  const recipes::Recipe& recipe = *planned.recipe;
  // `kiln build` would not have the site file's settings, such as its policy.
  const auto or_sync = [&](const std::string& advice) {
    return options_.site_file.empty() ? advice
                                      : fmt::format("kiln sync {} --update", shell_quote(options_.site_file));
  };
  const auto warn = [&](const std::string& name, const std::string& found, const std::string& advice) {
    add({name, probes::Status::warning, "the one that it was built from", found, or_sync(advice)},
        planned.module);
  };
  if (record.inputs.empty()) {
    if (recipe_has_changed(recipe, record))
      warn("recipe of " + planned.module, "one that has changed since", rebuild_command(planned));
    return;
  }
  const auto changes = changes_since_install(planned, record, store_, options_,
                                             options_.choices_on(facts).with(planned.own), installed);
  if (!changes)
    return warn("recipe of " + planned.module, "no way to tell: " + changes.error().message,
                rebuild_command(planned));
  std::vector<recipes::InputChange> own;
  for (const auto& change : *changes) {
    const recipes::InputKind kind = change.input.kind;
    const bool is_to_come = kind == recipes::InputKind::dependency && modules_.contains(change.input.name) &&
                            (!modules_.at(change.input.name)->installed ||
                             modules_.at(change.input.name)->redo != recipes::Redo::nothing);
    if (is_to_come && !change.before.empty()) continue;
    // These are the same for many modules, and are said once for all.
    if (kind == recipes::InputKind::key || kind == recipes::InputKind::file) {
      own.push_back(change);
    } else {
      add({"inputs", probes::Status::warning, "those that the install was built from",
           "a change of " + change.describe(), or_sync("kiln build --rebuild, or another --prefix")},
          planned.module);
    }
  }
  const auto all = [&](const auto& holds) { return std::all_of(own.begin(), own.end(), holds); };
  if (own.empty()) return;
  const bool only_files =
      all([](const recipes::InputChange& one) { return one.input.kind == recipes::InputKind::file; });
  const bool only_module =
      all([](const recipes::InputChange& one) { return one.input.stage >= recipes::Stage::environment; });
  warn("recipe of " + planned.module,
       fmt::format("{} changed since: {}", only_files ? "sources or patches that have" : "one that has",
                   recipes::describe(own)),
       rebuild_command(planned) + (only_module ? "  # --module-only is enough" : ""));
}

void Preflight::judge_installs(const probes::Facts& facts, const std::set<std::string>& current) {
  store::InstalledInputs installed(store_, plan_);
  for (const auto& [module, step] : modules_) {
    if (current.contains(module)) continue;
    const std::string rebuild = rebuild_command(*step);
    const bool builds = work_for(*step, store_, options_) == Work::build;
    const fs::path tree = store_.tree(module);
    if (const std::string fault = builds ? unreadable_folder(tree) : ""; !fault.empty() && !options_.rebuild)
      add(probes::because(Cause::permission, {"existing tree", probes::Status::failed, "one that can be read",
                                              fault, "ask its owner to open it"}),
          module);
    if (step->recipe && !step->foreign && store_.has_tree(module)) {
      if (const auto finding = judge_group(*step, tree, work_for(*step, store_, options_), rebuild))
        add(*finding, module);
    }
    // In a hierarchy EasyBuild installs with no transaction, and clears what its failed build has left.
    const bool is_easybuilds_own =
        builds && store_.hierarchical && !reasons_for_handover(*step, store_).empty();
    // In this order, because another kiln may finish it or give it up at any moment.
    if (builds && !list_dir(tree).empty() && !store::is_being_installed(store_, module) &&
        !store_.has_tree(module) && !list_dir(tree).empty() && !is_easybuilds_own &&
        !(step->requested && options_.rebuild)) {
      add(probes::because(Cause::permission,
                          {"existing tree", probes::Status::failed, "nothing in " + tree.string(),
                           "files that kiln did not install",
                           rebuild + "  # replaces them; --module-only takes them over as they are"}),
          module);
    }
    if (const auto old = work_for(*step, store_, options_) == Work::nothing || options_.only_asking ||
                                 !options_.site_file.empty()
                             ? fail("nothing to lose")
                             : store::load_record(tree);
        old && is_file(old->site_file))
      add({"settings of " + module, probes::Status::warning,
           "those of " + old->site_file + ", which it was built with",
           "a build without that file's rules and options", rebuild_in_site(old->site_file, module)},
          module);
    if ((builds && !options_.only_asking) || !step->recipe || step->foreign || options_.module_only ||
        !store_.has_tree(module))
      continue;
    const auto record = store::load_record(tree);
    if (!record) {
      add({"install record", probes::Status::failed, "one that this kiln can read", record.error().message,
           rebuild},
          module);
      continue;
    }
    if (const std::string place = store::moved_from(*record, tree); !place.empty())
      add({"place of " + module, probes::Status::failed, tree.string(), "a module that leads to " + place,
           rebuild},
          module);
    // A site may well have edited a module that EasyBuild wrote.
    if (const auto whole = record->foreign_module.empty() ? store_.check_module_text(*record) : Result<>();
        !whole)
      add({"module of " + module, probes::Status::failed, "one that loads", whole.error().message,
           "kiln build --module-only " + module},
          module);
    if (step->redo == recipes::Redo::nothing) judge_changes(*step, *record, facts, installed);
    for (const auto& used : record->spec.dependencies) {
      const std::string name = fs::path(used).parent_path();
      const auto wanted =
          std::find_if(step->dependencies.begin(), step->dependencies.end(),
                       [&](const std::string& other) { return other.starts_with(name + "/"); });
      // Other changes of a dependency come with a changed recipe, which is a warning.
      if (wanted != step->dependencies.end() && *wanted != used && has(options_.used_modules, *wanted))
        add({"dependencies of " + module, probes::Status::failed, *wanted, used,
             rebuild + " --use " + *wanted + "  # or use another --prefix"},
            module);
    }
    if (const std::string& named = facts.software.python.path;
        !builds && options_.python_named && !record->python.empty() && record->python != named) {
      add({"python of " + module, probes::Status::failed, named, record->python,
           rebuild + "  # and what depends on it; or use another --prefix"},
          module);
    }
  }
}

}  // namespace kiln::build
