#pragma once

#include "recipes/easyblock/easyblock.hpp"

namespace kiln::recipes {

// What the easyblocks around make and Ninja share.

inline constexpr TextSetting kConfigureCmd{"configure_cmd", Stage::configure,
                                           "Replaces `./configure`, `cmake` or `meson`"};
inline constexpr FlagSetting kWithoutInstallDir{"configure_without_installdir", Stage::configure,
                                                "Leaves that option out"};
inline constexpr TextSetting kBuildType{
    "build_type", Stage::configure, "CMake's (`Release` by default) or Meson's; for `configure`, `--build`"};
inline constexpr TextSetting kBuildCmd{
    "build_cmd", Stage::build,
    "Replaces `make` or `ninja`. As in EasyBuild, `-j N` is added unless `maxparallel` is 1"};
inline constexpr TextsSetting kBuildTargets{"build_cmd_targets", Stage::build,
                                            "Targets to build, one after the other"};
inline constexpr TextSetting kTestCmd{"test_cmd", Stage::test, "Replaces `make` before `runtest`"};
inline constexpr TextSetting kInstallCmd{"install_cmd", Stage::install,
                                         "Replaces `make install`, `ninja` or the copy"};
inline constexpr Setting<Shape::flag_or_text> kSeparateBuildDir{
    "separate_build_dir", Stage::sources, "False builds among the sources; a name chooses the folder"};
// `runtest: true` names no target, where otherwise it means `test`.
inline constexpr FlagSetting kBareTest = easybuild_habit("bare_test");

// From `runtest` and `test_cmd`; empty when the recipe has no tests of its own.
std::string test_command(const Recipe& recipe, const std::string& program);
// The build, test and install steps of make, in the folder that `dir` gives.
Easyblock make_steps(const Recipe& recipe, const FolderOf& dir);
// Ninja's build and install steps, in object_dir().
Easyblock ninja_steps(const Recipe& recipe);

// Where CMake and Meson build.
fs::path object_dir(const Context& c);
// Makes `configure` the block's step in that folder. It first removes `memory`, in which an earlier attempt's
// options would hide a changed default or outlive their removal.
void configure_apart(Easyblock& block, const Recipe& recipe, const std::string& memory,
                     const std::function<std::string(const Context&)>& script);

// ConfigureMake without its install step, and MakeCp, for those that build on them.
std::vector<const Parameter*> configure_parameters();
Easyblock configure_and_make(const Recipe& recipe);
EasyblockKind configure_make();
EasyblockKind cmake_make();
EasyblockKind make_cp();

}  // namespace kiln::recipes
