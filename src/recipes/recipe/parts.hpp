#pragma once

#include "recipes/recipe/dialect.hpp"

namespace kiln::recipes {

// What a recipe installs into its tree besides itself, each as a recipe of its own.
struct Parts {
  std::vector<Recipe> components;
  std::vector<Recipe> extensions;
  std::vector<Recipe>
      foreign;           // of either kind, with an easyblock that kiln lacks; only their files are of use
  Strings only_checked;  // extensions with no version, which come with the software
  Strings unsupported;
  Problems problems;
  Problems policy_faults;  // where a site's rule failed on a part

  // The components, then the extensions.
  std::vector<const Recipe*> in_order() const;
  // Those, then the foreign ones.
  std::vector<const Recipe*> with_foreign() const;
};

// Made on first use: a plan needs none of it, and some bundles have a thousand extensions.
const Parts& parts_of(const Recipe& recipe);

// The recipe, and then all its parts. The `kind` of a foreign one may be null.
std::vector<const Recipe*> with_its_parts(const Recipe& recipe);
// Those whose keys reach the module: the components, and then the recipe itself.
std::vector<const Recipe*> with_its_components(const Recipe& recipe);

inline constexpr ListSetting kComponents{"components", Stage::sources,
                                         "Software to build into the same tree: `[name, version, {keys}]`"};
inline constexpr Setting<Shape::special> kComponentDefaults{"default_component_specs", Stage::sources,
                                                            "Keys for every component"};
inline constexpr TextSetting kComponentEasyblock{"default_easyblock", Stage::sources,
                                                 "For components that name none"};

// Whether that key holds the keys of parts.
bool describes_parts(const std::string& key);
// Some keys are about the whole install, like its dependencies and its tests.
bool part_can_have(PartRole role, const std::string& key);
// Whether that key is about how each part is built, like its options, and not about what is done once for the
// tree.
bool is_for_each_part(const EasyblockKind* kind, const Value& entry);
// Whether a part takes this entry of its recipe's keys, unless it has its own. `kind` may be null.
bool part_inherits(PartRole role, const EasyblockKind* kind, const Value& entry);
// Before its templates are resolved, since the parts inherit them unresolved.
void remember_parts(Recipe& recipe, Dialect dialect);

}  // namespace kiln::recipes
