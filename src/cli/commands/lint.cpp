#include "base/parallel.hpp"
#include "base/yaml.hpp"
#include "cli/commands.hpp"
#include "memory/history.hpp"
#include "recipe/document.hpp"
#include "setup/planning.hpp"
#include "site/site_plan.hpp"
#include "validate/profile.hpp"

namespace kiln {
namespace {

Problems problems_in(const fs::path& file, const Library& library) {
  const auto recipe = read_recipe(file, library.constants(), library.easyblocks());
  if (recipe) {
    const auto peaks = MemoryHistory::shipped_with(file, recipe->job_peaks);
    return peaks ? Problems{}
                 : Problems{
                       Problem(recipe->document["job_peaks"].where, "job_peaks: " + peaks.error().message)};
  }
  if (const auto keys = is_easyconfig(file) ? Value() : read_yaml(file).value_or(Value());
      keys["version"].is_null()) {
    if (!keys["extends"].is_null()) return library.easyblocks().read(absolute_path(file)).problems;
    if (!keys["rules"].is_null()) return library.easyblocks().read_site_rules(file).second;
  }
  if (!looks_like_profile(file)) return recipe.error();
  const auto profile = read_profile(file, library.constants());
  return profile ? Problems{} : profile.error();
}

Result<Reply> run_lint(const Settings& settings, World& world) {
  std::vector<fs::path> files;
  Strings unreadable;
  for (const auto& operand : settings.operands) {
    const auto found =
        is_dir(operand) ? recipe_files_in(operand, unreadable) : std::vector<fs::path>{operand};
    if (found.empty() && unreadable.empty()) return fail("{}: no recipes in this folder", operand);
    append(files, found);
  }
  const Library library = KILN_TRY(open_library(settings, world, settings.operands));
  std::size_t failed = 0;
  Json problems = Json::array();
  std::string text;
  std::vector<Problems> found(files.size());
  in_parallel(files.size(), [&](std::size_t i) {
    found[i] = looks_like_site_file(files[i]) ? problems_in_site(files[i], settings, world)
                                              : problems_in(files[i], library);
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
          kRecipeOptions + kStoreOptions,
          run_lint,
          "robot easyblocks rules"};
}

}  // namespace kiln
