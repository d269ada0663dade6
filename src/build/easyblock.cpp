#include "build/easyblock.hpp"

#include "recipe/parts.hpp"

namespace kiln {

Easyblock easyblock_for(const Recipe& recipe) {
  static const std::map<std::string, Easyblock (*)(const Recipe&)> table{{"ConfigureMake", configure_make},
                                                                         {"CMakeMake", cmake_make},
                                                                         {"CMakeNinja", cmake_ninja},
                                                                         {"MesonNinja", meson_ninja},
                                                                         {"MakeCp", make_cp},
                                                                         {"CmdCp", cmd_cp},
                                                                         {"Tarball", tarball},
                                                                         {"Binary", binary},
                                                                         {"PackedBinary", packed_binary},
                                                                         {"PythonPackage", python_package},
                                                                         {"PythonBundle", python_bundle},
                                                                         {"Bundle", bundle},
                                                                         {"Toolchain", bundle},
                                                                         {"ModuleRC", module_rc},
                                                                         {"PyTorch", pytorch},
                                                                         {"Adopt", adopt}};
  if (!table.contains(recipe.easyblock)) return {};
  Easyblock block = table.at(recipe.easyblock)(recipe);
  const Parts parts = parts_of(recipe);
  for (const auto* list : {&parts.components, &parts.extensions}) {
    for (const Recipe& part : *list) {
      const Easyblock needs = easyblock_for(part);
      for (const auto& tool : needs.tools) add_once(block.tools, tool);
      for (const auto& dir : needs.program_dirs) add_once(block.program_dirs, dir);
      block.needs_python = block.needs_python || needs.needs_python;
      if (block.python_packages.empty()) block.python_packages = needs.python_packages;
    }
  }
  const Strings skipped = recipe.texts("skipsteps");
  if (has(skipped, "configure")) block.configure = nullptr;
  if (has(skipped, "build")) block.build = nullptr;
  if (has(skipped, "test")) block.test = nullptr;
  if (has(skipped, "install")) block.install = nullptr;
  if (std::any_of(recipe.patches.begin(), recipe.patches.end(),
                  [](const Patch& patch) { return !patch.copy; })) {
    block.tools.emplace_back("patch");
  }
  block.needs_python =
      block.needs_python ||
      std::any_of(recipe.keys.items.begin(), recipe.keys.items.end(), [](const Value& value) {
        return !contains(value.key, "component") && uses_template(value, "py");
      });
  return block;
}

}  // namespace kiln
