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
  return trim(fmt::format("{} {} {}", option("pre" + stem + "opts"), command,
                          replace_all(replace_all(option(stem + "opts"), "\\\n", " "), "\n", " ")));
}

Result<ShellCommand> Workspace::command(const std::string& script, const fs::path& dir) const {
  std::string expanded = KILN_TRY(expand(script, Quoting::shell));
  return ShellCommand{std::move(expanded), dir.empty() ? start_dir : dir, environment};
}

Result<> Workspace::shell(const std::string& script, const fs::path& dir) const {
  return runner.shell(KILN_TRY(command(script, dir)));
}

}  // namespace kiln
