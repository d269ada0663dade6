#include "recipes/easyblock/make.hpp"

namespace kiln::recipes {

std::string test_command(const Recipe& recipe, const std::string& program) {
  const std::optional<bool> wanted = parse_bool(recipe.runtest);
  const std::string stated = recipe.get(kTestCmd);
  if (stated.empty() && (recipe.runtest.empty() || wanted == false)) return "";
  const char* unnamed = recipe.is_on(kBareTest) || !stated.empty() ? "" : "test";
  return trim(fmt::format("{} {}", stated.empty() ? program : stated, wanted ? unnamed : recipe.runtest));
}

Easyblock make_steps(const Recipe& recipe, const FolderOf& dir) {
  Easyblock block;
  block.build = [dir](const Context& c) -> Result<Actions> {
    const std::string command = c.recipe.get(kBuildCmd, "make");
    const Strings targets = c.recipe.get(kBuildTargets);
    // EasyBuild adds -j to any build_cmd, and so recipes count on it.
    const char* jobs = c.jobs > 1 || command == "make" ? " -j %(parallel)s" : "";
    Actions actions;
    for (const auto& target : targets.empty() ? Strings{""} : targets)
      append(actions, KILN_TRY(c.run(c.around(c.recipe.build, trim(command + " " + target) + jobs), dir(c))));
    return actions;
  };
  if (const std::string command = test_command(recipe, "make"); !command.empty())
    block.test = [dir, command](const Context& c) { return c.run(c.around(c.recipe.test, command), dir(c)); };
  block.install = [dir](const Context& c) {
    return c.run(c.around(c.recipe.install, c.recipe.get(kInstallCmd, "make install")), dir(c));
  };
  if (recipe.get(kBuildCmd).empty()) block.tools = {"make", "cc"};
  return block;
}

Easyblock ninja_steps(const Recipe& recipe) {
  Easyblock block;
  block.build = [](const Context& c) {
    const std::string targets = join(c.recipe.get(kBuildTargets), " ");
    return c.run(
        c.around(c.recipe.build, trim(c.recipe.get(kBuildCmd, "ninja") + " -j %(parallel)s " + targets)),
        object_dir(c));
  };
  block.install = [](const Context& c) {
    return c.run(
        c.around(c.recipe.install, c.recipe.get(kInstallCmd, "ninja") + " -j %(parallel)s") + " install",
        object_dir(c));
  };
  if (recipe.get(kBuildCmd).empty()) block.tools = {"ninja", "cc"};
  return block;
}

// Recipes refer to this folder by EasyBuild's name for it.
fs::path object_dir(const Context& c) {
  const Value& stated = c.recipe.value_of(kSeparateBuildDir);
  if (stated.as_bool() == false) return c.start_dir;
  return c.build_dir / (stated.is_text() && !stated.as_bool() ? c.expand(stated.text).value_or(stated.text)
                                                              : c.object_folder);
}

void configure_apart(Easyblock& block, const Recipe& recipe, const std::string& memory,
                     const std::function<std::string(const Context&)>& script) {
  block.configure = [=](const Context& c) -> Result<Actions> {
    Actions actions{action::MakeFolder{object_dir(c)}, action::Remove{object_dir(c) / memory}};
    append(actions, KILN_TRY(c.run(script(c), object_dir(c))));
    return actions;
  };
  block.installs_from = object_dir;
  block.tracks_changes = true;
  const Value& folder = recipe.value_of(kSeparateBuildDir);
  block.takes_object_folder = folder.is_null() || folder.as_bool() == true;
}

}  // namespace kiln::recipes
