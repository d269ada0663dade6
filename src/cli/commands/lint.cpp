#include "base/parallel.hpp"
#include "base/yaml.hpp"
#include "build/setup/planning.hpp"
#include "cli/commands.hpp"
#include "governor/memory/history.hpp"
#include "nodes/validate/profile.hpp"
#include "recipes/recipe/document.hpp"
#include "recipes/recipe/policy.hpp"
#include "site/site_plan.hpp"

namespace kiln::cli {
namespace {

Problems problems_in(const fs::path& file, const recipes::RecipePath& recipe_path) {
  const auto recipe = recipes::read_recipe(file, recipe_path.constants(), recipe_path.easyblocks());
  if (recipe) {
    const auto peaks = governor::MemoryHistory::shipped_with(file, recipe->job_peaks);
    return peaks ? recipes::refusals_in(*recipe)
                 : Problems{
                       Problem(recipe->document["job_peaks"].where, "job_peaks: " + peaks.error().message)};
  }
  if (const auto keys = recipes::is_easyconfig(file) ? Value() : read_yaml(file).value_or(Value());
      keys["version"].is_null()) {
    if (!keys["extends"].is_null()) return recipe_path.easyblocks().read(absolute_path(file)).problems;
    if (!keys["rules"].is_null()) return recipe_path.easyblocks().read_site_rules(file).second;
  }
  if (!nodes::looks_like_profile(file)) return recipe.error();
  const auto profile = nodes::read_profile(file, recipe_path.constants());
  return profile ? Problems{} : profile.error();
}

Result<Reply> run_lint(const build::Settings& settings, build::World& world) {
  std::vector<fs::path> files;
  Strings unreadable;
  for (const auto& operand : settings.operands) {
    const auto found =
        is_dir(operand) ? recipes::recipe_files_in(operand, unreadable) : std::vector<fs::path>{operand};
    if (found.empty() && unreadable.empty()) return fail("{}: no recipes in this folder", operand);
    append(files, found);
  }
  const recipes::RecipePath recipe_path =
      KILN_TRY(build::open_recipe_path(settings, world, settings.operands));
  std::size_t failed = 0;
  Json problems = Json::array();
  std::string text;
  std::vector<Problems> found(files.size());
  in_parallel(files.size(), [&](std::size_t i) {
    found[i] = site::looks_like_site_file(files[i]) ? site::problems_in_site(files[i], settings, world)
                                                    : problems_in(files[i], recipe_path);
  });
  for (const auto& fault : unreadable) found.push_back({Problem({}, "cannot read " + fault)});
  for (const auto& of_file : found) {
    failed += of_file.empty() ? 0 : 1;
    for (const auto& problem : of_file) {
      problems.push_back({{"file", problem.file}, {"line", problem.line}, {"message", problem.message}});
      text += problem.describe() + "\n";
    }
  }
  return Reply{{{"files", files.size()}, {"failed", failed}, {"problems", problems}},
               text + fmt::format("{} checked, {} failed\n", counted(files.size(), "file"), failed),
               failed == 0 ? Exit::success : Exit::bad_input};
}

}  // namespace

CommandSpec lint_command() {
  return {"lint",
          "PATH...",
          "Check recipes, easyblocks, rules, profiles and site files, or folders of them, with no look at "
          "the host",
          "kiln lint recipes/",
          build::kRecipeOptions + build::kStoreOptions,
          run_lint,
          "robot easyblocks rules"};
}

}  // namespace kiln::cli
