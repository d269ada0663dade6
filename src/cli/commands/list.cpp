#include "base/parallel.hpp"
#include "base/pattern.hpp"
#include "build/setup/open_store.hpp"
#include "build/setup/planning.hpp"
#include "cli/commands.hpp"
#include "report/table.hpp"
#include "site/contents.hpp"

namespace kiln::cli {
namespace {

bool has_wildcards(const std::string& pattern) { return pattern.find_first_of("*?[") != pattern.npos; }

// zlib and zlib/1.2.13 both stand for zlib/1.2.13-GCCcore-12.2.0.
bool stands_for(const std::string& pattern, const std::string& module) {
  const std::string wanted = lower(pattern);
  return glob_matches(wanted, lower(module)) ||
         glob_matches(wanted + (contains(wanted, "/") ? "-*" : "/*"), lower(module));
}

// By module: the dependency through which it has that software, or the part that is it.
Result<StringMap> users_of(const build::Settings& settings, build::World& world, const store::Store& store,
                           const store::Inventory& inventory) {
  const std::string pattern = settings.depends_on;
  const recipes::RecipePath recipe_path = KILN_TRY(build::open_recipe_path(settings, world));
  std::vector<const store::Install*> installs;
  std::set<std::string> matching;
  for (const auto& [module, install] : inventory) {
    installs.push_back(&install);
    for (const auto& other : install.all_dependencies()) {
      if (stands_for(pattern, other)) matching.insert(other);
    }
  }
  Strings parts(installs.size());
  Strings doubts(installs.size());
  in_parallel(installs.size(), [&](std::size_t i) {
    const site::Described described = site::describe_install(store, *installs[i], recipe_path.easyblocks());
    doubts[i] = described.doubt;
    for (const site::Contained& part : described.parts) {
      if (stands_for(pattern, part.name + "/" + part.version))
        parts[i] = fmt::format("its {} {}/{}", name_of(part.role), part.name, part.version);
    }
  });
  StringMap users;
  for (std::size_t i = 0; i < installs.size(); ++i) {
    if (!doubts[i].empty()) world.warn(fmt::format("{} may contain it: {}", installs[i]->module, doubts[i]));
    if (parts[i].empty()) continue;
    users[installs[i]->module] = parts[i];
    matching.insert(installs[i]->module);
  }
  users.merge(store::dependents_in(inventory, {matching.begin(), matching.end()},
                                   store::NeededFor::building_or_running));
  if (users.empty()) world.tell(fmt::format("kiln: nothing here depends on '{}'", pattern));
  return users;
}

Strings list_row(const store::Install& install) {
  if (!install.fault.empty()) return {install.module, "its record cannot be read"};
  return {install.module, install.installed_at,
          install.tool == store::Install::Tool::easybuild
              ? "by EasyBuild"
              : fmt::format("on {} ({})", install.host, install.microarchitecture)};
}

Result<Reply> run_list(const build::Settings& settings, build::World& world) {
  const store::Store store = KILN_TRY(build::open_one_tree(settings, world));
  const store::Inventory inventory = store::inventory_of(store);
  const bool asks_for_users = !settings.depends_on.empty();
  const StringMap users =
      asks_for_users ? KILN_TRY(users_of(settings, world, store, inventory)) : StringMap{};
  Json modules = Json::array();
  std::vector<Strings> rows;
  bool too_new = false;
  for (const auto& entry : inventory) {
    const store::Install& install = entry.second;
    const std::string& module = install.module;
    const auto fits = [&](const std::string& pattern) {
      return has_wildcards(pattern) ? stands_for(pattern, module) : contains(lower(module), lower(pattern));
    };
    if ((asks_for_users && !users.contains(module)) ||
        (!settings.operands.empty() &&
         std::none_of(settings.operands.begin(), settings.operands.end(), fits)))
      continue;
    if (!install.fault.empty()) world.warn(install.fault);
    too_new =
        too_new || (!install.fault.empty() && is_newer_document(store::record_file(store.tree(module))));
    const std::string through = value_of(users, module);
    rows.push_back(asks_for_users ? Strings{module, (has(install.build_dependencies, through) &&
                                                             !has(install.dependencies, through)
                                                         ? "built with "
                                                         : "through ") +
                                                        through}
                                  : list_row(install));
    if (!settings.json) continue;
    modules.push_back({{"module", module},
                       {"path", store.tree(module).string()},
                       {"installed_by", install.tool},
                       {"installed_at", install.installed_at},
                       {"host", install.host},
                       {"microarchitecture", install.microarchitecture},
                       {"dependencies", install.dependencies},
                       {"build_dependencies", install.build_dependencies},
                       {"inputs", install.inputs},
                       {"damaged", !install.fault.empty()}});
    if (asks_for_users) modules.back()["through"] = through;
  }
  const Strings closed = store.unreadable_folders();
  world.warn_of_unreadable(closed);
  if (inventory.empty() && closed.empty())
    world.tell("kiln: nothing is installed in " + store.software.string());
  return Reply{{{"modules", std::move(modules)}, {"unreadable", closed}},
               report::aligned(rows),
               too_new ? Exit::bad_input : success_if(closed.empty())};
}

}  // namespace

CommandSpec list_command() {
  return {"list",
          "[PATTERN...]",
          "List what is installed, or what depends on some software",
          "kiln list --depends-on 'zlib/1.2.*'",
          "depends-on " + build::kStoreOptions,
          run_list,
          "depends-on prefix"};
}

}  // namespace kiln::cli
