#pragma once

#include "base/environment.hpp"
#include "recipes/toolchain/toolchain.hpp"

namespace kiln::recipes {

// What a recipe asks of its toolchain.
struct ToolchainRequest {
  Toolchain toolchain;
  ToolchainOptions options;
  std::string architecture;
  Strings dependencies;  // their names
  bool moved = false;    // --try-toolchain has replaced the one that it was written for

  // The system's toolchain sets flags only for a recipe that has options, or that was written for another.
  bool sets_flags() const;
};

// CC, CFLAGS, LIBBLAS and the rest, as EasyBuild's recipes expect them. `loaded` has the toolchain and the
// dependencies loaded. `optarch` is flags, GENERIC, or either for each compiler: "GCC:-mavx2;Intel:GENERIC".
Environment toolchain_variables(const ToolchainRequest& request, const std::string& optarch,
                                const Environment& loaded);

// The flags among them that choose the CPU, and whether they mean the one that the compiler runs on.
struct CpuTarget {
  std::string flags;
  bool native = false;
};
CpuTarget cpu_target(const ToolchainRequest& request, const std::string& optarch);

// The two parts of the variables: compilers with their flags, and MPI with the mathematical libraries.
Environment compiler_variables(const ToolchainRequest& request, const std::string& optarch,
                               const Environment& loaded);
void add_library_variables(const ToolchainRequest& request, const Environment& loaded,
                           Environment& variables);

}  // namespace kiln::recipes
