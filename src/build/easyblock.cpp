#include "build/easyblock.hpp"

namespace kiln {

Easyblock easyblock_for(const Recipe& recipe) {
  static const std::map<std::string, Easyblock (*)(const Recipe&)> table{
      {"ConfigureMake", configure_make}, {"CMakeMake", cmake_make}, {"MakeCp", make_cp},
      {"PythonPackage", python_package}, {"Bundle", bundle},        {"Adopt", adopt}};
  Easyblock block = table.at(recipe.easyblock)(recipe);
  const Strings skipped = recipe.texts("skipsteps");
  if (has(skipped, "configure")) block.configure = nullptr;
  if (has(skipped, "build")) block.build = nullptr;
  if (has(skipped, "test")) block.test = nullptr;
  if (has(skipped, "install")) block.install = nullptr;
  if (std::any_of(recipe.patches.begin(), recipe.patches.end(),
                  [](const Patch& patch) { return !patch.copy; })) {
    block.tools.emplace_back("patch");
  }
  block.needs_python = block.needs_python || uses_template(recipe.keys, "py");
  return block;
}

}  // namespace kiln
