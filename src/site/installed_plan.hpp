#pragma once

#include "recipes/plan/plan.hpp"
#include "store/inventory.hpp"

namespace kiln::site {

struct InstalledPlan {
  recipes::Plan plan;
  StringMap unchecked;  // why, by module
};

// kiln's installs with the dependencies that they have, and with their recipes as those are now. A recipe
// comes from the recipe path, or else from where it lay when it was built.
InstalledPlan plan_of_installs(const store::Store& store, const store::Inventory& inventory,
                               recipes::RecipePath& recipe_path);

// The files of those installs' recipes that can be read rightly only with the constants beside them.
Strings recipes_with_constants(const store::Inventory& inventory);

}  // namespace kiln::site
