
#include "base/pattern.hpp"
#include "recipes/easyblock/make.hpp"

namespace kiln::recipes {
namespace {

constexpr ListSetting kCommandsMap{"cmds_map", Stage::build,
                                   "`[pattern, command]`: for each source, the first that matches its name, "
                                   "with `%(source)s` and `%(target)s`"};
// EasyBuild formats the command twice, so its recipes double every percent sign twice over.
constexpr FlagSetting kDoubledPercents = easybuild_habit("doubled_percents");

Result<std::string> command_for(const Recipe& recipe, const std::string& file) {
  const Value& rules = recipe.value_of(kCommandsMap);
  if (rules.is_null()) return "$CC $CFLAGS %(source)s -o %(target)s";
  for (const auto& rule : rules.items) {
    if (rule.items.size() != 2)
      return fail_with({{rule.where, "an entry of cmds_map is [pattern, command]"}});
    const Pattern pattern("^(?:" + rule.items[0].text + ")");
    if (!pattern.error().empty()) return fail_with({{rule.where, "cmds_map: " + pattern.error()}});
    const std::string& command = rule.items[1].text;
    if (pattern.found_in(file))
      return recipe.is_on(kDoubledPercents) ? replace_all(replace_all(command, "%%", "%"), "%%", "%")
                                            : command;
  }
  return fail_with({{rules.where, "no pattern of cmds_map matches " + file}});
}

Result<Actions> run_commands(const Context& c) {
  Actions actions;
  for (const auto& file : c.sources) {
    Context for_source = c;
    for_source.templates["source"] = shell_quote(file);
    for_source.templates["target"] = shell_quote(file.stem());
    for_source.environment.emplace("CC", "cc");
    append(actions, KILN_TRY(for_source.run(KILN_TRY(command_for(c.recipe, file.filename())))));
  }
  return actions;
}

Easyblock command_and_copy(const Recipe& recipe) {
  Easyblock block = make_cp().make(recipe);
  block.build = run_commands;
  block.tools.clear();
  return block;
}

}  // namespace

EasyblockKind cmd_cp() {
  return {"CmdCp", command_and_copy, joined(make_cp().parameters, {&kCommandsMap, &kDoubledPercents})};
}

}  // namespace kiln::recipes
