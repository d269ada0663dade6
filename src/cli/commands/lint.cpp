#include "base/json.hpp"
#include "base/parallel.hpp"
#include "base/yaml.hpp"
#include "cli/commands.hpp"
#include "cli/setup.hpp"
#include "memory/history.hpp"
#include "recipe/document.hpp"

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

Result<Exit> run_lint(const Invocation& invocation) {
  std::vector<fs::path> files;
  Strings unreadable;
  for (const auto& operand : invocation.operands) {
    const auto found =
        is_dir(operand) ? recipe_files_in(operand, unreadable) : std::vector<fs::path>{operand};
    if (found.empty() && unreadable.empty()) return fail("{}: no recipes in this folder", operand);
    append(files, found);
  }
  const Library library = KILN_TRY(open_library(invocation, invocation.operands));
  std::size_t failed = 0;
  Json problems = Json::array();
  std::string text;
  std::vector<Problems> found(files.size());
  in_parallel(files.size(), [&](std::size_t i) { found[i] = problems_in(files[i], library); });
  for (const auto& fault : unreadable) found.push_back({Problem({}, "cannot read " + fault)});
  for (const auto& of_file : found) {
    failed += of_file.empty() ? 0 : 1;
    for (const auto& problem : of_file) {
      problems.push_back({{"file", problem.file}, {"line", problem.line}, {"message", problem.message}});
      text += problem.describe() + "\n";
    }
  }
  invocation.print({{"files", files.size()}, {"failed", failed}, {"problems", problems}},
                   text + fmt::format("{} checked, {} failed\n", counted(files.size(), "file"), failed));
  return failed == 0 ? Exit::success : Exit::bad_input;
}

}  // namespace

CommandSpec lint_command() {
  return {"lint",
          "PATH...",
          "Check recipes, easyblocks, rules and profiles, or folders of them, with no look at the host",
          "kiln lint recipes/",
          kRecipeOptions + kStoreOptions,
          run_lint};
}

}  // namespace kiln
