#pragma once

#include "build/source/fetch.hpp"
#include "recipes/plan/recipe_path.hpp"

namespace kiln::contribute {

struct NextRecipe {
  std::string module;
  std::string filename;
  std::string text;
  Strings notes;  // what its writer should look at
};

// The recipe's text with another version, also for each part that had the old one, and with the checksums of
// that version's sources. All else stays byte for byte. It obtains the sources as a build would.
Result<NextRecipe> next_version(const recipes::Recipe& old, const std::string& version,
                                const store::Store& store, const build::BuildOptions& options,
                                const build::Fetcher::Log& log);

// The part of that which needs no source. `files` are the names that may stand in the text with the old
// version.
Result<std::string> with_version(const std::string& text, const std::string& old, const std::string& version,
                                 const Strings& files);

}  // namespace kiln::contribute
