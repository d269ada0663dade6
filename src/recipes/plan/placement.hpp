#pragma once

#include "recipes/recipe/recipe.hpp"

namespace kiln::recipes {

// Where a module stands in a hierarchical tree, which is laid out as EasyBuild's HierarchicalMNS.
struct Placement {
  std::string level;  // Core, Compiler/GCC/13.3.0 or MPI/GCC/13.3.0/OpenMPI/5.0.3; empty if it is not known
  std::string name;   // NAME/VERSION, without the toolchain
  std::string opens;  // the level that loading it adds to the MODULEPATH
  Strings loads;      // modules, less the compiler and the MPI that a user has loaded to see it
};
KILN_DECLARE_JSON(Placement)

// `members` are the modules that its toolchain loads, and `dependencies` its own, the toolchain among them.
// `toolchain` is that one's recipe, or null.
Placement placement_of(const Recipe& recipe, const Recipe* toolchain, const Strings& members,
                       const Strings& dependencies);

// Lower levels must be loaded first.
int depth_of_level(const std::string& level);

}  // namespace kiln::recipes
