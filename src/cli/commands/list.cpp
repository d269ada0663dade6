#include "base/pattern.hpp"
#include "build/setup/open_store.hpp"
#include "build/setup/planning.hpp"
#include "cli/commands.hpp"
#include "report/table.hpp"
#include "site/users.hpp"

namespace kiln::cli {
namespace {

bool has_wildcards(const std::string& pattern) { return pattern.find_first_of("*?[") != pattern.npos; }

// zlib and zlib/1.2.13 both stand for zlib/1.2.13-GCCcore-12.2.0.
bool stands_for(const std::string& pattern, const std::string& module) {
  const std::string wanted = lower(pattern);
  return glob_matches(wanted, lower(module)) ||
         glob_matches(wanted + (contains(wanted, "/") ? "-*" : "/*"), lower(module));
}

Result<site::Users> ask_for_users(const build::Settings& settings, build::World& world,
                                  const store::Store& store, const store::Inventory& inventory) {
  const site::SoftwareQuery query = KILN_TRY(site::SoftwareQuery::parse(settings.depends_on));
  site::Users users = site::users_of(query, store, inventory,
                                     KILN_TRY(build::open_recipe_path(settings, world)).easyblocks());
  for (const auto& [module, why] : users.unexamined)
    world.warn(fmt::format("{} may contain it: {}", module, why));
  if (users.through.empty()) world.tell("kiln: " + users.why_none(settings.depends_on));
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
  const bool asks_for_users = !settings.depends_on.empty();
  const store::Inventory inventory =
      asks_for_users || settings.json ? site::examined_inventory(store, world) : store::inventory_of(store);
  const site::Users users =
      asks_for_users ? KILN_TRY(ask_for_users(settings, world, store, inventory)) : site::Users{};
  Json modules = Json::array();
  std::vector<Strings> rows;
  bool too_new = false;
  for (const auto& entry : inventory) {
    const store::Install& install = entry.second;
    const std::string& module = install.module;
    const auto fits = [&](const std::string& pattern) {
      return has_wildcards(pattern) ? stands_for(pattern, module) : contains(lower(module), lower(pattern));
    };
    if ((asks_for_users && !users.through.contains(module)) ||
        (!settings.operands.empty() &&
         std::none_of(settings.operands.begin(), settings.operands.end(), fits)))
      continue;
    if (!install.fault.empty()) world.warn(install.fault);
    too_new =
        too_new || (!install.fault.empty() && is_newer_document(store::record_file(store.tree(module))));
    const std::string through = value_of(users.through, module);
    const bool only_built = (has(install.build_dependencies, through) ||
                             (install.built_on && install.built_on->contains(through))) &&
                            !has(install.needs(store::NeededFor::running), through);
    rows.push_back(asks_for_users ? Strings{module, (only_built ? "built with " : "through ") + through}
                                  : list_row(install));
    if (!settings.json) continue;
    Json packages = Json::array();
    for (const store::Package& one : install.contents->packages)
      packages.push_back({{"kind", one.kind}, {"name", one.name}, {"version", one.version}});
    modules.push_back({{"module", module},
                       {"path", store.tree(module).string()},
                       {"installed_by", install.tool},
                       {"installed_at", install.installed_at},
                       {"host", install.host},
                       {"microarchitecture", install.microarchitecture},
                       {"dependencies", install.dependencies},
                       {"build_dependencies", install.build_dependencies},
                       {"uses", install.contents->uses},
                       {"packages", std::move(packages)},
                       {"unread", install.contents->unread},
                       {"inputs", install.inputs},
                       {"damaged", !install.fault.empty()}});
    if (asks_for_users) modules.back()["through"] = through;
  }
  const Strings closed = store.unreadable_folders();
  world.warn_of_unreadable(closed);
  if (inventory.empty() && closed.empty())
    world.tell("kiln: nothing is installed in " + store.software.string());
  return Reply{{{"modules", std::move(modules)}, {"unreadable", closed}, {"unexamined", users.unexamined}},
               report::aligned(rows),
               too_new ? Exit::bad_input : success_if(closed.empty() && users.unexamined.empty())};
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
