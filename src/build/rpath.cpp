#include "build/rpath.hpp"

#include "base/installation.hpp"

namespace kiln {

bool uses_rpath(const Recipe& recipe, const BuildOptions& options) {
  return !options.disable_rpath &&
         recipe.keys["toolchainopts"]["rpath"].as_bool().value_or(recipe.follows_easybuild);
}

Result<> wrap_linkers(Workspace& workspace, const fs::path& dir) {
  const fs::path& root = workspace.install_dir;
  const std::string always =
      shell_join({root / "lib", root / "lib64", "$ORIGIN", "$ORIGIN/../lib", "$ORIGIN/../lib64"});
  for (const auto& name :
       split("cc c++ gcc g++ gfortran clang clang++ flang icc icpc ifort icx icpx ifx nvc nvc++ nvfortran "
             "ld ld.bfd ld.gold ld.lld")) {
    const fs::path real = find_program(name, workspace.environment["PATH"]);
    if (real.empty()) continue;
    KILN_TRY(write_file(
        dir / name,
        fmt::format("#!/bin/bash\nreal={} linker={} skipped={}\nalways=({})\nsource {}\n", shell_quote(real),
                    name.starts_with("ld") ? "" : "-Wl,", shell_quote(workspace.build_dir), always,
                    shell_quote(helper_path("rpath-wrapper.sh"))),
        Executable::yes));
  }
  prepend_path(workspace.environment, "PATH", dir);
  return {};
}

}  // namespace kiln
