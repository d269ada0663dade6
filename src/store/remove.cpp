#include "store/remove.hpp"

#include "store/transaction.hpp"

namespace kiln {

Result<std::map<std::string, Strings>> dependents_of(const Store& store, const Strings& modules) {
  std::map<std::string, Strings> dependents;
  const auto note = [&](const std::string& user, const std::string& label, const Strings& needs) {
    for (const auto& module : has(modules, user) ? Strings{} : needs) {
      if (has(modules, module)) add_once(dependents[module], label);
    }
  };
  for (const auto& module : store.installed_modules())
    note(module, module, KILN_TRY(load_record(store.tree(module))).spec.dependencies);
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
  const InstallRecord record = KILN_TRY(load_record(store.tree(module)));
  if (!record.spec.alias_of.empty()) KILN_TRY(remove_alias(store.module_path(), module));
  for (const auto& file : {module + ".lua", module}) {
    if (!record.module_class.empty()) KILN_TRY(remove_tree(store.modules / record.module_class / file));
    KILN_TRY(remove_tree(store.module_path() / file));
  }
  return move_path(store.tree(module), store.beside_tree(module, "old-" + random_id()));
}

}  // namespace kiln
