#pragma once

// A build has a HOME of its own. Only a command that names something in the user's gets that instead.

#include "build/step/options.hpp"
#include "recipes/recipe/recipe.hpp"

namespace kiln::build {

// The first such path of the recipe, like "~/licences"; empty if there is none.
std::string named_home_path(const recipes::Recipe& recipe, const BuildOptions& options);

// `environment` has the build's HOME.
Environment with_home_for(const std::string& script, Environment environment, const BuildOptions& options);

// Shell text with each such path spelt out.
std::string with_home_spelt_out(const std::string& script, const BuildOptions& options);

}  // namespace kiln::build
