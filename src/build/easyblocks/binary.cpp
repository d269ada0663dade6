#include "build/easyblock.hpp"

namespace kiln {
namespace {

// Copies `from`, unless the recipe has commands of its own, which run in `dir`.
Result<> install_binaries(const Workspace& w, const fs::path& from, const fs::path& dir) {
  Strings commands = w.recipe.texts("install_cmds");
  append(commands, w.recipe.texts("install_cmd"));
  for (const auto& command : commands) KILN_TRY(w.shell(w.with_options("install", command), dir));
  return commands.empty() ? copy_into(w, from, w.tree) : Result<>();
}

Result<> install_each_unpacked(Workspace& w) {
  for (const auto& entry : unpacked_entries(w, w.build_dir))
    KILN_TRY(is_dir(entry) ? install_binaries(w, entry, w.build_dir)
                           : copy_tree(entry, w.tree / entry.filename()));
  return {};
}

}  // namespace

Easyblock binary(const Recipe& recipe) {
  Easyblock block{.install = [](Workspace& w) { return install_binaries(w, w.start_dir, w.start_dir); }};
  block.unpacks = recipe.flag("extract_sources");
  block.program_dirs =
      recipe.keys["prepend_to_path"].is_null() ? Strings{""} : recipe.texts("prepend_to_path");
  return block;
}

Easyblock packed_binary(const Recipe& recipe) {
  Easyblock block = binary(recipe);
  block.unpacks = true;
  block.installs_from = [](const Workspace& w) { return w.build_dir; };
  block.install = install_each_unpacked;
  return block;
}

}  // namespace kiln
