#include "cli/github_setup.hpp"

namespace kiln {
namespace {

Result<Exit> run_pr_update(const Invocation& invocation) {
  const int number = KILN_TRY(pull_number(invocation.operands[0]));
  return contribute_recipes(
      invocation, {invocation.operands.begin() + 1, invocation.operands.end()},
      [number](Github& github, const Repository& repository, const Contribution& contribution) {
        return update_pull_request(github, repository, number, contribution);
      });
}

}  // namespace

CommandSpec pr_update_command() {
  return {"pr update",
          "N_AND_RECIPES...",
          "Add these recipes and their patches to pull request N",
          "kiln pr update 1234 zlib-1.3.1.yaml --repo site/recipes",
          "message recipe-dir scratch " + kGithubOptions + kRecipeOptions,
          run_pr_update};
}

}  // namespace kiln
