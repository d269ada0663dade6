#include "store/remove.hpp"

#include "base/interrupt.hpp"
#include "build/setup/open_store.hpp"
#include "cli/commands.hpp"
#include "site/described.hpp"

namespace kiln::cli {
namespace {

// Unlike other commands, it never takes a name for the newest of several versions.
Result<std::string> module_to_remove(const store::Store& store, const std::string& request) {
  Strings versions = store.installed_modules();
  std::erase_if(versions, [&](const std::string& module) { return !module.starts_with(request + "/"); });
  if (versions.size() > 1) return fail("say which: {}", join(versions, ", "));
  if (!store.has_tree(request) && contains(request, "/") && store.has_foreign(request))
    return fail("kiln did not install {}, and leaves it alone", request);
  return store.find_installed(request);
}

// The named ones, and those that the flags add.
Result<Strings> modules_to_remove(const build::Settings& settings, const store::Store& store,
                                  const store::Inventory& inventory, const Strings& named) {
  Strings modules = named;
  for (const auto& entry : settings.with_dependents
                               ? store::dependents_in(inventory, named, store::NeededFor::running)
                               : StringMap{}) {
    if (inventory.at(entry.first).tool == store::Install::Tool::kiln && !has(named, entry.first))
      modules.push_back(entry.first);
  }
  if (settings.orphans) append(modules, KILN_TRY(store::orphans_in(store, inventory, modules)));
  std::sort(modules.begin(), modules.end());
  return modules;
}

Result<Reply> run_remove(const build::Settings& settings, build::World& world) {
  if (settings.operands.empty() && !settings.orphans) return fail("name a MODULE, or add --orphans");
  const store::Store store = KILN_TRY(build::open_one_tree(settings, world));
  Strings named;
  for (const auto& operand : settings.operands) add_once(named, KILN_TRY(module_to_remove(store, operand)));
  const store::Inventory inventory = site::examined_inventory(store, world);
  const Strings modules = KILN_TRY(modules_to_remove(settings, store, inventory, named));
  const Strings order = store::dependents_first(inventory, modules);
  const bool dry_run = settings.dry_run;
  const auto refuse = [&](const store::Dependents& dependents, const std::string& advice) {
    for (const auto& [module, users] : dependents)
      world.tell(fmt::format("kiln: {} is needed by {}", module, join(users, ", ")));
    return Reply{{{"dry_run", dry_run}, {"removed", Json::array()}, {"needed_by", dependents}},
                 "Nothing was removed. " + advice + "\n",
                 Exit::refused};
  };

  const bool asks = modules.size() > named.size() && !settings.yes;
  store::Dependents dependents =
      dry_run || asks ? KILN_TRY(store::dependents_of(store, inventory, modules)) : store::Dependents{};
  if (dependents.empty() && !dry_run) {
    if (asks && !world.agrees_to(
                    fmt::format("  {}\nRemove {}?", join(order, "\n  "), counted(order.size(), "install"))))
      return refuse({}, "--yes removes without asking.");
    catch_interrupts();
    dependents =
        KILN_TRY(store::remove_modules(store, modules, [&](const std::string& line) { world.tell(line); }));
  }
  if (!dependents.empty())
    return refuse(dependents, settings.with_dependents
                                  ? "kiln leaves other tools' modules, and running builds, alone."
                                  : "To remove those too, name them as well, or add --with-dependents.");
  std::string text = order.empty() ? "Nothing to remove.\n" : "";
  for (const auto& module : order)
    text += fmt::format("{} {}\n", dry_run ? "would remove" : "removed", module);
  return Reply{
      {{"dry_run", dry_run}, {"removed", modules}, {"needed_by", Json::object()}},
      text + (dry_run || order.empty() ? "" : "The files stay for running jobs until `kiln clean`.\n")};
}

}  // namespace

CommandSpec remove_command() {
  return {"remove",
          "[MODULE...]",
          "Remove installs, with what depends on them or what only they needed",
          "kiln remove GCCcore/12.2.0 --with-dependents --orphans",
          "with-dependents orphans yes dry-run " + build::kStoreOptions,
          run_remove,
          "with-dependents orphans dry-run yes prefix"};
}

}  // namespace kiln::cli
