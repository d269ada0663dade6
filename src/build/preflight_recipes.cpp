#include "base/pattern.hpp"
#include "build/handover.hpp"
#include "build/preflight.hpp"
#include "recipe/dialect.hpp"
#include "recipe/document.hpp"

namespace kiln {
namespace {

Finding judge_support(const std::string& what, const Recipe& recipe, const BuildOptions& options) {
  const std::string name = "support for " + what;
  if (contains(what, "hidden"))
    return verdict(name, false, "modules that are not hidden", "hidden ones",
                   "build it with eb, and name its module as an EXTERNAL_MODULE");
  if (!is_easyconfig(recipe.file))
    return verdict(name, false, "an .eb file to hand to EasyBuild", "a YAML recipe",
                   "build it from its .eb file with --eb, or into a flat module tree");
  const bool handed = !options.easybuild.empty();
  return verdict(name, handed, "in kiln, or through --eb", handed ? "through EasyBuild" : "only in EasyBuild",
                 "add --eb eb, and kiln hands such recipes to EasyBuild");
}

Finding judge_eula(const std::string& eula, const Strings& accepted) {
  const bool ok = std::any_of(accepted.begin(), accepted.end(), [&](const std::string& name) {
    return name == eula || Pattern("^(?:" + name + ")").found_in(eula);
  });
  return verdict("eula", ok, "consent to the licence of " + eula, ok ? "given" : "none",
                 "read it, then add --accept-eula-for " + shell_quote(eula));
}

}  // namespace

void Preflight::judge_recipes() {
  const auto needs_tool = [&](const std::string& module) {
    const fs::path& command = store_.tool.command;
    add(verdict("module tool", is_program(command), "Lmod or Environment Modules",
                is_program(command) ? command.string() : "neither",
                "set LMOD_CMD, or put modulecmd on the PATH"),
        module);
  };
  for (const PlanStep* step : to_build_) {
    const Recipe& recipe = *step->recipe;
    Strings reasons = reasons_for_handover(recipe, store_);
    if (recipe.flag("hidden") || !recipe.keys["hiddendependencies"].items.empty())
      reasons = {"hidden modules"};
    for (const auto& what : reasons) add(judge_support(what, recipe, options_), step->module);
    if (!reasons.empty() && !options_.easybuild.empty()) needs_tool(step->module);
    if (const std::string eula = eula_of(recipe); !eula.empty())
      add(judge_eula(eula, options_.accepted_eulas), step->module);
    for (const auto& module : step->all_dependencies()) {
      const PlanStep& needed = *steps_.at(module);
      if (needed.foreign) needs_tool(step->module);
      if (!needed.recipe && !needed.installed)
        add(verdict("external module " + module, false, "on the MODULEPATH", "not there",
                    "`module use` its folder"),
            step->module);
    }
  }
}

}  // namespace kiln
