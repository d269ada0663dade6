#pragma once

#include "build/options.hpp"
#include "recipe/recipe.hpp"

namespace kiln {

struct FetchError {
  std::string cause;  // download or checksum
  std::string message;
  std::string advice;
};

// Finds and verifies the files that a recipe needs.
class Fetcher {
 public:
  Fetcher(const Recipe& recipe, const Store& store, const BuildOptions& options);

  // Its sources, then its patches; then the same for each component and each extension.
  std::vector<Source> needs() const;
  // Copies beside the recipe or on the source path, unverified.
  std::vector<fs::path> local_copies(const Source& source) const;
  // Where it could be downloaded from, in order; nowhere when offline.
  Strings urls(const Source& source) const;
  std::string advice(const Source& source) const;

  // A verified copy, downloaded if need be. A download that fails its checksum is never kept.
  tl::expected<fs::path, FetchError> obtain(const Source& source,
                                            const std::function<void(const std::string&)>& log) const;

 private:
  fs::path cache_dir(const fs::path& root) const;

  const Recipe& recipe_;
  const Store& store_;
  const BuildOptions& options_;
};

}  // namespace kiln
