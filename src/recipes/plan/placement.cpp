#include "recipes/plan/placement.hpp"

#include "base/json.hpp"

namespace kiln::recipes {
namespace {

// The software, by name, that a user loads to reach a level.
struct Level {
  std::string compiler;  // NAME/VERSION, as the folder is called
  std::string mpi;
  Strings gates;
};

std::string compiler_folder(const std::string& name, const std::string& version) {
  return (name == "intel-compilers" || name == "iccifort" ? "intel" : name) + "/" + version;
}

bool is_only_a_compiler(const Toolchain& toolchain) {
  const ToolchainKind& kind = toolchain_kind(toolchain);
  return kind.name == "GCCcore" || kind.below == "GCCcore";
}

std::optional<Level> level_of(const Toolchain& toolchain, const Recipe* recipe) {
  if (toolchain.is_system()) return Level{};
  if (is_only_a_compiler(toolchain))
    return Level{compiler_folder(toolchain.name, toolchain.version), "", {toolchain.name}};
  const ToolchainKind& kind = toolchain_kind(toolchain);
  if (recipe == nullptr || !kind.compiler) return std::nullopt;
  Level level;
  for (const Dependency& member : recipe->dependencies) {
    const std::string version = member.version + member.versionsuffix;
    const bool is_mpi = member.name == name_of(kind.mpi);
    const bool is_compiler = member.name != "GCCcore" && is_only_a_compiler({member.name, version});
    if (member.build_only || member.version.empty() || (!is_mpi && !is_compiler)) continue;
    (is_mpi ? level.mpi : level.compiler) = compiler_folder(member.name, version);
    level.gates.push_back(member.name);
  }
  const bool lacks_mpi = level.mpi.empty() && kind.mpi != ToolchainKind::Mpi::none;
  return level.compiler.empty() || lacks_mpi ? std::nullopt : std::optional(level);
}

}  // namespace

KILN_JSON(Placement, level, name, opens, loads)

Placement placement_of(const Recipe& recipe, const Recipe* toolchain, const Strings& members,
                       const Strings& dependencies) {
  const std::optional<Level> level = level_of(recipe.toolchain, toolchain);
  // In old toolchains these make one level together with another compiler.
  const bool is_half_a_compiler = recipe.name == "icc" || recipe.name == "ifort" ||
                                  (recipe.name == "CUDA" && !recipe.toolchain.is_system());
  if (!level || is_half_a_compiler) return {};
  const std::string version = recipe.versionprefix + recipe.version + recipe.versionsuffix;
  Placement place{level->compiler.empty() ? "Core"
                  : level->mpi.empty()    ? "Compiler/" + level->compiler
                                          : "MPI/" + level->compiler + "/" + level->mpi,
                  recipe.name + "/" + version};
  if (recipe.modulefile.category == "compiler")
    place.opens = "Compiler/" + compiler_folder(recipe.name, version);
  if (recipe.modulefile.category == "mpi" && !level->compiler.empty())
    place.opens = "MPI/" + level->compiler + "/" + place.name;
  for (const auto& dependency : dependencies) {
    const bool is_bundle = dependency == recipe.toolchain.module() && !is_only_a_compiler(recipe.toolchain);
    for (const auto& module : is_bundle ? members : Strings{dependency}) {
      if (!has(level->gates, module.substr(0, module.find('/')))) add_once(place.loads, module);
    }
  }
  return place;
}

int depth_of_level(const std::string& level) {
  if (level.starts_with("MPI/")) return 3;
  if (level.starts_with("Compiler/")) return level.starts_with("Compiler/GCCcore/") ? 1 : 2;
  return 0;
}

}  // namespace kiln::recipes
