#include "store/installed_inputs.hpp"

namespace kiln {

StringMap InstalledInputs::of(const Strings& modules) {
  StringMap all;
  for (const auto& module : modules) {
    const auto [entry, added] = digests_.try_emplace(module);
    if (added) {
      const InstallRecord record = load_record(store_.usable_tree(module)).value_or(InstallRecord{});
      entry->second = digest_with_dependencies(record.inputs_for_dependents, of(record.spec.dependencies));
    }
    all[module] = entry->second;
  }
  return all;
}

}  // namespace kiln
