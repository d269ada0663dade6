#include "store/clean.hpp"

#include "store/lock.hpp"
#include "store/transaction.hpp"

namespace kiln::store {

std::vector<fs::path> leftovers_of(const Store& store, const std::string& module) {
  std::vector<fs::path> paths;
  for (const fs::path& retired :
       {store.beside_tree(module, "old-*"), store.beside_tree(module, "new.old-*"),
        store.beside_tree(module, "view.old-*"), store.beside_build_dir(module, "*")})
    append(paths, glob_paths(retired.parent_path(), retired.filename()));
  append(paths, {store.beside_tree(module, "new"), store.build_dir(module)});
  std::erase_if(paths, [](const fs::path& path) { return !path_exists(path); });
  return paths;
}

Result<std::vector<fs::path>> clean_store(const Store& store, DryRun dry_run) {
  std::vector<fs::path> removed;
  Strings faults;  // another user's files are no reason to leave the rest
  // Every module that kiln has ever worked on here has a lock file.
  const fs::path locks = store.state() / "locks";
  for (const auto& file : glob_paths(locks, "*/*")) {
    const std::string module = file.lexically_relative(locks);
    const auto lock = KILN_TRY(ModuleLock::try_take(store, module));
    if (!lock) continue;
    if (const auto settled = recover_module(store, module); !settled) {
      faults.push_back(settled.error().message);
      continue;
    }
    for (const auto& path : leftovers_of(store, module)) {
      const Result<> gone = dry_run == DryRun::no ? remove_tree(path) : Result<>();
      gone ? removed.push_back(path) : faults.push_back(gone.error().message);
    }
  }
  if (!faults.empty())
    return fail("{}\nthe other {} went", join(faults, "\n"), counted(removed.size(), "folder"));
  return removed;
}

}  // namespace kiln::store
