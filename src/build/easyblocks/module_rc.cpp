#include "build/easyblock.hpp"

namespace kiln {
namespace {

Result<> check_alias(Workspace& w) {
  const Recipe& recipe = w.recipe;
  const Position& where = recipe.keys["dependencies"].where;
  if (recipe.dependencies.size() != 1 || recipe.dependencies[0].name != recipe.name)
    return fail_with({{where, "a ModuleRC has one dependency, of its own name"}});
  const std::string& version = recipe.dependencies[0].version;
  if (version.starts_with(recipe.version) || recipe.version == "default" ||
      !recipe.flag("check_version", true))
    return {};
  return fail_with({{where, fmt::format("{} does not start with {}; set check_version to false", version,
                                        recipe.version)}});
}

}  // namespace

// Another name for its one dependency, like Java/11 for Java/11.0.27.
Easyblock module_rc(const Recipe& /*recipe*/) { return {.configure = check_alias, .installs_files = false}; }

}  // namespace kiln
