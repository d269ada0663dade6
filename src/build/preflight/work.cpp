#include "build/preflight/work.hpp"

namespace kiln::build {

Work work_for(const recipes::PlannedModule& planned, const store::Store& store, const BuildOptions& options) {
  if (!planned.recipe) return Work::nothing;
  if (planned.redo == recipes::Redo::module) return Work::write_module;
  if (options.module_only)
    return planned.requested || !planned.installed ? Work::write_module : Work::nothing;
  if (planned.redo == recipes::Redo::build) return Work::build;
  const auto is_unfinished = [&] {
    return path_exists(store.build_dir(planned.module) / kCheckpointFile) ||
           path_exists(store.hidden_build_dir(planned.module) / kCheckpointFile);
  };
  if (planned.requested && (options.rebuild || (options.resume && is_unfinished()))) return Work::build;
  if (!store.has_tree(planned.module)) return planned.installed ? Work::nothing : Work::build;
  return store.has_module_file(planned.module, store.syntax) ? Work::nothing : Work::write_module;
}

Strings reasons_for_handover(const recipes::PlannedModule& planned, const store::Store& store) {
  Strings reasons = recipes::unsupported_in(*planned.recipe);
  if (store.hierarchical && planned.place.level.empty())
    reasons.push_back(
        fmt::format("this use of {} in a hierarchical module tree", planned.recipe->toolchain.name));
  return reasons;
}

}  // namespace kiln::build
