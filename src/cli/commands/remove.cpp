#include "store/remove.hpp"

#include "base/interrupt.hpp"
#include "base/json.hpp"
#include "cli/commands.hpp"
#include "cli/setup.hpp"
#include "store/lock.hpp"

namespace kiln {
namespace {

// Unlike other commands, it never takes a name for the newest of several versions.
Result<std::string> module_to_remove(const Store& store, const std::string& request) {
  Strings versions = store.installed_modules();
  std::erase_if(versions, [&](const std::string& module) { return !module.starts_with(request + "/"); });
  if (versions.size() > 1) return fail("say which: {}", join(versions, ", "));
  if (!store.has_tree(request) && contains(request, "/") && store.has_foreign(request))
    return fail("kiln did not install {}, and leaves it alone", request);
  return store.find_installed(request);
}

Result<Exit> run_remove(const Invocation& invocation) {
  const Store store = KILN_TRY(open_store(invocation));
  Strings modules;
  for (const auto& operand : invocation.operands)
    add_once(modules, KILN_TRY(module_to_remove(store, operand)));
  std::sort(modules.begin(), modules.end());  // two that take the same locks must take them in the same order
  const bool dry_run = invocation.flag("dry-run");
  catch_interrupts();
  std::vector<ModuleLock> locks;
  for (const auto& module : dry_run ? Strings{} : modules) {
    locks.push_back(KILN_TRY(ModuleLock::take(store, module, [&](const std::string& holder) {
      tell(fmt::format("== {}: waiting for {}", module, holder));
    })));
  }
  const auto dependents = KILN_TRY(dependents_of(store, modules));
  for (const auto& [module, users] : dependents)
    tell(fmt::format("kiln: {} is needed by {}", module, join(users, ", ")));
  if (!dependents.empty()) {
    invocation.print({{"dry_run", dry_run}, {"removed", Json::array()}, {"needed_by", dependents}},
                     "Nothing was removed. To remove those too, name them as well.\n");
    return Exit::refused;
  }
  std::string text;
  // Dependents first, so that an interruption leaves no module without what it needs.
  for (Strings left = modules; !left.empty();) {
    const auto is_free = [&](const std::string& module) {
      return std::none_of(left.begin(), left.end(),
                          [&](const std::string& other) { return has(store.loads_of(other), module); });
    };
    auto next = std::find_if(left.begin(), left.end(), is_free);
    if (next == left.end()) next = left.begin();
    if (!dry_run) KILN_TRY(remove_module(store, *next));
    text += fmt::format("{} {}\n", dry_run ? "would remove" : "removed", *next);
    left.erase(next);
  }
  invocation.print({{"dry_run", dry_run}, {"removed", modules}, {"needed_by", Json::object()}},
                   text + (dry_run ? "" : "The files stay for running jobs until `kiln clean`.\n"));
  return Exit::success;
}

}  // namespace

CommandSpec remove_command() {
  return {"remove",
          "MODULE...",
          "Remove installs that nothing else needs",
          "kiln remove zlib/1.2.13",
          "dry-run " + kStoreOptions,
          run_remove};
}

}  // namespace kiln
