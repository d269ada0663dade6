#include "store/built_on.hpp"

#include <set>

#include "store/contents/uses.hpp"
#include "store/installed_inputs.hpp"

namespace kiln::store {
namespace {

// Empty for a module that is in neither store.
std::string mark_of(const Store& store, const std::string& module, const Result<InstallRecord>& record) {
  if (!record) return has_folder(store, module) ? "foreign" : "";
  return record->inputs_for_dependents.empty() ? record->installed_at : record->inputs_for_dependents;
}

bool may_hold_more(const InstallRecord& record, const fs::path& tree) {
  if (!record.built_on || !record.contents || !record.contents->packages.empty()) return true;
  const Result<recipes::Inputs> inputs = load_inputs(tree);
  return !inputs || std::any_of(inputs->items.begin(), inputs->items.end(),
                                [](const recipes::Input& input) { return !input.part.empty(); });
}

// For an install whose record does not list what it was built on. Empty if none has changed.
std::string changed_dependency(const Store& store, const Inventory& inventory, const Install& install,
                               InstalledInputs& installed) {
  if (const auto inputs = load_inputs(store.tree(install.module)); inputs && !install.inputs.empty()) {
    for (const recipes::Input& input : inputs->items) {
      if (input.kind == recipes::InputKind::dependency && !installed.was_built_on_these_installs(input))
        return input.name;
    }
    return "";
  }
  for (const auto& module : with_dependencies(inventory, {install.module}, NeededFor::building_or_running)) {
    const auto other = inventory.find(module);
    if (other == inventory.end() ? !has_folder(store, module)
                                 : other->second.installed_at > install.installed_at)
      return module;
  }
  return "";
}

}  // namespace

BuiltOn built_on(const Store& store, const Strings& dependencies) {
  BuiltOn all;
  std::set<std::string> seen;
  for (Strings pending = dependencies; !pending.empty();) {
    const std::string module = std::move(pending.back());
    pending.pop_back();
    if (!seen.insert(module).second) continue;
    const fs::path tree = store.usable_tree(module);
    const Result<InstallRecord> record = load_record(tree);
    Strings& marks = all[module];
    if (const std::string mark = mark_of(store, module, record);
        !mark.empty() && (!record || may_hold_more(*record, tree)))
      add_once(marks, mark);
    append(pending, record ? record->spec.dependencies : store.loads_of(module));
    if (!record) continue;
    if (record->contents) append(pending, record->contents->uses);
    if (!record->built_on) append(pending, record->build_dependencies);
    for (const auto& [below, earlier] : record->built_on.value_or(BuiltOn{})) {
      Strings& known = all[below];
      for (const auto& mark : earlier) add_once(known, mark);
    }
  }
  return all;
}

Strings formerly_below(const Inventory& inventory, const Install& install) {
  if (!install.built_on) return {};
  BuiltOn left = *install.built_on;
  for (const auto& module : with_dependencies(inventory, {install.module}, NeededFor::building_or_running))
    left.erase(module);
  Strings modules;
  for (const auto& entry : left) modules.push_back(entry.first);
  return modules;
}

StringMap doubts_about_builds(const Store& store, const Inventory& inventory) {
  StringMap marks;
  const auto changed_holder = [&](const BuiltOn& below) -> std::string {
    for (const auto& [module, then] : below) {
      if (then.empty()) continue;
      const auto [now, is_new] = marks.try_emplace(module);
      if (is_new) now->second = mark_of(store, module, load_record(store.usable_tree(module)));
      if (then != Strings{now->second}) return module;
    }
    return "";
  };
  InstalledInputs installed(store, nullptr);
  Strings older;
  for (const auto& [module, install] : inventory) {
    if (!install.built_on && install.tool == Install::Tool::kiln && install.fault.empty())
      older.push_back(module);
  }
  for (const auto& module : with_dependencies(inventory, older, NeededFor::running))
    installed.look_at(module);
  StringMap doubts;
  const auto note = [&](const std::string& module, const std::string& changed) {
    if (!changed.empty())
      doubts[module] = fmt::format("it was built with {}, which has changed or gone since", changed);
  };
  for (const auto& module : older)
    note(module, changed_dependency(store, inventory, inventory.at(module), installed));
  for (const auto& [module, install] : inventory) {
    if (install.built_on) note(module, changed_holder(*install.built_on));
  }
  return doubts;
}

}  // namespace kiln::store
