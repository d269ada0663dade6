#include <list>

#include "base/pattern.hpp"
#include "plan/conflicts.hpp"
#include "preflight/easybuild_policy.hpp"
#include "preflight/preflight.hpp"
#include "preflight/work.hpp"
#include "recipe/document.hpp"
#include "recipe/parts.hpp"
#include "recipe/policy.hpp"
#include "step/environment.hpp"
#include "store/hierarchy.hpp"

namespace kiln {
namespace {

Finding judge_support(const std::string& what, const Recipe& recipe, const BuildOptions& options) {
  const std::string name = "support for " + what;
  if (!is_easyconfig(recipe.file))
    return verdict(name, false, "an .eb file to hand to EasyBuild", "a YAML recipe",
                   "build it from its .eb file with --eb, or into a flat module tree");
  const bool handed = !options.easybuild.empty();
  return verdict(name, handed, "in kiln, or through --eb", handed ? "through EasyBuild" : "only in EasyBuild",
                 "add --eb eb, and kiln hands such recipes to EasyBuild");
}

// Those that only kiln acts on do not count.
const RuleEdit* first_site_edit(const Recipe& recipe) {
  static const Strings own =
      split("requires osdependencies largest_job job_peaks maxparallel parallel cuda_compute_capabilities");
  std::vector<const Recipe*> all{&recipe};
  append(all, parts_of(recipe).with_foreign());
  for (const Recipe* one : all) {
    for (const RuleEdit& edit : one->edits) {
      if (edit.by_site && !has(own, edit.key)) return &edit;
    }
  }
  return nullptr;
}

Finding judge_refusal(const Problem& refusal) {
  return because(Cause::permission, verdict("site policy", false, "software that the site's rules allow",
                                            refusal.describe(), "leave it out, or change that rule"));
}

Strings untried_easyblocks_of(const Recipe& recipe) {
  std::vector<const Recipe*> all = parts_of(recipe).in_order();
  all.push_back(&recipe);
  Strings names;
  for (const Recipe* one : all) {
    if (one->kind->is_untried) add_once(names, one->kind->name);
  }
  return names;
}

Finding judge_eula(const std::string& eula, const Strings& accepted) {
  const bool ok = std::any_of(accepted.begin(), accepted.end(), [&](const std::string& name) {
    return name == eula || Pattern("^(?:" + name + ")").found_in(eula);
  });
  return verdict("eula", ok, "consent to the licence of " + eula, ok ? "given" : "none",
                 "read it, then add --accept-eula-for " + shell_quote(eula));
}

}  // namespace

void Preflight::judge_conflicts() {
  // An install loads what it was built with, whatever its recipe says by now.
  const auto loads_of = [&](const std::string& module) {
    const auto planned = steps_.find(module);
    return planned != steps_.end() && (!planned->second->installed || planned->second->redo == Redo::build)
               ? planned->second->dependencies
               : store_.loads_of(module);
  };
  for (const auto& conflict : conflicts_in(to_build_, loads_of)) {
    // EasyBuild takes a recipe's several versions of a build dependency in turn.
    if (conflict.only_to_build && !reasons_for_handover(*steps_.at(conflict.module), store_).empty())
      continue;
    add({"versions of " + conflict.name, conflict.only_to_build ? Status::warning : Status::failed,
         conflict.only_to_build ? "one while it builds" : "one, since a shell can load only one",
         join(conflict.versions, " and "),
         fmt::format("make the recipes agree, or choose one with --use {}/VERSION", conflict.name)},
        conflict.module);
  }
  const auto gets_other_dependencies = [&](const PlanStep* step) {
    return store_.has_tree(step->module) && store_.loads_of(step->module) != step->dependencies;
  };
  if (std::none_of(to_build_.begin(), to_build_.end(), gets_other_dependencies)) return;
  std::list<PlanStep> others;
  std::vector<const PlanStep*> all = to_build_;
  for (const auto& module : store_.installed_modules()) {
    if (!steps_.contains(module))
      all.push_back(
          &others.emplace_back(PlanStep{.module = module, .dependencies = store_.loads_of(module)}));
  }
  for (const auto& conflict : conflicts_in(all, loads_of)) {
    if (!steps_.contains(conflict.module))
      add({"versions of " + conflict.name, Status::warning, "one in the installed " + conflict.module,
           join(conflict.versions, " and "),
           "kiln build --rebuild " + conflict.module + "  # once its recipe agrees"},
          "");
  }
}

void Preflight::judge_module_tool(const std::string& module) {
  const fs::path& command = store_.tool.command;
  add(verdict("module tool", is_program(command), "Lmod or Environment Modules",
              is_program(command) ? command.string() : "neither",
              "set LMOD_CMD, or put modulecmd on the PATH"),
      module);
}

void Preflight::judge_handover(const PlanStep& step, const Strings& reasons) {
  const Recipe& recipe = *step.recipe;
  for (const auto& what : reasons) add(judge_support(what, recipe, options_), step.module);
  if (options_.sandbox)
    add(because(Cause::permission, verdict("sandbox", false, "recipes that kiln builds by itself",
                                           "one for EasyBuild, which writes all over the store",
                                           "build it without --sandbox (sync: --no-sandbox)")),
        step.module);
  if (options_.easybuild.empty()) return;
  judge_module_tool(step.module);
  if (const RuleEdit* edit = first_site_edit(recipe))
    add(verdict("site rules", false, "recipes that kiln builds by itself",
                fmt::format("one for EasyBuild, which would not follow {}",
                            Problem(edit->value.where, edit->action + " " + edit->key).describe()),
                "leave it out with the rule's `when`, and give EasyBuild a hook for it"),
        step.module);
}

void Preflight::judge_own_build(const PlanStep& step) {
  const Recipe& recipe = *step.recipe;
  for (const auto& name : untried_easyblocks_of(recipe))
    add({"easyblock " + name, Status::warning, "one that has built its software before",
         "one that is untried", "test the install well, or add --eb eb"},
        step.module);
  if (recipe.builds_in_tree && options_.sandbox)
    add(because(Cause::permission,
                verdict("sandbox", false, "a build apart from its install", "buildininstalldir",
                        "build it without --sandbox (sync: --no-sandbox)")),
        step.module);
  if (const std::string path = options_.keeps_home ? "" : named_home_path(recipe); !path.empty()) {
    add({"home", Status::warning, "a recipe that needs nothing of its builder's home",
         fmt::format(
             "one that names {}, {}", path,
             options_.sandbox ? "which the sandbox hides" : "so it gets your home with all its settings"),
         "give the full path, or add --keep-env HOME"},
        step.module);
  }
}

void Preflight::judge_any_build(const PlanStep& step) {
  const Recipe& recipe = *step.recipe;
  if (!recipe.group.empty()) {
    const auto group = group_named(recipe.group);
    add(because(Cause::permission,
                verdict("group", group.has_value(), "to be in " + recipe.group,
                        group ? "you are" : group.error().message, "have an admin add you to it")),
        step.module);
  }
  if (!recipe.eula.empty())
    add(because(Cause::permission, judge_eula(recipe.eula, options_.accepted_eulas)), step.module);
  if (!recipe.deprecated.empty())
    add({"deprecated", Status::warning, "a recipe that is still in use",
         fmt::format("{}, which says: {}", step.module, printable(recipe.deprecated)), "take a newer one"},
        step.module);
  for (const auto& module : step.all_dependencies()) {
    const PlanStep& needed = *steps_.at(module);
    if (needed.foreign || (needed.recipe && !footer_in(store_.syntax, needed.recipe->modulefile).empty()))
      judge_module_tool(step.module);
    if (!needed.recipe && !needed.installed)
      add(verdict("external module " + module, false, "on the MODULEPATH", "not there",
                  "`module use` its folder"),
          step.module);
  }
}

// Toolchains like foss and gompi share a level, where a name lacks the toolchain.
void Preflight::judge_places() {
  StringMap taken;
  for (const auto& step : plan_) {
    if (step.place.level.empty() || work_for(step, store_, options_) == Work::nothing) continue;
    const std::string place = step.place.level + "/" + step.place.name;
    std::string other = taken.emplace(place, step.module).first->second;
    for (const auto& file : {place, place + ".lua", hidden_name(place), hidden_name(place) + ".lua"}) {
      if (is_file(store_.module_path() / file) &&
          !leads_to(store_.module_path() / file, store_.tree(step.module)))
        other = "the module of another install";
    }
    if (other != step.module)
      add(verdict("place in the hierarchy", false, "that " + place + " is free", other,
                  "remove one of the two, or give one a versionsuffix"),
          step.module);
  }
}

void Preflight::judge_recipes() {
  judge_conflicts();
  judge_places();
  std::size_t own_easyconfigs = 0;
  for (const PlanStep* step : to_build_) {
    // Whether kiln, EasyBuild or the cache would install it.
    const Problems refusals = refusals_in(*step->recipe);
    for (const Problem& refusal : refusals) add(judge_refusal(refusal), step->module);
    if (!refusals.empty()) continue;
    const Strings reasons = reasons_for_handover(*step, store_);
    if (!step->cached) reasons.empty() ? judge_own_build(*step) : judge_handover(*step, reasons);
    judge_any_build(*step);
    if (reasons.empty() && is_easyconfig(step->recipe->file)) ++own_easyconfigs;
  }
  if (own_easyconfigs == 0 || options_.easybuild.empty()) return;
  Environment theirs = options_.for_easybuild;
  theirs["HOME"] = value_of(options_.for_git, "HOME");
  if (const Strings policy = easybuild_policy(options_.easybuild, theirs); !policy.empty())
    add({"EasyBuild's settings", Status::warning, "one policy for the whole plan",
         fmt::format("{}, which the {} that kiln builds by itself will not follow", join(policy, ", "),
                     counted(own_easyconfigs, "recipe")),
         "say the same with --rules, --easyblocks and --hide-deps"},
        "");
}

}  // namespace kiln
