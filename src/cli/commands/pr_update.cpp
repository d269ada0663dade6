#include "cli/commands.hpp"
#include "cli/github_setup.hpp"

namespace kiln::cli {
namespace {

Result<Reply> run_pr_update(const build::Settings& settings, build::World& world) {
  const int number = KILN_TRY(pull_number(settings.operands[0]));
  return contribute_recipes(settings, world, {settings.operands.begin() + 1, settings.operands.end()},
                            [number](contribute::Github& github, const contribute::Repository& repository,
                                     const contribute::Contribution& contribution) {
                              return contribute::update_pull_request(github, repository, number,
                                                                     contribution);
                            });
}

}  // namespace

CommandSpec pr_update_command() {
  return {"pr update",
          "N RECIPE...",
          "Add these recipes and their patches to pull request N",
          "kiln pr update 1234 zlib-1.3.1.yaml --repo site/recipes",
          "message recipe-dir scratch " + kGithubOptions + build::kRecipeOptions,
          run_pr_update};
}

}  // namespace kiln::cli
