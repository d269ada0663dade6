#include "base/pattern.hpp"
#include "build/easyblock.hpp"

namespace kiln {
namespace {

Result<std::string> command_for(const Workspace& w, const std::string& file) {
  const Value& rules = w.recipe.keys["cmds_map"];
  if (rules.is_null()) return "$CC $CFLAGS %(source)s -o %(target)s";
  for (const auto& rule : rules.items) {
    if (rule.items.size() != 2)
      return fail_with({{rule.where, "an entry of cmds_map is [pattern, command]"}});
    const Pattern pattern("^(?:" + rule.items[0].text + ")");
    if (!pattern.error().empty()) return fail_with({{rule.where, "cmds_map: " + pattern.error()}});
    std::string command = rule.items[1].text;
    // EasyBuild formats the command twice, so its recipes double every percent sign twice over.
    for (int pass = 0; pass < 2 && w.recipe.follows_easybuild; ++pass)
      command = replace_all(command, "%%", "%");
    if (pattern.found_in(file)) return command;
  }
  return fail_with({{rules.where, "no pattern of cmds_map matches " + file}});
}

Result<> run_commands(Workspace& w) {
  for (std::size_t i = 0; i < w.recipe.sources.size(); ++i) {
    Workspace for_source = w;
    for_source.templates["source"] = shell_quote(w.files[i]);
    for_source.templates["target"] = shell_quote(w.files[i].stem());
    for_source.environment.emplace("CC", "cc");
    KILN_TRY(for_source.shell(KILN_TRY(command_for(w, w.files[i].filename()))));
  }
  return {};
}

}  // namespace

Easyblock cmd_cp(const Recipe& recipe) {
  Easyblock block = make_cp(recipe);
  block.build = run_commands;
  block.tools.clear();
  return block;
}

}  // namespace kiln
