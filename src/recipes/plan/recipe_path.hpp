#pragma once

#include <unordered_map>

#include "recipes/recipe/easyblock_set.hpp"
#include "recipes/recipe/read.hpp"

namespace kiln::recipes {

using RecipePtr = std::shared_ptr<const Recipe>;

// The recipe path. Files are found by their names where they follow the convention, and read once.
class RecipePath {
 public:
  // Earlier folders win. Below `shallow` ones, which merely hold a recipe that the user named, only the
  // conventional places are searched.
  RecipePath(std::vector<fs::path> folders, std::vector<fs::path> shallow,
             std::shared_ptr<const EasyblockSet> easyblocks);

  const Constants& constants() const { return easyblocks_->constants(); }
  const EasyblockSet& easyblocks() const { return *easyblocks_; }
  const std::vector<fs::path>& folders() const { return folders_; }
  // What it has had to leave out so far, each as "PATH: why".
  const Strings& unreadable() const { return unreadable_; }

  // A file, a name (its newest version, with no suffix if there is one) or name/version.
  Result<RecipePtr> resolve(const std::string& request);
  Result<RecipePtr> load(const fs::path& file);
  // Null when there is none. An empty version means the newest. Only YAML is ever found by its content.
  enum class Search { by_file_name, also_by_content };
  Result<RecipePtr> find(const std::string& name, const std::string& full_version,
                         Search how = Search::also_by_content);
  // NAME-VERSION.yaml in FOLDER, FOLDER/NAME or FOLDER/n/NAME; with no version, every such file.
  std::vector<fs::path> conventional_files(const std::string& name, const std::string& full_version);
  // The same file with another toolchain.
  Result<RecipePtr> retarget(const RecipePtr& recipe, const Toolchain& toolchain);
  // With other rules or another toolchain. From then on it is the recipe of its module.
  Result<RecipePtr> read_again(const Recipe& recipe, const EasyblockSet* easyblocks,
                               std::optional<Toolchain> instead);

  // By name, the full version that the name alone means. find() adds the newest, for those that it lacks.
  StringMap chosen_versions;
  // Those names that were asked for.
  std::set<std::string> names_alone;

  // Every recipe file on the path.
  std::vector<fs::path> all_files();

  // For a message about a recipe that was not found.
  std::string alternatives(const std::string& name);

 private:
  fs::path conventional_easyconfig(const std::string& file_name);  // empty when there is none
  Result<fs::path> find_file(const std::string& file_name);
  const Strings& names_in(const std::string& dir);  // sorted
  Result<std::vector<RecipePtr>> all_versions(const std::string& name);
  std::vector<fs::path> files_in(const fs::path& folder);
  using FilesByName = std::multimap<std::string, fs::path>;
  const FilesByName& files_by_content(const fs::path& folder);
  Result<RecipePtr> find_by_content(const fs::path& folder, const std::string& name,
                                    const std::string& full_version);

  std::vector<fs::path> folders_;
  std::vector<fs::path> shallow_;
  std::shared_ptr<const EasyblockSet> easyblocks_;
  Strings unreadable_;
  std::unordered_map<std::string, RecipePtr> loaded_;  // by file
  std::map<std::string, RecipePtr> requested_;         // by module: named files go before the path
  std::map<std::string, RecipePtr> found_;             // by module
  std::unordered_map<std::string, Strings> listings_;  // one look at a folder, not one for each name tried
  std::map<fs::path, FilesByName> by_content_;         // by folder
};

bool has_recipe_extension(const fs::path& file);
// The recipe files in and below a folder. Folders that cannot be read are added to `unreadable`.
std::vector<fs::path> recipe_files_in(const fs::path& folder, Strings& unreadable);

}  // namespace kiln::recipes
