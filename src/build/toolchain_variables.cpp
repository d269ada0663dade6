#include "build/toolchain_variables.hpp"

#include "store/modulefile.hpp"

namespace kiln {
namespace {

// The dependencies, then what the toolchain itself brings.
Strings software_to_search(const Recipe& recipe) {
  Strings names;
  for (auto dependency = recipe.dependencies.rbegin(); dependency != recipe.dependencies.rend(); ++dependency)
    add_once(names, dependency->name);
  const ToolchainKind& kind = toolchain_kind(recipe.toolchain);
  if (kind.maths != ToolchainKind::Maths::none)
    append(names, split("FFTW.MPI FFTW ScaLAPACK FlexiBLAS OpenBLAS"));
  if (kind.mpi != ToolchainKind::Mpi::none) append(names, split("OpenMPI MPICH"));
  append(names, split("binutils GCCcore"));
  return names;
}

void add_search_flags(const Recipe& recipe, const Environment& loaded, Environment& variables) {
  Strings includes = split(variables["CPPFLAGS"]);
  Strings libraries = split(variables["LDFLAGS"]);
  const Strings header_dirs =
      split(value_of(loaded, "CPATH") + ":" + value_of(loaded, "C_INCLUDE_PATH"), ":");
  for (const auto& name : software_to_search(recipe)) {
    const fs::path root = root_of(loaded, name);
    // These variables are split at blanks; CPATH and LIBRARY_PATH still lead to such a folder.
    if (root.empty() || contains(root.native(), " ")) continue;
    for (const auto& dir : header_dirs) {
      if (dir.starts_with(root.native() + "/")) add_once(includes, "-I" + dir);
    }
    for (const char* dir : {"lib64", "lib"}) {
      if (is_dir(root / dir)) add_once(libraries, "-L" + (root / dir).native());
    }
  }
  variables["CPPFLAGS"] = join(includes, " ");
  variables["LDFLAGS"] = join(libraries, " ");
}

}  // namespace

fs::path root_of(const Environment& loaded, const std::string& software) {
  const fs::path root = value_of(loaded, "EBROOT" + variable_stem(software));
  return root.is_absolute() ? root : fs::path();  // allow_system_deps sets it to a name
}

Environment toolchain_variables(const Recipe& recipe, const std::string& optarch, const Environment& loaded) {
  if (recipe.toolchain.is_system() && recipe.follows_easybuild) return {{"CC", "gcc"}, {"CXX", "g++"}};
  if (!toolchain_kind(recipe.toolchain).compiler) return {};
  Environment variables = compiler_variables(recipe, optarch, loaded);
  add_library_variables(recipe, loaded, variables);
  add_search_flags(recipe, loaded, variables);
  // For makefiles that overwrite the plain names.
  for (const auto& [name, value] : Environment(variables)) variables["EBVAR" + name] = value;
  return variables;
}

}  // namespace kiln
