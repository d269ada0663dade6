#pragma once

#include <set>

#include "base/files.hpp"

namespace kiln::governor {

// The peak memory of each compile and link job of one piece of software, from its earlier builds.
struct MemoryHistory {
  // By file, relative to the build folder and with the version as '*', so that the next version matches.
  std::map<std::string, Bytes> peaks;
  // Jobs that never finished, with the budget that each outgrew.
  std::map<std::string, Bytes> outgrew;
  std::map<std::string, double> seconds;
  // The process names of other programs than compilers that turned out heavy.
  std::set<std::string> programs;

  // Empty when the file does not exist.
  static Result<MemoryHistory> load(const fs::path& file);
  // The one that a recipe names. That file must exist, unless `name` is empty.
  static Result<MemoryHistory> shipped_with(const fs::path& recipe_file, const std::string& name);
  Result<> save(const fs::path& file) const;

  // Takes over what `newer` knows.
  void update(const MemoryHistory& newer);
  // The least that a job is known to need; 0 for a new one.
  Bytes need_of(const std::string& key) const;
  // The key of the job that needs most; empty when there is none.
  std::string heaviest() const;
};

// What one build tells the governor about itself, and learns from it.
struct JobContext {
  std::string module;
  fs::path dir;
  std::string version;
  MemoryHistory shipped;  // with the recipe; it guides the schedule, and never refuses a build
  MemoryHistory known;
  MemoryHistory learned;

  // A job's file as people should see it, and as the history knows it.
  std::string name_of(const fs::path& file) const;
  std::string key_of(const std::string& name) const;

  // A job's peak and seconds in an earlier build; 0 for a new one.
  std::pair<Bytes, double> foresee(const std::string& name) const;
  std::set<std::string> heavy_programs() const;
  void learn(const std::string& name, Bytes peak, double seconds);
};

}  // namespace kiln::governor
