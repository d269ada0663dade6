#include "store/clean.hpp"

#include "base/json.hpp"
#include "cli/commands.hpp"
#include "cli/setup.hpp"

namespace kiln {
namespace {

Result<Exit> run_clean(const Invocation& invocation) {
  const Store store = KILN_TRY(open_store(invocation));
  const bool dry_run = invocation.flag("dry-run");
  const auto paths = KILN_TRY(clean_store(store, dry_run ? DryRun::yes : DryRun::no));
  std::string text = paths.empty() ? "Nothing to remove.\n" : "";
  for (const auto& path : paths)
    text += fmt::format("{} {}\n", dry_run ? "would remove" : "removed", path.string());
  invocation.print({{"dry_run", dry_run}, {"removed", Strings(paths.begin(), paths.end())}}, text);
  return Exit::success;
}

}  // namespace

CommandSpec clean_command() {
  return {"clean",
          "",
          "Remove replaced trees and what failed builds left",
          "kiln clean --dry-run",
          "dry-run " + kStoreOptions,
          run_clean};
}

}  // namespace kiln
