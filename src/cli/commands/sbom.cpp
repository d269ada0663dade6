#include "site/sbom.hpp"

#include "cli/replies.hpp"
#include "setup/open_store.hpp"
#include "setup/planning.hpp"

namespace kiln {
namespace {

Result<Reply> run_sbom(const Settings& settings, World& world) {
  const Store store = KILN_TRY(open_store(settings, world));
  const Inventory inventory = inventory_of(store);
  const Strings modules = KILN_TRY(installs_named(store, inventory, settings.operands));
  const Sbom sbom =
      make_sbom(store, inventory, modules, KILN_TRY(open_library(settings, world)).easyblocks());
  for (const auto& doubt : sbom.doubts) world.warn("it may lack parts of " + doubt);
  const Strings closed = store.unreadable_folders();
  world.warn_of_unreadable(closed);
  // With --json too, since CycloneDX allows no other field.
  if (settings.output.empty()) return Reply{{}, sbom.text, success_if(closed.empty())};
  KILN_TRY(write_output(settings, sbom.text));
  return Reply{{{"output", settings.output.string()}}, "", success_if(closed.empty())};
}

}  // namespace

CommandSpec sbom_command() {
  return {"sbom",
          "[MODULE...]",
          "Print a CycloneDX bill of materials of installs, with their extensions",
          "kiln sbom --output site.cdx.json",
          "output " + kStoreOptions,
          run_sbom,
          "output prefix"};
}

}  // namespace kiln
