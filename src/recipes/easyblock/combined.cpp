// Easyblocks that take their steps from one other and the rest from a second.

#include "recipes/easyblock/make.hpp"
#include "recipes/easyblock/python.hpp"

namespace kiln::recipes {

EasyblockKind cmake_make_cp() {
  const auto make = [](const Recipe& recipe) {
    Easyblock block = cmake_make().make(recipe);
    // What it has built comes before the sources.
    block.install = [copy = make_cp().make(recipe).install](const Context& c) {
      Context built = c;
      built.source_dir = std::exchange(built.start_dir, object_dir(c));
      return copy(built);
    };
    return block;
  };
  return {"CMakeMakeCp", make, joined(cmake_make().parameters, {make_cp().parameter("files_to_copy")})};
}

EasyblockKind cmake_python_package() {
  return {.name = "CMakePythonPackage",
          .make = [](const Recipe& recipe) { return with_python_checks(cmake_make().make(recipe), recipe); },
          .parameters = joined(cmake_make().parameters, python_check_parameters()),
          .builds_extensions = true};
}

// configure and make build it, and pip installs it.
EasyblockKind configure_make_python_package() {
  const auto make = [](const Recipe& recipe) {
    const Easyblock first = configure_make().make(recipe);
    Easyblock block = python_package().make(recipe);
    block.configure = first.configure;
    block.build = first.build;
    block.tools = first.tools;
    return block;
  };
  return {.name = "ConfigureMakePythonPackage",
          .make = make,
          .parameters = joined(configure_parameters(), python_package().parameters),
          .builds_extensions = true};
}

}  // namespace kiln::recipes
