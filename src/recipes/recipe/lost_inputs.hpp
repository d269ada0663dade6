#pragma once

// What a recipe's text says about whether a file that it lists can reach the install.

#include "recipes/recipe/recipe.hpp"

namespace kiln::recipes {

// One scalar to a line.
std::string all_text_of(const Value& value);

// The shell text that the recipe's own keys hold.
std::string commands_of(const Recipe& recipe);
// Whether shell text names a place outside the folder that it runs in, where other sources may lie.
bool looks_beyond_its_folder(const std::string& commands);

// Whether a file that is certain to be lost fails the build. EasyBuild builds such an .eb file without a
// word.
bool must_lose_nothing(const Recipe& recipe);

// A bundle's own patches, if its extensions unpack their own sources and no step of its own builds any. Only
// a command can then bring them into the install.
std::vector<const Patch*> patches_beside_extensions(const Recipe& recipe);
// Has a problem for each of those, if there is no such command.
void check_bundles_patches(const Recipe& recipe, Problems& problems);

}  // namespace kiln::recipes
