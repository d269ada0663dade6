#pragma once

#include "build/step/step_runner.hpp"

namespace kiln::build {

// A shell script that runs `command` again in its own folder and environment. With `failed_tree`, the tree
// that the failed build left stands at its final path meanwhile, and a working install is never touched.
// `confinement` has no binds.
std::string reproduction_script(const ShellCommand& command, const std::optional<BindMount>& failed_tree,
                                const Isolation& confinement, const Environment& kept);

}  // namespace kiln::build
