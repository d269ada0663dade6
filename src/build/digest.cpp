#include "build/digest.hpp"

#include "base/json.hpp"
#include "base/sha256.hpp"
#include "store/manifest.hpp"

namespace kiln {

std::string recipe_digest(const Recipe& recipe) {
  // Sorted, so that moving a key changes nothing.
  return sha256_of_text(
      nlohmann::json(Json(recipe.keys)).dump(-1, ' ', false, Json::error_handler_t::replace));
}

std::string files_digest(const Recipe& recipe) {
  std::vector<Source> files = recipe.sources;
  for (const auto& patch : recipe.patches) files.push_back(patch.file);
  std::string all;
  for (const auto& file : files) {
    if (file.folder.empty() && file.checksums.empty())
      all += sha256_of_file(recipe.file.parent_path() / file.filename).value_or("");
    for (const auto& [name, fingerprint] : file.folder.empty() ? Manifest{} : manifest_of(file.folder)) {
      if (!name.starts_with(".git/")) all += name + fingerprint;
    }
  }
  return all.empty() ? "" : sha256_of_text(all);
}

}  // namespace kiln
