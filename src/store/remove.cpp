#include "store/remove.hpp"

#include "base/json.hpp"
#include "store/transaction.hpp"

namespace kiln {

Result<std::map<std::string, Strings>> dependents_of(const Store& store, const Strings& modules) {
  if (const Strings closed = store.unreadable_folders(); !closed.empty())
    return fail("cannot tell what needs it, because kiln cannot read {}", first_few(closed, 3));
  std::map<std::string, Strings> dependents;
  const auto note = [&](const std::string& user, const std::string& label, const Strings& needs) {
    for (const auto& module : has(modules, user) ? Strings{} : needs) {
      if (has(modules, module)) add_once(dependents[module], label);
    }
  };
  for (const auto& module : store.installed_modules()) note(module, module, store.loads_of(module));
  for (const auto& journal : open_journals(store))
    note(journal.module, journal.module + " (being built)", journal.dependencies);
  for (const auto& file : glob_paths(store.module_path(), "*/*")) {
    std::string module = file.lexically_relative(store.module_path());
    if (module.ends_with(".lua")) module.resize(module.size() - 4);
    if (!store.has_tree(module))
      note(module, module, split(read_file(file, 4 * kMiB).value_or(""), " \t\n\"'(){},"));
  }
  return dependents;
}

Result<> remove_module(const Store& store, const std::string& module) {
  KILN_TRY(recover_module(store, module));
  // It works on an install with a damaged record too.
  const auto record = load_record(store.tree(module));
  if (!record && is_newer_document(record_file(store.tree(module)))) return tl::unexpected(record.error());
  // If kiln dies before the tree has gone, this brings its module back.
  const Journal journal{module, record ? record->transaction : "", store.software, store.modules,
                        !is_file(store.module_file(module, ModuleSyntax::lua))};
  const bool undoable = !journal.id.empty();
  if (undoable) KILN_TRY(journal.save(store));
  for (const auto& file : {module + ".lua", module}) {
    for (const auto& folder : list_dir(store.modules)) {
      std::error_code none;
      if (fs::is_symlink(folder / file, none) &&
          fs::equivalent(folder / file, store.module_path() / file, none))
        KILN_TRY(remove_tree(folder / file));
    }
    KILN_TRY(remove_tree(store.module_path() / file));
  }
  if (module_origin(store.module_path(), module) == ModuleOrigin::kiln)
    KILN_TRY(remove_alias(store.module_path(), module));
  if (const fs::path dir = (store.module_path() / module).parent_path(); is_dir(dir))
    KILN_TRY(sync_path(dir));
  KILN_TRY(move_path(store.tree(module), store.beside_tree(module, "old-" + random_id())));
  return undoable ? settle(store, journal, AtFinalPath::not_known)
                  : sync_path(store.tree(module).parent_path());
}

}  // namespace kiln
