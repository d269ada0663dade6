#include "governor/memory/usage.hpp"

#include "base/json.hpp"

namespace kiln::governor {

KILN_JSON(JobRecord, module, file, process, peak, seconds, runs)
KILN_JSON(Rerun, time, module, file, size, reason)
KILN_JSON(MemoryUsage, peak, jobs, heaviest, reruns, ungoverned_peak, ungoverned_process, build_folder_peak,
          temporary_folder_peak, pauses, parked, least, enough, warnings, timeline)

void MemoryUsage::add_sample(double time, Bytes in_use) {
  peak = std::max(peak, in_use);
  if (!timeline.empty() && time - timeline.back().first < stretch) {
    timeline.back().second = std::max(timeline.back().second, in_use);
    return;
  }
  timeline.emplace_back(std::round(time * 1000) / 1000, in_use);
  if (timeline.size() < 1000) return;
  stretch = time / 500;
  for (const auto& [when, size] : std::exchange(timeline, {})) add_sample(when, size);
}

void MemoryUsage::add_job(JobRecord job) {
  ++jobs;
  const auto place = std::find_if(heaviest.begin(), heaviest.end(),
                                  [&](const JobRecord& other) { return other.peak < job.peak; });
  heaviest.insert(place, std::move(job));
  if (heaviest.size() > 20) heaviest.pop_back();
}

void MemoryUsage::add_totals(const MemoryUsage& other) {
  pauses += other.pauses;
  parked += other.parked;
  build_folder_peak = std::max(build_folder_peak, other.build_folder_peak);
  temporary_folder_peak = std::max(temporary_folder_peak, other.temporary_folder_peak);
  least = std::max(least, other.least);
  enough = std::max(enough, other.enough);
  for (const auto& warning : other.warnings) add_once(warnings, warning);
}

}  // namespace kiln::governor
