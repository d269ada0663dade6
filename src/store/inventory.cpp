#include "store/inventory.hpp"

#include <deque>
#include <set>

#include "base/parallel.hpp"
#include "store/easybuild_installs.hpp"
#include "store/journal.hpp"

namespace kiln::store {
namespace {

Strings needed_by(const Install& install, NeededFor needs) {
  return needs == NeededFor::running ? install.dependencies : install.all_dependencies();
}

}  // namespace

Strings Install::all_dependencies() const {
  Strings all = dependencies;
  for (const auto& other : build_dependencies) add_once(all, other);
  return all;
}

Inventory inventory_of(const Store& store) {
  Strings modules;
  for (const auto& dir : glob_paths(store.software, "*/*"))
    modules.push_back(dir.parent_path().filename() / dir.filename());
  std::vector<Install> found(modules.size());
  in_parallel(modules.size(), [&](std::size_t i) {
    const std::string& module = modules[i];
    if (!store.has_tree(module)) {
      if (!glob_paths(store.tree(module), "easybuild/*.eb").empty() && !is_being_installed(store, module))
        found[i] = {module, Install::Tool::easybuild};
    } else if (const auto record = load_record(store.tree(module))) {
      found[i] = {module,
                  Install::Tool::kiln,
                  "",
                  record->installed_at,
                  record->host,
                  record->microarchitecture,
                  record->inputs,
                  record->spec.dependencies,
                  record->build_dependencies};
    } else {
      found[i] = {module, Install::Tool::kiln, record.error().message};
      found[i].dependencies = store.loads_of(module);
    }
  });
  Inventory inventory;
  for (std::size_t i = 0; i < modules.size(); ++i) {
    if (!found[i].module.empty()) inventory[modules[i]] = std::move(found[i]);
  }
  read_easybuild_installs(store, inventory);
  return inventory;
}

StringMap dependents_in(const Inventory& inventory, const Strings& modules, NeededFor needs) {
  std::multimap<std::string, std::string> users;
  for (const auto& [module, install] : inventory) {
    for (const auto& needed : needed_by(install, needs)) users.emplace(needed, module);
  }
  StringMap through;
  for (std::deque<std::string> pending(modules.begin(), modules.end()); !pending.empty();
       pending.pop_front()) {
    for (auto [user, end] = users.equal_range(pending.front()); user != end; ++user) {
      if (through.emplace(user->second, pending.front()).second) pending.push_back(user->second);
    }
  }
  return through;
}

Strings with_dependencies(const Inventory& inventory, const Strings& modules, NeededFor needs) {
  Strings order;
  std::set<std::string> seen;
  // A stack of its own, since a chain may be thousands long. The flag says that its dependencies are done.
  std::vector<std::pair<std::string, bool>> pending;
  for (auto module = modules.rbegin(); module != modules.rend(); ++module)
    pending.emplace_back(*module, false);
  while (!pending.empty()) {
    const auto [module, is_ready] = pending.back();
    pending.pop_back();
    if (is_ready) order.push_back(module);
    if (is_ready || !seen.insert(module).second) continue;
    pending.emplace_back(module, true);
    const auto install = inventory.find(module);
    for (const auto& needed : install == inventory.end() ? Strings{} : needed_by(install->second, needs))
      pending.emplace_back(needed, false);
  }
  return order;
}

}  // namespace kiln::store
