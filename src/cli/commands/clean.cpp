#include "store/clean.hpp"

#include "build/setup/open_store.hpp"
#include "cli/commands.hpp"

namespace kiln::cli {
namespace {

Result<Reply> run_clean(const build::Settings& settings, build::World& world) {
  std::vector<store::Store> trees = KILN_TRY(build::open_trees_of_targets(settings, world));
  trees.push_back(KILN_TRY(build::open_store(settings, world)));
  const bool dry_run = settings.dry_run;
  std::vector<fs::path> paths;
  for (const auto& tree : trees)
    append(paths, KILN_TRY(store::clean_store(tree, dry_run ? store::DryRun::yes : store::DryRun::no)));
  std::string text = paths.empty() ? "Nothing to remove.\n" : "";
  for (const auto& path : paths)
    text += fmt::format("{} {}\n", dry_run ? "would remove" : "removed", path.string());
  return Reply{{{"dry_run", dry_run}, {"removed", Strings(paths.begin(), paths.end())}}, text};
}

}  // namespace

CommandSpec clean_command() {
  return {"clean",
          "",
          "Remove replaced trees and what failed builds left",
          "kiln clean --dry-run",
          "dry-run " + build::kStoreOptions,
          run_clean,
          "dry-run prefix"};
}

}  // namespace kiln::cli
