#pragma once

#include "recipe/constants.hpp"
#include "recipe/dialect.hpp"

namespace kiln {

// The recipe in a YAML or .eb file, or every problem that it has. `instead` replaces its toolchain.
tl::expected<Recipe, Problems> read_recipe(const fs::path& file, const Constants& constants,
                                           const Catalogue& catalogue,
                                           const std::optional<Toolchain>& instead = {});

// The same keys, read with other easyblocks or fewer of their rules. The file is not opened again, and faults
// are passed over: the result is only for comparing.
Recipe reread(const Recipe& recipe, const Catalogue& catalogue, EasyblockRules rules);

// A recipe is filled in from its document, whose constants are resolved, by these two. The site's policy goes
// between them. The first returns false if the easyblock's file has faults.
bool choose_easyblock(Recipe& recipe, Dialect dialect, Problems& problems);
void read_keys(Recipe& recipe, Dialect dialect, Problems& problems);

// What keeps kiln from building it by itself, like "the easyblock EB_GCC"; empty when nothing does.
Strings unsupported_in(const Recipe& recipe);

// Why `text` cannot be a module's name or version; empty if it can.
std::string module_part_fault(const std::string& text);

}  // namespace kiln
