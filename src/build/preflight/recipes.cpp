#include <list>

#include "base/pattern.hpp"
#include "build/preflight/easybuild_policy.hpp"
#include "build/preflight/preflight.hpp"
#include "build/preflight/work.hpp"
#include "build/step/users_home.hpp"
#include "recipes/plan/conflicts.hpp"
#include "recipes/recipe/document.hpp"
#include "recipes/recipe/parts.hpp"
#include "recipes/recipe/policy.hpp"
#include "store/hierarchy.hpp"

namespace kiln::build {
namespace {

probes::Finding judge_support(const std::string& what, const recipes::Recipe& recipe,
                              const BuildOptions& options) {
  const std::string name = "support for " + what;
  if (!recipes::is_easyconfig(recipe.file))
    return probes::verdict(name, false, "an .eb file to hand to EasyBuild", "a YAML recipe",
                           "build it from its .eb file with --eb, or into a flat module tree");
  const bool handed = !options.easybuild.empty();
  return probes::verdict(name, handed, "in kiln, or through --eb",
                         handed ? "through EasyBuild" : "only in EasyBuild",
                         "add --eb eb, and kiln hands such recipes to EasyBuild");
}

// Those that only kiln acts on do not count.
const recipes::RuleEdit* first_site_edit(const recipes::Recipe& recipe) {
  static const Strings own = split(
      "requires osdependencies largest_job job_peaks maxparallel parallel cuda_compute_capabilities excused");
  for (const recipes::Recipe* one : recipes::with_its_parts(recipe)) {
    for (const recipes::RuleEdit& edit : one->edits) {
      if (edit.by == recipes::RuleEdit::By::policy && !has(own, edit.key)) return &edit;
    }
  }
  return nullptr;
}

// EasyBuild is told only of the filters for the whole plan.
std::string first_replaced_dependency(const recipes::PlannedModule& planned, const BuildOptions& options) {
  const Strings modules = planned.all_dependencies();
  const Strings filtered = split(options.filter_deps, ",=");
  for (const recipes::Dependency& dependency : planned.recipe->dependencies) {
    const auto is_it = [&](const std::string& module) {
      return module.starts_with(dependency.name + "/") &&
             (contains(module, dependency.version) || planned.recipe->written_toolchain);
    };
    if (!dependency.external && !has(filtered, dependency.name) &&
        std::none_of(modules.begin(), modules.end(), is_it))
      return dependency.name;
  }
  return "";
}

probes::Finding judge_refusal(const Problem& refusal) {
  return probes::because(Cause::permission,
                         probes::verdict("site policy", false, "software that the site's rules allow",
                                         refusal.describe(), "leave it out, or change that rule"));
}

Strings untried_easyblocks_of(const recipes::Recipe& recipe) {
  Strings names;
  for (const recipes::Recipe* one : recipes::with_its_parts(recipe)) {
    if (one->kind != nullptr && one->kind->is_untried) add_once(names, one->kind->name);
  }
  return names;
}

probes::Finding judge_eula(const std::string& eula, const Strings& accepted) {
  const bool ok = std::any_of(accepted.begin(), accepted.end(), [&](const std::string& name) {
    return name == eula || Pattern("^(?:" + name + ")").found_in(eula);
  });
  return probes::verdict("eula", ok, "consent to the licence of " + eula, ok ? "given" : "none",
                         "read it, then add --accept-eula-for " + shell_quote(eula));
}

}  // namespace

void Preflight::judge_conflicts() {
  // An install loads what it was built with, whatever its recipe says by now.
  const auto loads_of = [&](const std::string& module) {
    const auto in_plan = modules_.find(module);
    return in_plan != modules_.end() &&
                   (!in_plan->second->installed || in_plan->second->redo == recipes::Redo::build)
               ? in_plan->second->dependencies
               : store_.loads_of(module);
  };
  for (const auto& conflict : recipes::conflicts_in(to_build_, loads_of)) {
    // EasyBuild takes a recipe's several versions of a build dependency in turn.
    if (conflict.only_to_build && !reasons_for_handover(*modules_.at(conflict.module), store_).empty())
      continue;
    add({"versions of " + conflict.name,
         conflict.only_to_build ? probes::Status::warning : probes::Status::failed,
         conflict.only_to_build ? "one while it builds" : "one, since a shell can load only one",
         join(conflict.versions, " and "),
         fmt::format("make the recipes agree, or choose one with --use {}/VERSION", conflict.name)},
        conflict.module);
  }
  const auto gets_other_dependencies = [&](const recipes::PlannedModule* planned) {
    return store_.has_tree(planned->module) && store_.loads_of(planned->module) != planned->dependencies;
  };
  if (std::none_of(to_build_.begin(), to_build_.end(), gets_other_dependencies)) return;
  std::list<recipes::PlannedModule> others;
  std::vector<const recipes::PlannedModule*> all = to_build_;
  for (const auto& module : store_.installed_modules()) {
    if (!modules_.contains(module))
      all.push_back(&others.emplace_back(
          recipes::PlannedModule{.module = module, .dependencies = store_.loads_of(module)}));
  }
  for (const auto& conflict : recipes::conflicts_in(all, loads_of)) {
    if (!modules_.contains(conflict.module))
      add({"versions of " + conflict.name, probes::Status::warning, "one in the installed " + conflict.module,
           join(conflict.versions, " and "),
           "kiln build --rebuild " + conflict.module + "  # once its recipe agrees"},
          "");
  }
}

void Preflight::judge_module_tool(const std::string& module) {
  const fs::path& command = store_.tool.command;
  add(probes::verdict("module tool", is_program(command), "Lmod or Environment Modules",
                      is_program(command) ? command.string() : "neither",
                      "set LMOD_CMD, or put modulecmd on the PATH"),
      module);
}

void Preflight::judge_handover(const recipes::PlannedModule& planned, const Strings& reasons) {
  const recipes::Recipe& recipe = *planned.recipe;
  for (const auto& what : reasons) add(judge_support(what, recipe, options_), planned.module);
  if (options_.easybuild.empty()) return;
  judge_module_tool(planned.module);
  if (const std::string name = first_replaced_dependency(planned, options_); !name.empty())
    add(probes::verdict("dependencies", false, "those of the recipe, which EasyBuild will build with",
                        fmt::format("another {}, or none, through --use or this entry's filter", name),
                        "change it in a copy of the recipe, or filter it for the whole plan"),
        planned.module);
  if (const recipes::RuleEdit* edit = first_site_edit(recipe))
    add(probes::verdict("site rules", false, "recipes that kiln builds by itself",
                        fmt::format("one for EasyBuild, which would not follow {}",
                                    Problem(edit->value.where, edit->action + " " + edit->key).describe()),
                        "leave it out with the rule's `when`, and give EasyBuild a hook for it"),
        planned.module);
}

void Preflight::judge_own_build(const recipes::PlannedModule& planned) {
  const recipes::Recipe& recipe = *planned.recipe;
  for (const auto& name : untried_easyblocks_of(recipe))
    add({"easyblock " + name, probes::Status::warning, "one that has built its software before",
         "one that is untried", "test the install well, or add --eb eb"},
        planned.module);
  if (const std::string path = named_home_path(recipe, options_); !path.empty()) {
    add({"home", probes::Status::warning, "a recipe that needs nothing of its builder's home",
         fmt::format("one that names {}, {}", path,
                     options_.sandbox >= Sandbox::strict
                         ? "which the sandbox hides"
                         : "so that command gets your home with all its settings"),
         "give the full path, or add --keep-env HOME"},
        planned.module);
  }
}

void Preflight::judge_any_build(const recipes::PlannedModule& planned) {
  const recipes::Recipe& recipe = *planned.recipe;
  if (!recipe.group.empty()) {
    const auto group = store::group_named(recipe.group);
    add(probes::because(
            Cause::permission,
            probes::verdict("group", group.has_value(), "to be in " + recipe.group,
                            group ? "you are" : group.error().message, "have an admin add you to it")),
        planned.module);
  }
  for (const recipes::Recipe* one : recipes::with_its_parts(recipe)) {
    if (!one->eula.empty())
      add(probes::because(Cause::permission, judge_eula(one->eula, options_.accepted_eulas)), planned.module);
    for (const Problem& edit : recipes::edits_without_effect(*one))
      add({"site rules", probes::Status::warning, "rules that can take effect", edit.describe(),
           "mend that, or leave this recipe out with the rule's `when`"},
          planned.module);
  }
  if (!recipe.deprecated.empty())
    add({"deprecated", probes::Status::warning, "a recipe that is still in use",
         fmt::format("{}, which says: {}", planned.module, printable(recipe.deprecated)), "take a newer one"},
        planned.module);
  for (const auto& module : planned.all_dependencies()) {
    const recipes::PlannedModule& needed = *modules_.at(module);
    if (needed.foreign ||
        (needed.recipe && !store::footer_in(store_.syntax, needed.recipe->modulefile).empty()))
      judge_module_tool(planned.module);
    if (!needed.recipe && !needed.installed)
      add(probes::verdict("external module " + module, false, "on the MODULEPATH", "not there",
                          "`module use` its folder"),
          planned.module);
  }
}

// Toolchains like foss and gompi share a level, where a name lacks the toolchain.
void Preflight::judge_places() {
  StringMap taken;
  std::set<std::string> open{"Core"};
  bool knows_all = true;
  for (const auto& planned : plan_) {
    open.insert(planned.place.opens);
    knows_all = knows_all && !planned.place.level.empty();
    if (planned.place.level.empty() || work_for(planned, store_, options_) == Work::nothing) continue;
    if (knows_all && !open.contains(planned.place.level))
      add(probes::verdict(
              "place in the hierarchy", false, "a module that opens " + planned.place.level, "none",
              "give the recipe of that compiler `moduleclass: compiler`, or of that MPI `moduleclass: mpi`"),
          planned.module);
    const std::string place = planned.place.level + "/" + planned.place.name;
    std::string other = taken.emplace(place, planned.module).first->second;
    for (const auto& file :
         {place, place + ".lua", store::hidden_name(place), store::hidden_name(place) + ".lua"}) {
      if (is_file(store_.module_path() / file) &&
          !store::leads_to(store_.module_path() / file, store_.tree(planned.module)))
        other = "the module of another install";
    }
    if (other != planned.module)
      add(probes::verdict("place in the hierarchy", false, "that " + place + " is free", other,
                          "remove one of the two, or give one a versionsuffix"),
          planned.module);
  }
}

void Preflight::judge_recipes() {
  judge_conflicts();
  judge_places();
  for (const recipes::PlannedModule& planned : plan_) {
    if (!planned.recipe || has(to_build_, &planned)) continue;
    for (const Problem& refusal : recipes::refusals_in(*planned.recipe)) {
      probes::Finding finding = judge_refusal(refusal);
      if (work_for(planned, store_, options_) == Work::nothing)
        finding = {finding.name, probes::Status::warning, "only installs that the site's rules allow",
                   finding.found, "kiln remove takes it away"};
      add(finding, planned.module);
    }
  }
  std::size_t own_easyconfigs = 0;
  for (const recipes::PlannedModule* planned : to_build_) {
    // Whether kiln, EasyBuild or the cache would install it.
    const Problems refusals = recipes::refusals_in(*planned->recipe);
    for (const Problem& refusal : refusals) add(judge_refusal(refusal), planned->module);
    if (!refusals.empty()) continue;
    const Strings reasons = reasons_for_handover(*planned, store_);
    if (!planned->cached) reasons.empty() ? judge_own_build(*planned) : judge_handover(*planned, reasons);
    judge_any_build(*planned);
    if (reasons.empty() && recipes::is_easyconfig(planned->recipe->file)) ++own_easyconfigs;
  }
  if (own_easyconfigs == 0 || options_.easybuild.empty()) return;
  Environment theirs = options_.for_easybuild;
  theirs["HOME"] = value_of(options_.for_git, "HOME");
  if (const Strings policy = easybuild_policy(options_.easybuild, theirs); !policy.empty())
    add({"EasyBuild's settings", probes::Status::warning, "one policy for the whole plan",
         fmt::format("{}, which the {} that kiln builds by itself will not follow", join(policy, ", "),
                     counted(own_easyconfigs, "recipe")),
         "say the same with --rules, --easyblocks and --hide-deps"},
        "");
}

}  // namespace kiln::build
