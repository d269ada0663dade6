#include "build/workspace.hpp"

namespace kiln {

Result<std::string> Workspace::expand(const std::string& text, Quoting quoting) const {
  StringMap all = templates;
  all.insert({{"installdir", install_dir},
              {"builddir", build_dir},
              {"start_dir", start_dir},
              {"parallel", std::to_string(jobs)}});
  return resolve_late(text, all, quoting);
}

std::string Workspace::option(std::string_view key, const std::string& otherwise) const {
  const Value& value = recipe.keys[key];
  if (value.is_list() && round < value.items.size()) return trim(value.items[round].text);
  return value.is_text() ? trim(value.text) : otherwise;
}

std::string Workspace::with_options(const std::string& stem, const std::string& command) const {
  std::string after = option(stem + "opts");
  if (!recipe.follows_easybuild) after = replace_all(replace_all(after, "\\\n", " "), "\n", " ");
  // In an .eb file, a line break at the end parts it from the command.
  const Value& written = recipe.keys["pre" + stem + "opts"];
  const std::string before =
      recipe.follows_easybuild && written.is_text() ? written.text : option("pre" + stem + "opts");
  return trim(fmt::format("{} {} {}", before, command, after));
}

std::string Workspace::strictly(const std::string& script) const {
  return contains(trim(script), "\n") && !recipe.follows_easybuild ? "set -e\n" + script : script;
}

Result<ShellCommand> Workspace::command(const std::string& script, const fs::path& dir) const {
  std::string expanded = KILN_TRY(expand(script, Quoting::shell));
  return ShellCommand{std::move(expanded), dir.empty() ? start_dir : dir, environment};
}

Result<> Workspace::shell(const std::string& script, const fs::path& dir) const {
  return runner.shell(KILN_TRY(command(script, dir)));
}

}  // namespace kiln
