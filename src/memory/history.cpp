#include "memory/history.hpp"

#include "base/json.hpp"

namespace kiln {

// Lists of pairs: an ordered JSON object takes quadratic time to fill, and a build has thousands of jobs.
using JobSizes = std::vector<std::pair<std::string, Bytes>>;
struct StoredHistory {
  JobSizes peaks;
  JobSizes outgrew;
};
KILN_JSON(StoredHistory, peaks, outgrew)

Result<MemoryHistory> MemoryHistory::load(const fs::path& file) {
  if (!path_exists(file)) return MemoryHistory{};
  const auto stored = KILN_TRY(load_document<StoredHistory>(file));
  return MemoryHistory{{stored.peaks.begin(), stored.peaks.end()},
                       {stored.outgrew.begin(), stored.outgrew.end()}};
}

Result<> MemoryHistory::save(const fs::path& file) const {
  return save_document(file, StoredHistory{{peaks.begin(), peaks.end()}, {outgrew.begin(), outgrew.end()}});
}

void MemoryHistory::update(const MemoryHistory& newer) {
  for (const auto& [key, peak] : newer.peaks) {
    peaks[key] = peak;
    outgrew.erase(key);
  }
  for (const auto& [key, budget] : newer.outgrew) outgrew[key] = std::max(outgrew[key], budget);
}

Bytes MemoryHistory::need_of(const std::string& key) const {
  return std::max(peaks.contains(key) ? peaks.at(key) : 0, outgrew.contains(key) ? outgrew.at(key) + 1 : 0);
}

std::string MemoryHistory::heaviest() const {
  std::string heaviest;
  for (const auto* jobs : {&peaks, &outgrew}) {
    for (const auto& job : *jobs) {
      if (need_of(job.first) > need_of(heaviest)) heaviest = job.first;
    }
  }
  return heaviest;
}

std::string JobContext::name_of(const fs::path& file) const {
  const fs::path relative = file.lexically_normal().lexically_relative(dir);
  return !relative.empty() && stays_inside(relative) ? relative : file.lexically_normal();
}

std::string JobContext::key_of(const std::string& name) const { return replace_all(name, version, "*"); }

}  // namespace kiln
