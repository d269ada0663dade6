#include "recipes/easyblock/tarball.hpp"

#include "recipes/easyblock/python.hpp"

namespace kiln::recipes {
namespace {

constexpr TextSetting kInstallType{
    "install_type", Stage::install,
    "`subdir` copies into a folder of the lower-case name; `merge` is the default"};
constexpr TextSetting kPreinstallCmd{"preinstall_cmd", Stage::install, "Runs before the copy"};

Result<Actions> copy_unpacked(const Context& c) {
  std::string before = trim(c.chosen(c.recipe.install.before));
  if (before.ends_with("&&")) before = trim(before.substr(0, before.size() - 2));
  const std::string command = c.recipe.get(kPreinstallCmd);
  Actions actions;
  if (!before.empty() || !command.empty())
    actions = KILN_TRY(c.run(before + (before.empty() || command.empty() ? "" : " && ") + command));
  const std::string type = c.recipe.get(kInstallType, "merge");
  if (type != "merge" && type != "subdir")
    return fail_with({{c.recipe.value_of(kInstallType).where, "install_type is merge or subdir"}});
  actions.emplace_back(action::CopyContents{
      c.start_dir, type == "subdir" ? c.install_dir / lower(c.recipe.name) : c.install_dir,
      c.recipe.keeps_links});
  return actions;
}

}  // namespace

bool installs_only_start_folder(const Recipe& recipe) {
  return recipe.kind != nullptr && recipe.kind->parameter(kInstallType.name) == &kInstallType &&
         !recipe.builds_in_tree && !recipe.scripts.instead.contains("install") &&
         !has(recipe.skipped, Stage::install);
}

EasyblockKind tarball() {
  return {"Tarball",
          [](const Recipe& /*recipe*/) { return Easyblock{.install = copy_unpacked, .prebuilt = true}; },
          {&kInstallType, &kPreinstallCmd, &kPythonOptions}};
}

}  // namespace kiln::recipes
