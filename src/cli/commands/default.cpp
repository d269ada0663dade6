#include "build/setup/open_store.hpp"
#include "cli/commands.hpp"

namespace kiln::cli {
namespace {

Result<Reply> run_default(const build::Settings& settings, build::World& world) {
  const store::Store store = KILN_TRY(build::open_one_tree(settings, world));
  const std::string& module = settings.operands[0];
  const store::Inventory inventory = store::inventory_of(store);
  if (!inventory.contains(module) &&
      !(contains(module, "/") && stays_inside(module) && store.has_foreign(module))) {
    Strings versions;
    for (const auto& [other, install] : inventory) {
      if (install.name() == module.substr(0, module.find('/'))) versions.push_back(other);
    }
    return versions.empty() ? fail("{} is not installed in {}", module, store.software.string())
                            : fail("say which: {}", join(versions, ", "));
  }
  KILN_TRY(store.set_default(module));
  return Reply{{{"module", module}},
               fmt::format("`module load {}` now loads {}\n", fs::path(module).parent_path().string(),
                           store.name_for_tool(module))};
}

}  // namespace

CommandSpec default_command() {
  return {"default",
          "MODULE",
          "Make a version the one that its name alone loads",
          "kiln default GCC/12.2.0",
          build::kStoreOptions,
          run_default,
          "prefix"};
}

}  // namespace kiln::cli
