#include "governor/memory/history.hpp"

#include <cmath>

#include "base/json.hpp"
#include "base/pattern.hpp"

namespace kiln::governor {

// Lists of pairs: an ordered JSON object takes quadratic time to fill, and a build has thousands of jobs.
using JobSizes = std::vector<std::pair<std::string, Bytes>>;
struct StoredHistory {
  JobSizes peaks;
  JobSizes outgrew;
  std::vector<std::pair<std::string, double>> seconds;
  std::set<std::string> programs;
};
KILN_JSON(StoredHistory, peaks, outgrew, seconds, programs)

Result<MemoryHistory> MemoryHistory::load(const fs::path& file) {
  if (!path_exists(file)) return MemoryHistory{};
  const auto stored = KILN_TRY(load_document<StoredHistory>(file));
  return MemoryHistory{{stored.peaks.begin(), stored.peaks.end()},
                       {stored.outgrew.begin(), stored.outgrew.end()},
                       {stored.seconds.begin(), stored.seconds.end()},
                       stored.programs};
}

Result<MemoryHistory> MemoryHistory::shipped_with(const fs::path& recipe_file, const std::string& name) {
  if (name.empty()) return MemoryHistory{};
  const fs::path file = recipe_file.parent_path() / name;
  if (!is_file(file)) return fail("{}: no such file", file.string());
  return load(file);
}

Result<> MemoryHistory::save(const fs::path& file) const {
  return save_document(file, StoredHistory{{peaks.begin(), peaks.end()},
                                           {outgrew.begin(), outgrew.end()},
                                           {seconds.begin(), seconds.end()},
                                           programs});
}

void MemoryHistory::update(const MemoryHistory& newer) {
  for (const auto& [key, peak] : newer.peaks) {
    peaks[key] = peak;
    outgrew.erase(key);
  }
  for (const auto& [key, budget] : newer.outgrew) outgrew[key] = std::max(outgrew[key], budget);
  for (const auto& [key, time] : newer.seconds) seconds[key] = time;
  programs.insert(newer.programs.begin(), newer.programs.end());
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

std::string JobContext::key_of(const std::string& name) const {
  if (!name.starts_with('/') && !contains(name, " ")) return replace_all(name, version, "*");
  // The temporary files of GCC, Go, nvcc and Bazel have another name each time.
  static const Pattern temporary(
      R"((/cc)[[:alnum:]]{6}\b|(/go-build)\d+|(/tmpxft_)[[:xdigit:]_]+|(-sandbox/)\d+)");
  return replace_all(temporary.replace(name, R"(\1\2\3\4?)"), version, "*");
}

std::pair<Bytes, double> JobContext::foresee(const std::string& name) const {
  const std::string key = key_of(name);
  const MemoryHistory& source = known.need_of(key) > 0 ? known : shipped;
  return {source.need_of(key), source.seconds.contains(key) ? source.seconds.at(key) : 0};
}

std::set<std::string> JobContext::heavy_programs() const {
  std::set<std::string> programs = known.programs;
  programs.insert(shipped.programs.begin(), shipped.programs.end());
  return programs;
}

void JobContext::learn(const std::string& name, Bytes peak, double seconds) {
  const std::string key = key_of(name);  // one file may be compiled in several ways
  learned.peaks[key] = std::max(learned.peaks[key], peak);
  learned.seconds[key] = std::max(learned.seconds[key], std::round(seconds * 100) / 100);
}

}  // namespace kiln::governor
