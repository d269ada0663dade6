#include "base/json.hpp"
#include "cli/commands.hpp"
#include "cli/setup.hpp"

namespace kiln {
namespace {

Result<Exit> run_lint(const Invocation& invocation) {
  std::vector<fs::path> files;
  for (const auto& operand : invocation.operands) {
    const auto found = is_dir(operand) ? recipe_files_in(operand) : std::vector<fs::path>{operand};
    if (found.empty()) return fail("{}: no recipes in this folder", operand);
    append(files, found);
  }
  const Library library = KILN_TRY(open_library(invocation, invocation.operands));
  std::size_t failed = 0;
  Json problems = Json::array();
  std::string text;
  for (const auto& file : files) {
    const auto recipe = read_recipe(file, library.constants());
    if (recipe) continue;
    const bool is_profile = looks_like_profile(file);
    const auto profile =
        is_profile ? read_profile(file, library.constants()) : tl::unexpected(recipe.error());
    if (profile) continue;
    ++failed;
    for (const auto& problem : profile.error()) {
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
          "Check recipes and profiles, or folders of them, with no look at the host",
          "kiln lint recipes/",
          kRecipeOptions + kStoreOptions,
          run_lint};
}

}  // namespace kiln
