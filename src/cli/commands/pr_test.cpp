#include <sys/prctl.h>

#include "base/interrupt.hpp"
#include "base/pattern.hpp"
#include "build/setup/open_store.hpp"
#include "build/setup/planning.hpp"
#include "cli/github_setup.hpp"
#include "cli/replies.hpp"
#include "contribute/github/pull_build.hpp"

namespace kiln::cli {
namespace {

Result<> ask_to_build(const build::Settings& settings, build::World& world,
                      const contribute::PullRequest& pull, const contribute::Checkout& checkout) {
  const auto one_line = [](const std::string& text) { return replace_all(printable(text), "\n", " "); };
  world.tell(fmt::format("Pull request {} ({}): {}\nAuthor: {}\nCommit: {}\nFiles:", pull.number,
                         one_line(pull.state), one_line(pull.title), one_line(pull.author), pull.commit));
  for (const auto& file : checkout.changed) world.tell("  " + one_line(file));
  world.tell("Recipes to build:");
  for (const fs::path file : checkout.recipes)
    world.tell("  " + one_line(file.lexically_relative(checkout.tree)));
  if (settings.yes) return {};
  if (world.agrees_to("Building them runs the author's code as you. Go on?")) return {};
  return fail("nothing was built; --yes builds without asking");
}

Result<Reply> run_pr_test(const build::Settings& settings, build::World& world) {
  prctl(PR_SET_DUMPABLE, 0);  // the build runs as this user, and must not read the token from kiln's memory
  const int number = KILN_TRY(pull_number(settings.operands[0]));
  const std::string reviewed = lower(settings.commit);
  if (!settings.commit.empty() && !Pattern("[0-9a-f]{7,64}").matches(reviewed))
    return settings.bad(&build::Settings::commit, "give at least 7 of its hexadecimal digits");
  contribute::Github github = KILN_TRY(open_github(settings, world));
  if (settings.post && github.options().token.empty())
    return fail("--post needs a token: set GITHUB_TOKEN or GH_TOKEN, or run `gh auth login`");
  KILN_TRY(build::open_store(settings, world));
  const recipes::RecipePath recipe_path = KILN_TRY(build::open_recipe_path(settings, world));
  const auto pull = contribute::PullRequest::get(github, number);
  if (!pull) return github_failed(settings, github, pull.error());
  if (!pull->commit.starts_with(reviewed))
    return settings.bad(
        &build::Settings::commit,
        fmt::format("the head of pull request {} has moved to {}; nothing was built", number, pull->commit));

  const fs::path dir = new_scratch_dir(settings, github, std::to_string(number));
  const auto checkout =
      contribute::Checkout::make(KILN_TRY(open_repository(settings, github)), *pull, dir, recipe_path);
  const Result<> wanted = !checkout                   ? Result<>()
                          : checkout->recipes.empty() ? fail("pull request {} changes no recipe", number)
                                                      : ask_to_build(settings, world, *pull, *checkout);
  if (!checkout || !wanted) (void)remove_tree(dir);
  if (!checkout) return github_failed(settings, github, checkout.error());
  KILN_TRY(wanted);

  build::FinishedBuild build =
      KILN_TRY(contribute::build_pull_request(settings, world, *checkout, dir, github.options().token));
  const std::string here = value_of(settings.environment, "SLURMD_NODENAME");
  build.record.pull_request = {
      github.options().repo, number, pull->commit, static_cast<int>(checkout->recipes.size()),
      settings.slurm && here.empty() ? read_value("/proc/sys/kernel/hostname") : here};
  const build::SavedRun saved =
      build::save_run(settings, world, build.record, build.log_dir, github.options().token);
  Reply reply = reply_for(saved);
  if (!settings.post || interrupted()) return reply;
  const Reply upload = upload_report(settings, world, github, number, saved.record, saved.dir);
  reply.object.update(upload.object);
  return Reply{reply.object, reply.text + upload.text,
               reply.exit == Exit::success ? upload.exit : reply.exit};
}

}  // namespace

CommandSpec pr_test_command() {
  return {"pr test",
          "N",
          "Build the recipes that a pull request changes, on top of the site's installs",
          "kiln pr test 1234 --repo site/recipes --commit 1a2b3c4d --post",
          "post yes commit scratch site " + kGithubOptions + build::kBuildOptions,
          run_pr_test,
          "repo commit post yes site prefix"};
}

}  // namespace kiln::cli
