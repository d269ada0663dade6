#pragma once

#include "contribute/github/pull_request.hpp"
#include "recipes/plan/recipe_path.hpp"

namespace kiln::contribute {

struct Contribution {
  std::vector<recipes::RecipePtr> recipes;
  std::string title;                   // by convention when empty
  std::string message;                 // of the commit; by convention when empty
  std::optional<fs::path> recipe_dir;  // in the repository; found by its layout when not given
  fs::path work_dir;
};

struct Contributed {
  int number = 0;
  std::string url;
  std::string branch;
  std::string commit;  // empty when there was nothing to commit
  Strings files;
};
KILN_DECLARE_JSON(Contributed)

// What is wrong with it that can be told without GitHub: a patch or local source that is missing or out of
// reach.
Result<> check_contribution(const Contribution& contribution);

// Commits the recipes and their files on a new branch of the user's fork, and opens the pull request.
Result<Contributed> open_pull_request(Github& github, const Repository& repository,
                                      const Contribution& contribution);
Result<Contributed> update_pull_request(Github& github, const Repository& repository, int number,
                                        const Contribution& contribution);

}  // namespace kiln::contribute
