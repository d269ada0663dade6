#include "recipes/toolchain/variables.hpp"

#include <doctest/doctest.h>

namespace kiln::recipes {

TEST_CASE("the_system_toolchain_honours_options_and_stays_portable") {
  ToolchainRequest request{.architecture = "x86_64"};
  CHECK(toolchain_variables(request, "", {}).empty());
  request.options.stated = {{ToolchainOption::rpath, "true"}};
  CHECK(toolchain_variables(request, "GENERIC", {}).empty());
  request.options.stated = {{ToolchainOption::pic, "true"}, {ToolchainOption::cstd, "c99"}};
  CHECK(toolchain_variables(request, "", {})["CFLAGS"] ==
        "-O2 -ftree-vectorize -fno-math-errno -fPIC -std=c99");
  CHECK(cpu_target(request, "-mavx2").flags == "-mavx2");
  request.options.stated = {{ToolchainOption::usempi, "true"}};
  CHECK(toolchain_variables(request, "", {})["CC"] == "mpicc");
}

TEST_CASE("a_recipe_that_was_moved_to_the_system_toolchain_still_has_its_variables") {
  CHECK(toolchain_variables({.architecture = "x86_64", .moved = true}, "", {})["FC"] == "gfortran");
}

TEST_CASE("the_cpu_target_says_when_it_means_this_node") {
  ToolchainRequest request{{"GCC", "13"}, {}, "x86_64"};
  CHECK(cpu_target(request, "").native);
  CHECK(cpu_target(request, "Intel:GENERIC").native);
  CHECK(cpu_target(request, "GCC:GENERIC").flags == "-march=x86-64 -mtune=generic");
  CHECK_FALSE(cpu_target(request, "GENERIC").native);
  request.options.stated = {{ToolchainOption::optarch, "false"}};
  CHECK(cpu_target(request, "-mavx2").flags.empty());
}

}  // namespace kiln::recipes
