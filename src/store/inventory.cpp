#include "store/inventory.hpp"

#include <deque>
#include <set>

#include "base/parallel.hpp"
#include "store/contents/tree.hpp"
#include "store/easybuild_installs.hpp"
#include "store/journal.hpp"
#include "store/notes.hpp"

namespace kiln::store {
namespace {

// To load the module might take the module tool. Its usual folders tell nearly as much.
Environment usual_paths_of(const Store& store, const Inventory& inventory, const std::string& module) {
  Environment environment;
  for (const auto& loaded : with_dependencies(inventory, {module}, NeededFor::running)) {
    const fs::path tree = store.usable_tree(loaded);
    prepend_path(environment, "PATH", tree / "bin");
    for (const char* folder : {"lib64", "lib"}) prepend_path(environment, "LD_LIBRARY_PATH", tree / folder);
  }
  return environment;
}

}  // namespace

Strings Install::needs(NeededFor purpose) const {
  Strings all = dependencies;
  for (const auto& loaded : loaded_by_footer) add_once(all, loaded);
  for (const auto& used : contents ? contents->uses : Strings{}) add_once(all, used);
  // Files that kiln cannot read may use whatever they were built with.
  if (purpose == NeededFor::building_or_running || (contents && !contents->unread.empty())) {
    for (const auto& other : build_dependencies) add_once(all, other);
  }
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
                  record->build_dependencies,
                  record->contents,
                  modules_loaded_in(footer_in(store.syntax, record->spec)),
                  record->built_on,
                  record->recipe_file,
                  record->site_file};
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

Inventory inventory_with_contents(const Store& store, const std::function<void(const std::string&)>& say) {
  constexpr std::size_t kWorthTelling = 20;
  Inventory inventory = inventory_of(store);
  Strings unread;
  for (auto& [module, install] : inventory) {
    if (!install.contents) install.contents = noted_contents(store, module);
    if (!install.contents) unread.push_back(module);
  }
  if (say && unread.size() >= kWorthTelling)
    say(fmt::format("kiln: reading the files of {} that have no record of their contents",
                    counted(unread.size(), "install")));
  // Each is read by what the others' recipes say, so the order does not matter.
  std::vector<Contents> found;
  for (const auto& module : unread) {
    const std::string state = state_of_install(store, module);
    found.push_back(contents_of(store, module, read_tree(store, store.tree(module)),
                                usual_paths_of(store, inventory, module),
                                load_record(store.tree(module)).value_or(InstallRecord{}).spec));
    if (found.back().unread.empty()) note_contents(store, module, {state, found.back()});
  }
  for (std::size_t i = 0; i < unread.size(); ++i) inventory.at(unread[i]).contents = std::move(found[i]);
  return inventory;
}

StringMap dependents_in(const Inventory& inventory, const Strings& modules, NeededFor needs) {
  std::multimap<std::string, std::string> users;
  for (const auto& [module, install] : inventory) {
    for (const auto& needed : install.needs(needs)) users.emplace(needed, module);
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
    for (const auto& needed : install == inventory.end() ? Strings{} : install->second.needs(needs))
      pending.emplace_back(needed, false);
  }
  return order;
}

}  // namespace kiln::store
