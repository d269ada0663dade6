#pragma once

#include "recipe/constants.hpp"
#include "recipe/dialect.hpp"

namespace kiln {

enum class EasyblockRules { applied, left_out };

// The recipe in a YAML or .eb file, or every problem that it has. `instead` replaces its toolchain.
tl::expected<Recipe, Problems> read_recipe(const fs::path& file, const Constants& constants,
                                           const Catalogue& catalogue,
                                           const std::optional<Toolchain>& instead = {},
                                           EasyblockRules rules = EasyblockRules::applied);

// A recipe is filled in from its document, whose constants are resolved, by these two. The site's policy goes
// between them. The first returns false if the easyblock's file has faults.
bool choose_easyblock(Recipe& recipe, Dialect dialect, Problems& problems);
void read_keys(Recipe& recipe, Dialect dialect, Problems& problems,
               EasyblockRules rules = EasyblockRules::applied);

// What keeps kiln from building it by itself, like "the easyblock EB_GCC"; empty when nothing does.
Strings unsupported_in(const Recipe& recipe);

// Why `text` cannot be a module's name or version; empty if it can.
std::string module_part_fault(const std::string& text);

}  // namespace kiln
