#include "cli/commands.hpp"
#include "setup/open_store.hpp"

namespace kiln {
namespace {

Result<Reply> run_default(const Settings& settings, World& world) {
  const Store store = KILN_TRY(open_store(settings, world));
  const std::string& module = settings.operands[0];
  const Inventory inventory = inventory_of(store);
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
          kStoreOptions,
          run_default,
          "prefix"};
}

}  // namespace kiln
