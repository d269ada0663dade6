#include "recipes/toolchain/rpath.hpp"

#include "base/installation.hpp"

namespace kiln::recipes {

StringMap rpath_wrappers(const std::string& search_path, const fs::path& install_dir,
                         const fs::path& build_dir) {
  const std::string always = shell_join(
      {install_dir / "lib", install_dir / "lib64", "$ORIGIN", "$ORIGIN/../lib", "$ORIGIN/../lib64"});
  StringMap scripts;
  for (const auto& name :
       split("cc c++ gcc g++ gfortran clang clang++ flang icc icpc ifort icx icpx ifx nvc nvc++ nvfortran "
             "ld ld.bfd ld.gold ld.lld")) {
    const fs::path real = find_program(name, search_path);
    if (real.empty()) continue;
    scripts[name] = fmt::format("#!/bin/bash\nreal={} linker={} skipped={}\nalways=({})\nsource {}\n",
                                shell_quote(real), name.starts_with("ld") ? "" : "-Wl,",
                                shell_quote(build_dir), always, shell_quote(helper_path("rpath-wrapper.sh")));
  }
  return scripts;
}

}  // namespace kiln::recipes
