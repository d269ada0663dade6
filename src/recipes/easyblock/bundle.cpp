
#include "recipes/easyblock/python.hpp"
#include "recipes/recipe/parts.hpp"

namespace kiln::recipes {
namespace {

constexpr TextsSetting kCheckedComponents{"sanity_check_components", Stage::checks,
                                          "The components whose own sanity checks run too"};
constexpr FlagSetting kCheckAllComponents{"sanity_check_all_components", Stage::checks, "All of them"};
constexpr TextSetting kAltRoot{"altroot", Stage::environment,
                               "The dependency whose root the module gives as `EBROOTNAME`"};
constexpr TextSetting kAltVersion{"altversion", Stage::environment, "The same for `EBVERSIONNAME`"};

// A module that loads the dependencies, with whatever its components, extensions and postinstallcmds add.
Easyblock as_bundle(Easyblock block, const Recipe& recipe) {
  block.installs_files = false;
  block.root_from = recipe.get(kAltRoot);
  block.version_from = recipe.get(kAltVersion);
  block.checked_components = recipe.get(kCheckedComponents);
  if (recipe.is_on(kCheckAllComponents)) {
    for (const auto& component : parts_of(recipe).components)
      block.checked_components.push_back(component.name);
  }
  return block;
}

Easyblock of_python_packages(const Recipe& recipe) {
  Easyblock block = as_bundle(with_python(recipe), recipe);
  block.filters_extensions = false;
  return block;
}

}  // namespace

EasyblockKind bundle() {
  return {"Bundle",
          [](const Recipe& recipe) { return as_bundle({}, recipe); },
          {&kComponents, &kComponentDefaults, &kComponentEasyblock, &kCheckedComponents, &kCheckAllComponents,
           &kAltRoot, &kAltVersion}};
}

EasyblockKind toolchain_bundle() { return {"Toolchain", bundle().make, bundle().parameters}; }

EasyblockKind python_bundle() {
  return {.name = "PythonBundle",
          .make = of_python_packages,
          .parameters = joined(bundle().parameters, python_package().parameters),
          .part_easyblock = python_package().name,
          .usual_source_urls = python_package().usual_source_urls};
}

}  // namespace kiln::recipes
