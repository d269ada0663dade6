#include "store/clean.hpp"

#include "build/setup/open_store.hpp"
#include "cli/commands.hpp"

namespace kiln::cli {
namespace {

Result<Reply> run_clean(const build::Settings& settings, build::World& world) {
  const store::Store store = KILN_TRY(build::open_store(settings, world));
  const bool dry_run = settings.dry_run;
  const auto paths = KILN_TRY(store::clean_store(store, dry_run ? store::DryRun::yes : store::DryRun::no));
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
