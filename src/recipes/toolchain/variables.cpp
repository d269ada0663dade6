#include "recipes/toolchain/variables.hpp"

namespace kiln::recipes {
namespace {

// The dependencies, then what the toolchain itself brings.
Strings software_to_search(const ToolchainRequest& request) {
  Strings names;
  for (auto name = request.dependencies.rbegin(); name != request.dependencies.rend(); ++name)
    add_once(names, *name);
  const ToolchainKind& kind = toolchain_kind(request.toolchain);
  if (kind.maths != ToolchainKind::Maths::none)
    append(names, split("FFTW.MPI FFTW ScaLAPACK FlexiBLAS OpenBLAS"));
  if (kind.mpi != ToolchainKind::Mpi::none) append(names, split("OpenMPI MPICH"));
  append(names, split("binutils GCCcore"));
  return names;
}

void add_search_flags(const ToolchainRequest& request, const Environment& loaded, Environment& variables) {
  Strings includes = split(variables["CPPFLAGS"]);
  Strings libraries = split(variables["LDFLAGS"]);
  const Strings header_dirs =
      split(value_of(loaded, "CPATH") + ":" + value_of(loaded, "C_INCLUDE_PATH"), ":");
  for (const auto& name : software_to_search(request)) {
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

bool ToolchainRequest::sets_flags() const {
  if (!toolchain.is_system()) return toolchain_kind(toolchain).compiler.has_value();
  return moved || options.stated.size() > options.stated.count(ToolchainOption::rpath);
}

Environment toolchain_variables(const ToolchainRequest& request, const std::string& optarch,
                                const Environment& loaded) {
  if (!request.sets_flags()) return {};
  Environment variables = compiler_variables(request, optarch, loaded);
  add_library_variables(request, loaded, variables);
  add_search_flags(request, loaded, variables);
  // For makefiles that overwrite the plain names.
  for (const auto& [name, value] : Environment(variables)) variables["EBVAR" + name] = value;
  return variables;
}

}  // namespace kiln::recipes
