#include "site/installed_plan.hpp"

#include "base/installation.hpp"
#include "base/yaml.hpp"
#include "recipes/recipe/read.hpp"

namespace kiln::site {
namespace {

// Its rules and templates must see the dependencies that --use and --filter-deps gave it.
Result<recipes::RecipePtr> as_built(const recipes::RecipePtr& recipe, const store::InstallRecord& record,
                                    const store::Store& store) {
  Strings modules = record.spec.dependencies;
  append(modules, record.build_dependencies);
  StringMap versions;
  for (const recipes::Dependency& dependency : recipe->dependencies) {
    const auto starts = [&](const std::string& start) {
      return std::find_if(modules.begin(), modules.end(),
                          [&](const std::string& module) { return (module + "-").starts_with(start); });
    };
    const bool is_as_written = starts(dependency.name + "/" + dependency.version + "-") != modules.end();
    if (dependency.external || (is_as_written && !recipes::may_be_full_name(dependency, *recipe))) continue;
    const auto other = starts(dependency.name + "/");
    const auto installed =
        other == modules.end() ? fail("none") : store::load_record(store.usable_tree(*other));
    versions[dependency.name] = other == modules.end() ? recipes::kLeftOut
                                : installed            ? installed->spec.version
                                                       : split(fs::path(*other).filename().native(), "-")[0];
  }
  if (versions.empty()) return recipe;
  auto settled = recipes::with_planned_versions(*recipe, versions);
  if (!settled) return fail_with(settled.error());
  return std::make_shared<const recipes::Recipe>(*std::move(settled));
}

Result<recipes::RecipePtr> recipe_of_install(const store::Store& store, const std::string& module,
                                             recipes::RecipePath& recipe_path) {
  const store::InstallRecord record = KILN_TRY(store::load_record(store.tree(module)));
  const fs::path name(module);
  const recipes::RecipePtr on_path = KILN_TRY(
      recipe_path.find(name.parent_path(), name.filename(), recipes::RecipePath::Search::by_file_name));
  // kiln's own recipes are always on the path, and do not stand for a site's file of the same name.
  const bool has_file = is_file(record.recipe_file);
  if (on_path && !(has_file && is_within(on_path->file, data_path("recipes"))))
    return as_built(on_path, record, store);
  recipes::RecipePtr recipe = KILN_TRY(has_file ? recipe_path.load(record.recipe_file)
                                                : recipe_path.find(name.parent_path(), name.filename()));
  if (!recipe) return fail("its recipe is not on the recipe path, and {} is gone", record.recipe_file);
  if (recipe->module() != module && KILN_TRY(as_built(recipe, record, store))->module() != module) {
    // --try-toolchain may have made it.
    const Value kept =
        read_yaml(store::record_file(store.tree(module)).replace_filename("resolved.yaml")).value_or(Value());
    const Value& stated = kept["toolchain"];
    recipe = KILN_TRY(recipe_path.retarget(
        recipe, stated.items.size() == 2 ? recipes::Toolchain{stated.items[0].text, stated.items[1].text}
                                         : recipes::Toolchain{}));
  }
  recipe = KILN_TRY(as_built(recipe, record, store));
  if (recipe->module() != module) return fail("{} is for another version by now", record.recipe_file);
  return recipe;
}

}  // namespace

Strings recipes_with_constants(const store::Inventory& inventory) {
  Strings files;
  for (const auto& [module, install] : inventory) {
    if (!install.recipe_file.empty() &&
        is_file(fs::path(install.recipe_file).replace_filename("constants.yaml")))
      files.push_back(install.recipe_file);
  }
  return files;
}

InstalledPlan plan_of_installs(const store::Store& store, const store::Inventory& inventory,
                               recipes::RecipePath& recipe_path) {
  Strings modules;
  for (const auto& [module, install] : inventory) {
    if (install.tool == store::Install::Tool::kiln) modules.push_back(module);
  }
  InstalledPlan made;
  for (const auto& module :
       store::with_dependencies(inventory, modules, store::NeededFor::building_or_running)) {
    const auto install = inventory.find(module);
    if (install == inventory.end() || install->second.tool != store::Install::Tool::kiln) continue;
    const auto recipe = recipe_of_install(store, module, recipe_path);
    if (!recipe) made.unchecked[module] = recipe.error().message;
    made.plan.push_back({module, recipe.value_or(nullptr), install->second.dependencies,
                         install->second.build_dependencies, true});
  }
  return made;
}

}  // namespace kiln::site
