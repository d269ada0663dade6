
#include "recipes/easyblock/easyblock.hpp"

namespace kiln::recipes {
namespace {

constexpr FlagSetting kCheckVersion{"check_version", Stage::checks,
                                    "False allows a version that does not start with the alias"};

Result<Actions> check_alias(const Context& c) {
  const Recipe& recipe = c.recipe;
  const Position& where = recipe.dependencies.empty() ? recipe.document.where : recipe.dependencies[0].where;
  if (recipe.dependencies.size() != 1 || recipe.dependencies[0].name != recipe.name)
    return fail_with({{where, "a ModuleRC has one dependency, of its own name"}});
  const std::string& version = recipe.dependencies[0].version;
  if (version.starts_with(recipe.version) || recipe.version == "default" ||
      recipe.get(kCheckVersion) == false)
    return Actions{};
  return fail_with({{where, fmt::format("{} does not start with {}; set check_version to false", version,
                                        recipe.version)}});
}

}  // namespace

// Another name for its one dependency, like Java/11 for Java/11.0.27.
EasyblockKind module_rc() {
  return {"ModuleRC",
          [](const Recipe& /*recipe*/) {
            return Easyblock{.configure = check_alias, .installs_files = false, .is_alias = true};
          },
          {&kCheckVersion}};
}

}  // namespace kiln::recipes
