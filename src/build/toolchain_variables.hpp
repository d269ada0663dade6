#pragma once

#include "base/process.hpp"
#include "recipe/toolchains.hpp"

namespace kiln {

// The root of a loaded module's software, from EBROOTNAME; empty when it is not loaded.
fs::path root_of(const Environment& loaded, const std::string& software);

// CC, CFLAGS, LIBBLAS and the rest, as EasyBuild's recipes expect them. `loaded` has the toolchain and the
// dependencies loaded. `optarch` is flags, GENERIC, or either for each compiler: "GCC:-mavx2;Intel:GENERIC".
Environment toolchain_variables(const Recipe& recipe, const std::string& optarch, const Environment& loaded);

// The two parts of that: compilers with their flags, and MPI with the mathematical libraries.
Environment compiler_variables(const Recipe& recipe, const std::string& optarch, const Environment& loaded);
void add_library_variables(const Recipe& recipe, const Environment& loaded, Environment& variables);

}  // namespace kiln
