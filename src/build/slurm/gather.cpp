#include "build/slurm/gather.hpp"

namespace kiln::build {

void gather_record(const report::BuildRecord& job, report::BuildRecord& whole) {
  whole.refused = whole.refused || job.refused;
  for (const auto& finding : job.findings) {
    const auto same =
        std::find_if(whole.findings.begin(), whole.findings.end(),
                     [&](const probes::Finding& known) { return known.summary() == finding.summary(); });
    if (same == whole.findings.end()) {
      whole.findings.push_back(finding);
    } else {
      for (const auto& module : finding.needed_by) add_once(same->needed_by, module);
    }
  }

  governor::MemoryUsage& memory = whole.memory;
  if (job.peak_memory > memory.peak) {
    memory.peak = job.peak_memory;
    whole.budget = job.budget;
    whole.jobs = job.jobs;
  }
  const int governed = memory.jobs + job.memory.jobs;
  for (const auto& heavy : job.memory.heaviest) memory.add_job(heavy);
  memory.jobs = governed;
  append(memory.reruns, job.memory.reruns);
  memory.add_totals(job.memory);
}

}  // namespace kiln::build
