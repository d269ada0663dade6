#include "report/publishable.hpp"

#include "base/json.hpp"

namespace kiln::report {
namespace {

void mask_all_text(Json& json, const Secrets& secrets) {
  if (json.is_string()) json = secrets.mask(json.get<std::string>());
  if (!json.is_structured()) return;
  for (const auto& entry : json.items()) {
    // These are kiln's own words, and must stay what programs compare them with.
    if (!has(Strings{"status", "cause", "tier"}, entry.key())) mask_all_text(entry.value(), secrets);
  }
}

}  // namespace

StringMap reportable_variables(const Environment& environment) {
  StringMap allowed;
  for (const char* name : {"LOADEDMODULES", "MODULEPATH", "CUDA_HOME", "CUDA_VISIBLE_DEVICES",
                           "SLURM_CLUSTER_NAME", "SLURM_JOB_ID", "SLURM_JOB_PARTITION", "SLURM_CPUS_PER_TASK",
                           "SLURM_MEM_PER_NODE", "SLURM_MEM_PER_CPU"}) {
    if (environment.contains(name)) allowed[name] = environment.at(name);
  }
  return allowed;
}

BuildRecord without_secrets(const BuildRecord& record, const Secrets& secrets) {
  Json json = record;
  mask_all_text(json, secrets);
  return json.get<BuildRecord>();
}

}  // namespace kiln::report
