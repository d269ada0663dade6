#pragma once

#include "contribute/github/repository.hpp"
#include "recipes/plan/recipe_path.hpp"
#include "recipes/recipe/constants.hpp"

namespace kiln::contribute {

struct PullRequest {
  int number = 0;
  std::string title;
  std::string author;
  std::string state;
  std::string url;
  std::string commit;
  std::string head_url;  // empty when the fork is gone
  std::string head_branch;
  std::string base_url;
  std::string base_branch;

  static Result<PullRequest> get(Github& github, int number);
};

// A pull request's files at its head commit.
struct Checkout {
  fs::path tree;
  Strings changed;  // relative paths, since it left its base
  std::vector<fs::path> recipe_path;
  // Those that it changes, by their own text or by a patch, a source or a constant.
  Strings recipes;

  // Reads the recipes, and runs nothing of them.
  static Result<Checkout> make(const Repository& repository, const PullRequest& pull, const fs::path& dir,
                               const recipes::RecipePath& recipe_path);
};

}  // namespace kiln::contribute
