#include "build/step/pth_files.hpp"

#include "base/installation.hpp"

namespace kiln::build {

Result<bool> add_pth_readers(store::Tree& tree) {
  bool added = false;
  for (const auto& packages : glob_paths(tree.root, "lib*/python*/site-packages")) {
    const fs::path above = packages.parent_path();
    const fs::path name = (above / kPthReaderFolder / "sitecustomize.py").lexically_relative(tree.root);
    // A Python reads its own. A folder that is reached through a link is lib64's twin, or another install's.
    if (glob_paths(packages, "*.pth").empty() || path_exists(above / "os.py") ||
        !has(tree.names, packages.lexically_relative(tree.root).native()))
      continue;
    // An installer may have left the folder read-only.
    std::error_code ignored;
    const fs::perms mode = fs::status(above, ignored).permissions();
    fs::permissions(above, fs::perms::owner_write, fs::perm_options::add, ignored);
    KILN_TRY(write_file(tree.root / name, KILN_TRY(read_file(data_path("modulefiles/sitecustomize.py")))));
    fs::permissions(above, mode, ignored);
    fs::permissions((tree.root / name).parent_path(), mode | fs::perms::owner_write, ignored);
    fs::permissions(tree.root / name, mode & fs::perms(0666), ignored);
    tree.read_again(name);
    added = true;
  }
  return added;
}

}  // namespace kiln::build
