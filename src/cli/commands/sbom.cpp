#include "site/sbom.hpp"

#include "build/setup/open_store.hpp"
#include "build/setup/planning.hpp"
#include "cli/replies.hpp"

namespace kiln::cli {
namespace {

Result<Reply> run_sbom(const build::Settings& settings, build::World& world) {
  const store::Store store = KILN_TRY(build::open_one_tree(settings, world));
  const store::Inventory inventory = site::examined_inventory(store, world);
  const Strings modules = KILN_TRY(build::installs_named(store, inventory, settings.operands));
  const site::Sbom sbom = site::make_sbom(store, inventory, modules,
                                          KILN_TRY(build::open_recipe_path(settings, world)).easyblocks());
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
          "output " + build::kStoreOptions,
          run_sbom,
          "output prefix"};
}

}  // namespace kiln::cli
