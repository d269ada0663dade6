#include "cli/commands.hpp"
#include "cli/github_setup.hpp"

namespace kiln::cli {

CommandSpec pr_new_command() {
  return {"pr new",
          "RECIPE...",
          "Open a pull request with these recipes and their patches",
          "kiln pr new zlib-1.3.1.yaml --repo site/recipes",
          "title message recipe-dir scratch " + kGithubOptions + build::kRecipeOptions,
          [](const build::Settings& settings, build::World& world) {
            return contribute_recipes(settings, world, settings.operands, contribute::open_pull_request);
          }};
}

}  // namespace kiln::cli
