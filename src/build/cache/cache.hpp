#pragma once

#include <set>

#include "build/cache/entry.hpp"
#include "build/step/options.hpp"
#include "recipes/plan/plan.hpp"

namespace kiln::build {

// Reads binary caches: folders, or the same behind a web server.
class CacheReader {
 public:
  CacheReader(const Strings& places, std::vector<SigningKey> trusted, const store::Store& store,
              const BuildOptions& options, const probes::Facts& facts);

  // Gives each module that is to be built an archive that fits, or the reason why there is none.
  void choose_archives(recipes::Plan& plan, const recipes::BuildChoices& choices);

 private:
  // The Inputs that it would be built from, in the terms of `earlier`, which also fills in the files that are
  // not at hand.
  using InputsGiven = std::function<recipes::Inputs(const recipes::Inputs& earlier)>;
  Result<CacheEntry> find(const std::string& place, const std::string& module,
                          const InputsGiven& inputs_given);
  Result<std::string> get(const std::string& place, const std::string& name);

  Strings places_;
  std::vector<SigningKey> trusted_;
  const store::Store& store_;
  const BuildOptions& options_;
  const probes::Facts& facts_;
  StringMap unreachable_;  // why, by place
};

// Downloads the archive and its entry into the store, where a job with no network finds them. It does nothing
// for a folder.
Result<> download_archive(const CacheEntry& entry, const store::Store& store);
// Gives the archive to `file`, which nobody else can change, and verifies it there.
Result<> take_archive(const CacheEntry& entry, const store::Store& store, const fs::path& file);

}  // namespace kiln::build
