#include "build/setup/open_store.hpp"

#include <sys/stat.h>

#include "store/hierarchy.hpp"
#include "store/journal.hpp"

namespace kiln::build {
namespace {

// As it was before any store of this run set its own.
mode_t umask_of_user() {
  static const mode_t first = [] {
    const mode_t mask = umask(0);
    umask(mask);
    return mask;
  }();
  return first;
}

Result<store::Sharing> sharing_for(const Settings& settings, const fs::path& prefix) {
  store::Sharing sharing = store::Sharing::implied_by(prefix, umask_of_user());
  if (!settings.group.empty()) {
    const auto group = store::group_named(settings.group);
    if (!group) return settings.bad(&Settings::group, group.error().message);
    sharing.group = *group;
  }
  if (!settings.umask.empty()) sharing.umask = std::stoi(settings.umask, nullptr, 8);
  return sharing;
}

Result<bool> wants_hierarchy(const Settings& settings, const fs::path& modules) {
  const bool is_one = store::is_hierarchical(modules);
  if (!settings.module_naming)
    return is_one || value_of(settings.environment, "EASYBUILD_MODULE_NAMING_SCHEME") == "HierarchicalMNS";
  const bool wanted = settings.module_naming == ModuleNaming::hierarchical;
  if (wanted != is_one && (is_one || store::has_flat_modules(modules)))
    return settings.bad(&Settings::module_naming,
                        fmt::format("{} has {} modules; name another folder with --installpath-modules",
                                    modules.string(), is_one ? "hierarchical" : "flat"));
  return wanted;
}

Paths folders_of_targets(const fs::path& prefix) {
  Paths folders = is_file(prefix / "init.sh") ? glob_paths(prefix, "*/.kiln") : Paths{};
  for (auto& folder : folders) folder = folder.parent_path();
  return folders;
}

}  // namespace

fs::path prefix_of(const Settings& settings) {
  return settings.prefix.empty() ? settings.expand("~/.local/kiln") : settings.prefix;
}

Result<Settings> with_folders_of_target(Settings settings, const std::string& target) {
  const std::string origin = "the target " + target;
  KILN_TRY(settings.state(&Settings::prefix, {{prefix_of(settings) / target}, origin}));
  for (const auto folder : {&Settings::installpath_software, &Settings::installpath_modules}) {
    if (!(settings.*folder).empty()) KILN_TRY(settings.state(folder, {{settings.*folder / target}, origin}));
  }
  return settings;
}

void take_umask_of(const store::Store& store) { umask(store.sharing.umask.value_or(umask_of_user())); }

Result<store::Store> store_of(const Settings& settings) {
  store::Store store = store::Store::under(prefix_of(settings));
  if (!settings.installpath_software.empty()) store.software = settings.installpath_software;
  if (!settings.installpath_modules.empty()) store.modules = settings.installpath_modules;
  if (!settings.buildpath.empty()) store.builds = settings.buildpath;
  if (!settings.sourcepath.empty()) store.sources = settings.sourcepath;
  store.site_software = settings.site_software;
  store.syntax = settings.module_syntax;
  store.sharing = KILN_TRY(sharing_for(settings, store.prefix));
  take_umask_of(store);
  store.tool = store::ModuleTool::of(settings.environment);
  store.read_only = settings.read_only;
  store.hierarchical = KILN_TRY(wants_hierarchy(settings, store.module_path()));
  return store;
}

Result<store::Store> open_store(const Settings& settings, World& world) {
  store::Store store = KILN_TRY(store_of(settings));
  for (const auto& note : store::recover_store(store)) world.tell("kiln: " + note);
  return store;
}

Result<std::vector<store::Store>> open_trees_of_targets(const Settings& settings, World& world) {
  std::vector<store::Store> trees;
  for (const auto& folder : folders_of_targets(prefix_of(settings)))
    trees.push_back(
        KILN_TRY(open_store(KILN_TRY(with_folders_of_target(settings, folder.filename())), world)));
  return trees;
}

Result<store::Store> open_one_tree(const Settings& settings, World& world) {
  store::Store store = KILN_TRY(open_store(settings, world));
  const Paths targets = folders_of_targets(store.prefix);
  if (targets.empty()) return store;
  const std::string text = fmt::format("{} has a tree for each target; give one as --prefix: {}",
                                       store.prefix.string(), join({targets.begin(), targets.end()}, ", "));
  if (store.installed_modules().empty()) return fail("{}", text);
  world.warn("this is only about " + store.software.string() + ". " + text);
  return store;
}

Result<Strings> installs_named(const store::Store& store, const store::Inventory& inventory,
                               const Strings& words) {
  Strings modules;
  for (const auto& word : words)
    add_once(modules, inventory.contains(word) ? word : KILN_TRY(store.find_installed(word)));
  if (!words.empty()) return modules;
  if (inventory.empty()) return fail("nothing is installed in {}", store.software.string());
  for (const auto& entry : inventory) modules.push_back(entry.first);
  return modules;
}

}  // namespace kiln::build
