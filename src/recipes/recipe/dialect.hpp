#pragma once

// Where EasyBuild's recipes differ from kiln's own: names, defaults and forms.

#include "recipes/recipe/recipe.hpp"

namespace kiln::recipes {

// Only this folder knows it.
enum class Dialect { kiln, easybuild };

// EasyBuild 5 has a second spelling for many constants and parameters.
std::string usual_constant_name(const std::string& name);
const std::string& usual_parameter_name(const std::string& name);
// The text of a constant that only stands for a word, like EXTERNAL_MODULE; otherwise empty.
std::string easybuild_word(const std::string& name);

// Before constants are resolved.
void add_easybuild_defaults(Value& keys, const EasyblockSet& easyblocks);
// After that: rewrites values into kiln's forms, and notes those that have none as unsupported.
void translate_easybuild_forms(Recipe& recipe);

// After the keys are read: sets each field in which the dialects differ.
void settle_dialect(Recipe& recipe, Dialect dialect);
// For a key that the recipe's easyblock does not have in kiln: it is harmless, unsupported or misspelt.
void judge_foreign_parameter(const Value& value, Recipe& recipe, Problems& problems);
// Whether EasyBuild is sure to have no such parameter for this easyblock either.
bool is_no_parameter(const std::string& key, const std::string& easyblock, const EasyblockSet& easyblocks);

// "EB_" and the name, with its punctuation spelt out.
std::string own_easyblock_of(const std::string& software);
std::string software_of_easyblock(const std::string& own_easyblock);
// Whether EasyBuild 5.2 has such an easyblock, which it prefers to a bundle's default.
bool has_own_easyblock(const std::string& software);
const Strings& software_with_own_easyblocks();
// Those that kiln lacks. An .eb file may still have them.
const Strings& generic_easyblocks_of_easybuild();
bool is_easybuild_toolchain_option(const std::string& name);

}  // namespace kiln::recipes
