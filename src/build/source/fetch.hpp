#pragma once

#include <functional>

#include "base/cause.hpp"
#include "build/step/options.hpp"

namespace kiln::build {

// As servers send in place of a file that they lack.
bool is_web_page(const fs::path& file);

inline constexpr const char* kMismatchAdvice =
    "find out why the file differs before you change the recipe's checksum";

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

  // Copies beside the recipe or on the source path, unverified, less those that came from somewhere else.
  std::vector<fs::path> local_copies(const recipes::Source& source) const;
  // Where it could be downloaded from, in order; nowhere when offline.
  Strings urls(const recipes::Source& source) const;
  std::string advice(const recipes::Source& source) const;
  // Nothing but its name says that this copy is the file that the recipe means.
  bool is_only_named(const recipes::Source& source, const fs::path& copy) const;

  // Some who may read the store cannot read it where it comes from: a file, a folder or a repository here.
  bool is_closed(const recipes::Source& source) const;

  // What obtain() would find among the local copies: the first that is right, or else why each is not.
  tl::expected<Obtained, Strings> verified_copy(const recipes::Source& source) const;
  // Downloads it if need be. A download that fails its checksum is never kept, and never replaces another
  // file.
  tl::expected<Obtained, Fault> obtain(const recipes::Source& source, const Log& log) const;
  // For Inputs, without a download. What `earlier` says of a file stands while nothing at hand speaks against
  // it.
  recipes::ContentOf contents_since(const recipes::Inputs& earlier) const;
  // Notes the URLs of each file that has no checksum, so that contents_since() notices when they change.
  void note_origins(recipes::Inputs& inputs) const;

 private:
  bool has_closed_origin(const recipes::Source& source) const;
  std::string content_of(const recipes::Source& source, const recipes::Input* earlier) const;
  // The folders of a source path that may hold it. Downloads go to the first.
  std::vector<fs::path> folders_for(const recipes::Source& source) const;
  std::vector<fs::path> files_named_like(const recipes::Source& source) const;
  // Files of that name that came from another URL or commit, or for another version.
  std::vector<fs::path> namesakes(const recipes::Source& source) const;
  // The component or extension that has it among its sources, or else the recipe.
  const recipes::Recipe& owner_of(const recipes::Source& source) const;
  // For Origin::version. Empty if its checksum, its commit or its name tells which file it is.
  std::string version_to_note(const recipes::Source& source) const;
  bool is_of_another_version(const recipes::Source& source, const fs::path& copy) const;
  bool fits(const recipes::Source& source, const fs::path& copy) const;
  void claim_for_version(const recipes::Source& source, const Obtained& copy) const;
  bool has_ambiguous_name(const recipes::Source& source) const;
  Result<> check_mirrors_copy(const recipes::Source& source, const std::string& url,
                              const fs::path& file) const;
  Result<fs::path> keep(const recipes::Source& source, const std::string& url, const fs::path& draft,
                        const std::string& sha256) const;

  const recipes::Recipe& recipe_;
  const store::Store& store_;
  const BuildOptions& options_;
};

}  // namespace kiln::build
