#include "recipes/easyblock/context.hpp"

#include "recipes/recipe/before_command.hpp"

namespace kiln::recipes {

Result<std::string> Context::expand(const std::string& text, Quoting quoting) const {
  StringMap all = templates;
  all.insert({{"installdir", install_dir},
              {"builddir", build_dir},
              {"start_dir", start_dir},
              {"parallel", std::to_string(jobs)}});
  return resolve_late(text, all, quoting);
}

std::string Context::chosen(const Strings& options) const {
  return options.empty() ? "" : options[std::min(round, options.size() - 1)];
}

std::string Context::around(const CommandOptions& options, const std::string& command) const {
  return trim(fmt::format("{} {} {}", chosen(options.before), command, trim(chosen(options.after))));
}

Result<action::Run> Context::command(const std::string& script, const fs::path& dir) const {
  const std::string whole =
      recipe.scripts.prelude.empty() ? script : trim(recipe.scripts.prelude) + "\n" + script;
  std::string expanded =
      KILN_TRY(expand(has_strict_scripts(recipe) ? made_strict(whole) : whole, Quoting::shell));
  return action::Run{std::move(expanded), dir.empty() ? start_dir : dir, environment};
}

Result<Actions> Context::run(const std::string& script, const fs::path& dir) const {
  action::Run one = KILN_TRY(command(script, dir));
  return Actions{std::move(one)};
}

}  // namespace kiln::recipes
