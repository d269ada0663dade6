#pragma once

#include "build/easyblock.hpp"
#include "recipe/parts.hpp"

namespace kiln {

// A workspace for a component or an extension. It sees what the tree holds so far, as if its module were
// loaded.
Result<Workspace> part_workspace(const Workspace& whole, const Parts& parts, const Recipe& part,
                                 const std::vector<fs::path>& files);

// Components share the build folder, where all their sources are unpacked before the first is built.
Result<> install_component(Workspace& component);
// Each extension is unpacked into a folder of its own.
Result<> install_extension(Workspace& extension);

}  // namespace kiln
