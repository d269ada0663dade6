#include "recipes/easyblock/step_scripts.hpp"

namespace kiln::recipes {
namespace {

Result<Actions> run_scripts(const Context& c, const std::map<std::string, Strings>& all,
                            const std::string& step, const CommandOptions& options) {
  Actions actions;
  for (const auto& written : all.contains(step) ? all.at(step) : Strings{}) {
    std::string script = replace_all(trim(written), "%(round)s", std::to_string(c.round + 1));
    const bool is_one_command = script.find_first_of(";\n") == std::string::npos;
    Strings lines = split_lines(script);
    for (auto& line : lines) {
      const bool has_several = contains(line, ";");
      line = replace_all(line, "%(opts)s", trim(c.chosen(options.after)));
      if (!contains(line, "%(preopts)s")) continue;
      // `set -e` passes over a command that fails before &&, which is how such text usually ends. Before ||,
      // it is off altogether.
      line = trim(replace_all(line, "%(preopts)s", c.chosen(options.before)));
      line = has_several ? line + "\n(exit $?)" : fmt::format("{{ {}; }} || exit", line);
    }
    script = join(lines, "\n");
    append(actions, KILN_TRY(c.run(is_one_command ? script : "set -e\n" + script)));
  }
  return actions;
}

}  // namespace

void add_step_scripts(const Recipe& recipe, Easyblock& block) {
  const StepScripts& scripts = recipe.scripts;
  const auto wrap = [&](const std::string& name, Easyblock::Step& step, CommandOptions Recipe::*options) {
    if (scripts.instead.contains(name)) step = nullptr;
    const auto is_in = [&](const auto& all) { return all.contains(name) && !all.at(name).empty(); };
    if (!is_in(scripts.before) && !is_in(scripts.instead) && !is_in(scripts.after)) return;
    step = [name, options, inner = step](const Context& c) -> Result<Actions> {
      Actions actions = KILN_TRY(run_scripts(c, c.recipe.scripts.before, name, c.recipe.*options));
      append(actions,
             KILN_TRY(inner ? inner(c) : run_scripts(c, c.recipe.scripts.instead, name, c.recipe.*options)));
      append(actions, KILN_TRY(run_scripts(c, c.recipe.scripts.after, name, c.recipe.*options)));
      return actions;
    };
  };
  wrap("configure", block.configure, &Recipe::configure);
  wrap("build", block.build, &Recipe::build);
  wrap("test", block.test, &Recipe::test);
  wrap("install", block.install, &Recipe::install);
}

}  // namespace kiln::recipes
