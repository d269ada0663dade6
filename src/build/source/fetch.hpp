#pragma once

#include <functional>

#include "base/cause.hpp"
#include "build/step/options.hpp"

namespace kiln::build {

// As servers send in place of a file that they lack.
bool is_web_page(const fs::path& file);

// A verified copy of a source or a patch.
struct Obtained {
  fs::path path;
  std::string sha256;  // empty for a local folder
  std::string stamp;   // shows whether the file is still the one that was verified

  bool is_unchanged() const;
};

// Finds and verifies the files that a recipe needs. A file is known by its checksum, or else by where it came
// from.
class Fetcher {
 public:
  using Log = std::function<void(const std::string&)>;

  Fetcher(const recipes::Recipe& recipe, const store::Store& store, const BuildOptions& options);

  // Its sources and patches, and those of its components and extensions.
  std::vector<const recipes::Source*> needs() const;
  // If the recipe is handed over to EasyBuild, less those for which that has ways that kiln lacks.
  std::vector<const recipes::Source*> needs_before_building(bool handed_over) const;

  // Copies beside the recipe or on the source path, unverified.
  std::vector<fs::path> local_copies(const recipes::Source& source) const;
  // Where it could be downloaded from, in order; nowhere when offline.
  Strings urls(const recipes::Source& source) const;
  std::string advice(const recipes::Source& source) const;
  // Nothing but its name says that this copy is the file that the recipe means.
  bool is_only_named(const recipes::Source& source, const fs::path& copy) const;

  // Downloads it if need be. A download that fails its checksum is never kept, and never replaces another
  // file.
  tl::expected<Obtained, Fault> obtain(const recipes::Source& source, const Log& log) const;
  // For Inputs, without a download. What `earlier` says of a file stands while nothing at hand speaks against
  // it.
  recipes::ContentOf contents_since(const recipes::Inputs& earlier) const;

 private:
  std::string content_of(const recipes::Source& source, const std::string& earlier) const;
  fs::path cache_dir(const fs::path& root) const;
  Result<fs::path> keep(const recipes::Source& source, const fs::path& draft,
                        const std::string& sha256) const;

  const recipes::Recipe& recipe_;
  const store::Store& store_;
  const BuildOptions& options_;
};

}  // namespace kiln::build
