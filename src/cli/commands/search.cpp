#include <set>

#include "base/parallel.hpp"
#include "base/version.hpp"
#include "build/setup/planning.hpp"
#include "cli/commands.hpp"
#include "report/table.hpp"

namespace kiln::cli {
namespace {

struct Match {
  int rank = 0;  // 0 for its very name, 1 for part of its module's name, 2 for its description
  std::string name;
  std::string module;
  std::string description;
  std::string file;
  std::string fault;  // why the file cannot be read, so that nothing else is known
};

std::optional<Match> match_of(const fs::path& file, const recipes::RecipePath& recipe_path,
                              const Strings& words) {
  const auto recipe = recipes::read_recipe(file, recipe_path.constants(), recipe_path.easyblocks());
  if (!recipe) return Match{.fault = recipe.error().front().describe()};
  Match match{0, lower(recipe->name), recipe->module(), join(split(recipe->modulefile.description), " "),
              file};
  const std::string names = lower(match.module + " " + file.filename().string());
  const std::string description = lower(match.description);
  for (const auto& word : words) {
    if (!contains(names, word) && !contains(description, word)) return std::nullopt;
    match.rank = std::max(match.rank, contains(names, word) ? 1 : 2);
  }
  if (has(words, match.name)) match.rank = 0;
  return match;
}

Result<Reply> run_search(const build::Settings& settings, build::World& world) {
  recipes::RecipePath recipe_path = KILN_TRY(build::open_recipe_path(settings, world));
  const Strings words = split(lower(join(settings.operands, " ")));
  const std::vector<fs::path> files = recipe_path.all_files();
  std::vector<std::optional<Match>> results(files.size());
  in_parallel(files.size(), [&](std::size_t i) { results[i] = match_of(files[i], recipe_path, words); });
  std::vector<Match> matches;
  Strings faults;
  std::set<std::string> modules;  // an earlier folder hides a later one's
  for (const auto& result : results) {
    if (result && !result->fault.empty()) faults.push_back(result->fault);
    if (result && result->fault.empty() && modules.insert(result->module).second) matches.push_back(*result);
  }
  world.warn_of_unreadable(recipe_path.unreadable());
  if (!faults.empty())
    world.warn(fmt::format("left out {} that `kiln lint` would refuse: {}", counted(faults.size(), "file"),
                           first_few(faults, 3)));
  std::stable_sort(matches.begin(), matches.end(), [](const Match& a, const Match& b) {
    if (a.rank != b.rank || a.name != b.name) return std::tie(a.rank, a.name) < std::tie(b.rank, b.name);
    return compare_versions(a.module, b.module) < 0;
  });
  Json recipes = Json::array();
  std::vector<Strings> rows;
  for (const auto& match : matches) {
    recipes.push_back({{"module", match.module}, {"description", match.description}, {"recipe", match.file}});
    rows.push_back({match.module, printable(match.description, 70)});
  }
  if (rows.empty())
    world.tell(
        fmt::format("kiln: none of {} matches; --robot adds a folder", counted(files.size(), "recipe")));
  return Reply{{{"recipes", recipes}}, report::aligned(rows)};
}

}  // namespace

CommandSpec search_command() {
  return {"search",
          "WORD...",
          "Find recipes that have all these words in their name or description",
          "kiln search pytorch 2024a --robot easyconfigs",
          build::kRecipeOptions + build::kStoreOptions,
          run_search,
          "robot"};
}

}  // namespace kiln::cli
