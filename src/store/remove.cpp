#include "store/remove.hpp"

#include <sys/resource.h>

#include <set>

#include "base/json.hpp"
#include "store/hierarchy.hpp"
#include "store/lock.hpp"
#include "store/notes.hpp"
#include "store/transaction.hpp"

namespace kiln::store {
namespace {

// What a module that loads the name alone needs: nothing, as long as one version stays.
Strings last_versions(const Inventory& inventory, const std::set<std::string>& leaving,
                      const std::string& name) {
  Strings versions;
  for (auto entry = inventory.lower_bound(name + "/");
       entry != inventory.end() && entry->second.name() == name; ++entry) {
    if (!leaving.contains(entry->first)) return {};
    versions.push_back(entry->first);
  }
  return versions;
}

// One store may have a flat tree of modules and a hierarchy.
Result<> remove_from_other_trees(const Store& store, const std::string& module) {
  for (const auto& folder : module_folders_of(store)) {
    Store other = store;
    other.modules = folder;
    other.hierarchical = is_hierarchical(other.module_path());
    const std::vector<fs::path> files = other.module_files(module);
    if (folder == store.modules || std::none_of(files.begin(), files.end(), [&](const fs::path& file) {
          return leads_to(file, store.tree(module));
        }))
      continue;
    const ModulePlace place = other.place_of(module);
    for (const auto& name : {place.name, hidden_name(place.name)})
      KILN_TRY(other.remove_module_named({place.dir, name}));
  }
  return {};
}

// Another tool's module needs one that it names, and one that opens its level.
void add_users_in_hierarchy(const Store& store, const Strings& modules, Dependents& dependents) {
  std::vector<InstallRecord> records;
  for (const auto& module : modules)
    records.push_back(load_record(store.tree(module)).value_or(InstallRecord{}));
  for (const auto& dir : levels_in(store.module_path())) {
    const std::string level = dir.lexically_relative(store.module_path());
    for (const auto& file : module_files_in(dir)) {
      const std::string name = plain_name(
          file.lexically_relative(dir).replace_extension(file.extension() == ".lua" ? "" : file.extension()));
      // The inventory has spoken for EasyBuild's installs.
      if (module_origin(dir, name) != ModuleOrigin::other || contains(read_value(file), "EBDEVEL")) continue;
      const Strings loads = modules_loaded_by(dir, name);
      for (const auto& record : records) {
        const recipes::Placement& place = record.place;
        const bool sees_it = place.level == level || place.level == "Core";
        if (place.opens == level || (sees_it && (has(loads, place.name) || has(loads, record.spec.name))))
          add_once(dependents[record.module], level + "/" + name);
      }
    }
  }
}

}  // namespace

Result<Dependents> dependents_of(const Store& store, const Inventory& inventory, const Strings& modules) {
  if (const Strings closed = store.unreadable_folders(); !closed.empty())
    return fail("cannot tell what needs it, because kiln cannot read {}", first_few(closed, 3));
  const std::set<std::string> leaving(modules.begin(), modules.end());
  Dependents dependents;
  const auto note = [&](const std::string& user, const std::string& label, const Strings& needs) {
    for (const auto& module : leaving.contains(user) ? Strings{} : needs) {
      if (leaving.contains(plain_name(module))) add_once(dependents[plain_name(module)], label);
    }
  };
  const auto note_loads = [&](const std::string& user, const Strings& loads) {
    for (const auto& name : loads)
      note(user, user, contains(name, "/") ? Strings{name} : last_versions(inventory, leaving, name));
  };
  for (const auto& [module, install] : inventory) note_loads(module, install.needs(NeededFor::running));
  for (const auto& journal : open_journals(store))
    note(journal.module, journal.module + " (being built)", journal.dependencies);
  std::vector<fs::path> files = module_files_in(store.module_path());
  // A site's own module may have no version, or lie deeper.
  for (const auto& pattern : store.hierarchical ? Strings{} : Strings{"*", "*/*/*", "*/*/*/*"})
    append(files, glob_paths(store.module_path(), pattern));
  for (const auto& file : files) {
    std::string module = plain_name(file.lexically_relative(store.module_path()));
    if (module.ends_with(".lua")) module.resize(module.size() - 4);
    if (store.has_tree(module) || is_dir(file)) continue;
    note(module, module, words_of_module_file(file));
    note_loads(module, modules_loaded_by(store.module_path(), module));
  }
  if (store.hierarchical) add_users_in_hierarchy(store, modules, dependents);
  return dependents;
}

Result<Strings> removable_among(const Store& store, const Inventory& inventory, Strings candidates) {
  Strings needed;
  for (const auto& entry : KILN_TRY(dependents_of(store, inventory, candidates)))
    needed.push_back(entry.first);
  needed = with_dependencies(inventory, needed, NeededFor::running);
  const std::set<std::string> staying(needed.begin(), needed.end());
  std::erase_if(candidates, [&](const std::string& module) { return staying.contains(module); });
  return candidates;
}

Result<Strings> orphans_in(const Store& store, const Inventory& inventory, const Strings& leaving) {
  std::set<std::string> spared(leaving.begin(), leaving.end());
  Strings wanted;
  for (const auto& [module, install] : inventory) {
    if (!spared.contains(module) &&
        (install.tool != Install::Tool::kiln || !came_as_dependency(store, module)))
      wanted.push_back(module);
  }
  for (const auto& journal : open_journals(store)) append(wanted, journal.dependencies);
  for (const auto& module : with_dependencies(inventory, wanted, NeededFor::building_or_running))
    spared.insert(module);
  Strings candidates = leaving;
  for (const auto& entry : inventory) {
    if (!spared.contains(entry.first)) candidates.push_back(entry.first);
  }
  Strings orphans = KILN_TRY(removable_among(store, inventory, candidates));
  std::erase_if(orphans, [&](const std::string& module) { return spared.contains(module); });
  return orphans;
}

Strings dependents_first(const Inventory& inventory, const Strings& modules) {
  const std::set<std::string> leaving(modules.begin(), modules.end());
  Strings order = with_dependencies(inventory, modules, NeededFor::running);
  std::erase_if(order, [&](const std::string& module) { return !leaving.contains(module); });
  return {order.rbegin(), order.rend()};
}

Result<Dependents> remove_modules(const Store& store, Strings modules,
                                  const std::function<void(const std::string&)>& say) {
  // Each lock is an open file.
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  std::sort(modules.begin(), modules.end());  // two that take the same locks must take them in the same order
  std::vector<ModuleLock> locks;
  for (const auto& module : modules) {
    locks.push_back(KILN_TRY(ModuleLock::take(store, module, [&](const std::string& holder) {
      say(fmt::format("== {}: waiting for {}", module, holder));
    })));
  }
  const Inventory inventory = inventory_with_contents(store, say);  // only now, under the locks
  Dependents dependents = KILN_TRY(dependents_of(store, inventory, modules));
  // In this order, an interruption leaves no module without what it needs.
  for (const auto& module : dependents.empty() ? dependents_first(inventory, modules) : Strings{}) {
    if (store.has_tree(module)) KILN_TRY(remove_module(store, module));
  }
  return dependents;
}

Result<> remove_module(const Store& store, const std::string& module) {
  KILN_TRY(recover_module(store, module));
  // It works on an install with a damaged record too.
  const auto record = load_record(store.tree(module));
  if (!record && is_newer_document(record_file(store.tree(module)))) return tl::unexpected(record.error());
  // If kiln dies before the tree has gone, this brings its module back.
  Journal journal{module, record ? record->transaction : "", store.software, store.modules,
                  !is_file(store.module_file(store.name_to_load(module), ModuleSyntax::lua))};
  journal.hierarchical = store.hierarchical;
  const bool undoable = !journal.id.empty();
  if (undoable) KILN_TRY(journal.save(store));
  KILN_TRY(remove_from_other_trees(store, module));
  const auto [level, name] = store.place_of(module);
  for (const auto& each : {name, hidden_name(name)}) KILN_TRY(store.remove_module_named({level, each}));
  if (const fs::path dir = (level / name).parent_path(); is_dir(dir)) KILN_TRY(sync_path(dir));
  KILN_TRY(move_path(store.tree(module), store.beside_tree(module, "old-" + random_id())));
  KILN_TRY(forget_notes(store, module));
  return undoable ? settle(store, journal, AtFinalPath::not_known)
                  : sync_path(store.tree(module).parent_path());
}

}  // namespace kiln::store
