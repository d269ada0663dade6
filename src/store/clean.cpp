#include "store/clean.hpp"

#include "store/lock.hpp"
#include "store/transaction.hpp"

namespace kiln {

Result<std::vector<fs::path>> clean_store(const Store& store, DryRun dry_run) {
  std::vector<fs::path> removed;
  // Every module that kiln has ever worked on here has a lock file.
  const fs::path locks = store.state() / "locks";
  for (const auto& file : glob_paths(locks, "*/*")) {
    const std::string module = file.lexically_relative(locks);
    const auto lock = KILN_TRY(ModuleLock::try_take(store, module));
    if (!lock) continue;
    KILN_TRY(recover_module(store, module));
    const fs::path retired = store.beside_tree(module, "old-*");
    std::vector<fs::path> leftovers = glob_paths(retired.parent_path(), retired.filename());
    append(leftovers, {store.beside_tree(module, "new"), store.build_dir(module)});
    for (const auto& path : leftovers) {
      if (!path_exists(path)) continue;
      if (dry_run == DryRun::no) KILN_TRY(remove_tree(path));
      removed.push_back(path);
    }
  }
  return removed;
}

}  // namespace kiln
