#include "recipes/easyblock/easyblock.hpp"

#include "recipes/easyblock/step_scripts.hpp"
#include "recipes/recipe/parts.hpp"

namespace kiln::recipes {

// To add an easyblock, write its file and name its function here.
// clang-format off
#define KILN_EASYBLOCKS(X) \
  X(configure_make) X(cmake_make) X(cmake_ninja) X(meson_ninja) X(make_cp) X(cmd_cp) X(tarball) \
  X(binary) X(packed_binary) X(python_package) X(python_bundle) X(bundle) X(toolchain_bundle) \
  X(module_rc) X(pytorch) X(adopt) X(script) \
  X(cmake_make_cp) X(cmake_python_package) X(configure_make_python_package)
// clang-format on

#define KILN_DECLARE(name) EasyblockKind name();
KILN_EASYBLOCKS(KILN_DECLARE)

namespace {

// An empty item stands for the install's top, or for make's first target.
StringMap usual_values_of(const std::string& easyblock) {
  if (easyblock.ends_with("Binary")) return {{"prepend_to_path", ""}};
  const bool by_ninja = easyblock.ends_with("Ninja");
  StringMap usual{{"configure_cmd", easyblock.starts_with("CMake")   ? "cmake"
                                    : easyblock.starts_with("Meson") ? "meson setup"
                                                                     : "./configure"},
                  {"build_cmd", by_ninja ? "ninja" : "make"},
                  {"build_cmd_targets", by_ninja ? "all" : ""}};
  if (by_ninja || easyblock.ends_with("Make")) usual["install_cmd"] = by_ninja ? "ninja" : "make install";
  return usual;
}

}  // namespace

std::vector<EasyblockKind> compiled_easyblocks() {
#define KILN_CALL(name) name(),
  std::vector<EasyblockKind> kinds{KILN_EASYBLOCKS(KILN_CALL)};
  for (EasyblockKind& kind : kinds) kind.usual = usual_values_of(kind.name);
  return kinds;
}

const EasyblockSet& built_in_easyblocks() {
  static const auto easyblocks = std::make_shared<const EasyblockSet>(compiled_easyblocks());
  return *easyblocks;
}

std::vector<const Parameter*> joined(std::vector<const Parameter*> inherited,
                                     const std::vector<const Parameter*>& own) {
  append(inherited, own);
  return inherited;
}

Easyblock easyblock_for(const Recipe& recipe) {
  if (recipe.kind == nullptr) return {.compiles_for_gpus = recipe.uses_template("cuda_")};
  Easyblock block = recipe.kind->make(recipe);
  add_step_scripts(recipe, block);
  if (has(recipe.skipped, Stage::configure)) block.configure = nullptr;
  if (has(recipe.skipped, Stage::build)) block.build = nullptr;
  if (has(recipe.skipped, Stage::test)) block.test = nullptr;
  if (has(recipe.skipped, Stage::install)) block.install = nullptr;
  if (std::any_of(recipe.patches.begin(), recipe.patches.end(),
                  [](const Patch& patch) { return !patch.copy; }))
    block.tools.emplace_back("patch");
  block.needs_python = block.needs_python || recipe.uses_template("py");
  block.compiles_for_gpus = block.compiles_for_gpus || recipe.uses_template("cuda_");
  const bool has_own_pip_check =
      block.pip_check != PipCheck::none || recipe.document["sanity_pip_check"].as_bool() == false;
  for (const Recipe* part : parts_of(recipe).in_order()) {
    const Easyblock needs = easyblock_for(*part);
    for (const auto& tool : needs.tools) add_once(block.tools, tool);
    for (const auto& dir : needs.program_dirs) add_once(block.program_dirs, dir);
    block.needs_python = block.needs_python || needs.needs_python;
    block.needs_wheel = block.needs_wheel || needs.needs_wheel;
    block.compiles_for_gpus = block.compiles_for_gpus || needs.compiles_for_gpus;
    block.prebuilt = block.prebuilt || needs.prebuilt;
    if (!has_own_pip_check && needs.pip_check != PipCheck::none) block.pip_check = PipCheck::own_packages;
    for (const auto& name : needs.unversioned_packages) add_once(block.unversioned_packages, name);
    if (block.python_packages.empty()) block.python_packages = needs.python_packages;
  }
  if (recipe.provides_python) {
    block.needs_python = block.needs_wheel = false;
    block.python_packages.clear();
  }
  if (!recipe.post_install.patches.empty()) add_once(block.tools, "patch");
  return block;
}

}  // namespace kiln::recipes
