#include "build/checkpoint.hpp"
#include "build/easyblock.hpp"

namespace kiln {
namespace {

Result<> copy_unpacked(Workspace& w) {
  std::string before = w.option("preinstallopts");
  if (before.ends_with("&&")) before = trim(before.substr(0, before.size() - 2));
  const std::string command = w.option("preinstall_cmd");
  if (!before.empty() || !command.empty())
    KILN_TRY(w.shell(before + (before.empty() || command.empty() ? "" : " && ") + command));
  const std::string type = w.option("install_type", "merge");
  if (type != "merge" && type != "subdir")
    return fail_with({{w.recipe.keys["install_type"].where, "install_type is merge or subdir"}});
  return copy_into(w, w.start_dir, type == "subdir" ? w.tree / lower(w.recipe.name) : w.tree);
}

}  // namespace

std::vector<fs::path> unpacked_entries(const Workspace& w, const fs::path& dir) {
  auto entries = list_dir(dir);
  std::erase_if(entries, [&](const fs::path& entry) {
    return entry == Checkpoint::file_in(w.build_dir) || entry == w.build_dir / ".patches" ||
           entry == w.build_dir / ".extensions";
  });
  return entries;
}

Result<> copy_into(const Workspace& w, const fs::path& from, const fs::path& to) {
  w.runner.log("copying " + from.string());
  KILN_TRY(make_dirs(to));
  for (const auto& entry : unpacked_entries(w, from)) KILN_TRY(copy_tree(entry, to / entry.filename()));
  return {};
}

Easyblock tarball(const Recipe& /*recipe*/) { return {.install = copy_unpacked}; }

}  // namespace kiln
