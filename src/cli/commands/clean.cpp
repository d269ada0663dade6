#include "store/clean.hpp"

#include "cli/commands.hpp"
#include "setup/open_store.hpp"

namespace kiln {
namespace {

Result<Reply> run_clean(const Settings& settings, World& world) {
  const Store store = KILN_TRY(open_store(settings, world));
  const bool dry_run = settings.dry_run;
  const auto paths = KILN_TRY(clean_store(store, dry_run ? DryRun::yes : DryRun::no));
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
          "dry-run " + kStoreOptions,
          run_clean,
          "dry-run prefix"};
}

}  // namespace kiln
