#pragma once

#include <span>

#include "build/source/fetch.hpp"
#include "build/step/step_runner.hpp"
#include "recipes/easyblock/context.hpp"

namespace kiln::build {

// The verified files of one build.
class SourceFiles {
 public:
  void add(const recipes::Source& source, Obtained file) { files_[&source] = std::move(file); }
  // Null if it was not obtained.
  const Obtained* find(const recipes::Source& source) const;
  bool are_unchanged() const;
  // Of all but the local folders.
  Bytes size() const;
  // It fails if the file has changed since it was verified.
  Result<fs::path> path_of(const recipes::Source& source) const;
  Result<std::vector<fs::path>> sources_of(const recipes::Recipe& recipe) const;

 private:
  std::map<const recipes::Source*, Obtained> files_;
};

// Unpacks the context's sources into `dir`, and returns the folder of the first. Without `extract` they are
// copied as they are, and made executable.
enum class Extract { no, yes };
Result<fs::path> unpack_sources(const recipes::Context& context, StepRunner& runner, const fs::path& dir,
                                Extract extract);
// The recipe's start_dir, which need not exist before the patches.
Result<fs::path> start_dir_below(const recipes::Context& context, const fs::path& source_dir);
Result<> apply_patches(const recipes::Context& context, const SourceFiles& files, StepRunner& runner,
                       const fs::path& source_dir);
// The context's sources as steps are to name them. Patches have changed the copy of one that is no archive.
std::vector<fs::path> patched_sources(const recipes::Context& context);
// A folder as commands see it, and where its files are for now.
struct PatchPlace {
  fs::path dir;
  fs::path files;
};
Result<> apply_patches(std::span<const recipes::Patch> patches, const recipes::Context& context,
                       const SourceFiles& files, StepRunner& runner, const PatchPlace& place);

}  // namespace kiln::build
