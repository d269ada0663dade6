#include "site/installed_plan.hpp"

#include "base/installation.hpp"
#include "base/yaml.hpp"

namespace kiln::site {
namespace {

Result<recipes::RecipePtr> recipe_of_install(const store::Store& store, const std::string& module,
                                             recipes::RecipePath& recipe_path) {
  const store::InstallRecord record = KILN_TRY(store::load_record(store.tree(module)));
  const fs::path name(module);
  const recipes::RecipePtr on_path = KILN_TRY(
      recipe_path.find(name.parent_path(), name.filename(), recipes::RecipePath::Search::by_file_name));
  // kiln's own recipes are always on the path, and do not stand for a site's file of the same name.
  const bool has_file = is_file(record.recipe_file);
  if (on_path && !(has_file && is_within(on_path->file, data_path("recipes")))) return on_path;
  recipes::RecipePtr recipe = KILN_TRY(has_file ? recipe_path.load(record.recipe_file)
                                                : recipe_path.find(name.parent_path(), name.filename()));
  if (!recipe) return fail("its recipe is not on the recipe path, and {} is gone", record.recipe_file);
  if (recipe->module() != module) {
    // --try-toolchain may have made it.
    const Value kept =
        read_yaml(store::record_file(store.tree(module)).replace_filename("resolved.yaml")).value_or(Value());
    const Value& stated = kept["toolchain"];
    recipe = KILN_TRY(recipe_path.retarget(
        recipe, stated.items.size() == 2 ? recipes::Toolchain{stated.items[0].text, stated.items[1].text}
                                         : recipes::Toolchain{}));
  }
  if (recipe->module() != module) return fail("{} is for another version by now", record.recipe_file);
  return recipe;
}

}  // namespace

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
