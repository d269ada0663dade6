#pragma once

#include "recipes/recipe/constants.hpp"
#include "recipes/recipe/dialect.hpp"

namespace kiln::recipes {

// The recipe in a YAML or .eb file, or every problem that it has. `instead` replaces its toolchain.
tl::expected<Recipe, Problems> read_recipe(const fs::path& file, const Constants& constants,
                                           const EasyblockSet& easyblocks,
                                           const std::optional<Toolchain>& instead = {});

// The same keys, read with other easyblocks or fewer of their rules. The file is not opened again, and faults
// are passed over: the result is only for comparing.
Recipe reread(const Recipe& recipe, const EasyblockSet& easyblocks, EasyblockRules rules);

// As in zlib/1.3-GCC-13.3.0. Only the plan can tell where the version ends.
bool may_be_full_name(const Dependency& dependency, const Recipe& parent);
// Stands for the version of a dependency that a filter has taken out of the plan.
inline const std::string kLeftOut = "-";
// The same keys, with its rules and templates told which versions of its dependencies the plan has.
tl::expected<Recipe, Problems> with_planned_versions(const Recipe& recipe, const StringMap& versions);
// Whether any rule that reaches it could ask for them.
bool has_rules_on_dependencies(const Recipe& recipe);

Dialect dialect_of(const Value& keys);

// A recipe is filled in from its document, whose constants are resolved, by these two. The site's policy goes
// between them. The first returns false if the easyblock's file has faults.
bool choose_easyblock(Recipe& recipe, Dialect dialect, Problems& problems);
void read_keys(Recipe& recipe, Dialect dialect, Problems& problems);

// A value of its document, with the templates resolved as they would be if no further rule ran.
Value as_resolved(const Recipe& recipe, Value value);

// What keeps kiln from building it by itself, like "the easyblock EB_GCC"; empty when nothing does.
Strings unsupported_in(const Recipe& recipe);

// Why `text` cannot be a module's name or version; empty if it can.
std::string module_part_fault(const std::string& text);

}  // namespace kiln::recipes
