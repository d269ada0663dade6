#include "store/store.hpp"

#include <set>

#include "base/sha256.hpp"
#include "base/version.hpp"
#include "store/hierarchy.hpp"
#include "store/journal.hpp"

namespace kiln::store {
namespace {

// Of the folder of one name and of its versions, each as "PATH: why".
Strings unreadable_versions(const fs::path& name) {
  if (name.filename() == "lost+found") return {};
  if (const std::string fault = unreadable_folder(name); !fault.empty()) return {fault};
  Strings faults;
  for (const auto& dir : glob_paths(name, "*")) {
    if (!path_exists(record_file(dir)) && errno != ENOENT && errno != ENOTDIR)
      faults.push_back(fail_errno(dir).value().message);
  }
  return faults;
}

// What loading some modules comes to.
struct Loading {
  std::set<std::string> seen;
  Strings all;  // dependencies first
  Strings through_tool;
  std::vector<ModuleSpec> own;
};

Result<> collect(const Store& store, const std::string& module, Loading& loading) {
  if (!loading.seen.insert(module).second) return {};
  if (!store.has_tree(module) && !store.is_on_site(module)) {
    if (!store.has_foreign(module) && is_being_installed(store, module))
      return fail("another kiln is installing {}; try again when it has finished", module);
    if (!store.has_foreign(module) && store.origin_elsewhere(module) == ModuleOrigin::none)
      return fail("{} is not installed in {}", module, store.software.string());
    loading.through_tool.push_back(module);
    loading.all.push_back(module);
    return {};
  }
  InstallRecord record = KILN_TRY(load_record(store.usable_tree(module)));
  const bool needs_tool = !record.foreign_module.empty() || !footer_in(store.syntax, record.spec).empty();
  if (needs_tool) loading.through_tool.push_back(module);
  if (needs_tool && !store.hierarchical) return {};
  for (const auto& dependency : record.spec.dependencies) KILN_TRY(collect(store, dependency, loading));
  loading.all.push_back(module);
  loading.own.push_back(std::move(record.spec));
  return {};
}

}  // namespace

Store Store::under(const fs::path& prefix) {
  return {prefix, prefix / "software", prefix / "modules", {prefix / "sources"}, prefix / "build"};
}

Result<> Store::claim_folders() const {
  for (const auto& dir : {state(), software, module_path(), builds}) KILN_TRY(sharing.claim(dir));
  for (const auto& dir : {state(), software, module_path()}) sharing.pass_on_in(dir);
  return is_within(sources[0], prefix) ? sharing.claim(sources[0]) : Result<>();
}

fs::path Store::beside_tree(const std::string& module, const std::string& role) const {
  return tree(module).parent_path() / fmt::format(".{}.{}", tree(module).filename().string(), role);
}

ModulePlace Store::place_of(const InstallRecord& record) const {
  if (!hierarchical) return {module_path(), record.module};
  if (!record.place.level.empty()) return {module_path() / record.place.level, record.place.name};
  return find_in_hierarchy(module_path(), record.module, usable_tree(record.module))
      .value_or(ModulePlace{module_entry(), record.module});
}

ModulePlace Store::place_of(const std::string& module) const {
  if (!hierarchical) return {module_path(), module};
  return place_of(load_record(usable_tree(module)).value_or(InstallRecord{.module = module}));
}

fs::path Store::module_file(const std::string& name, ModuleSyntax in) const {
  const ModulePlace place = place_of(plain_name(name));
  return module_file_at({place.dir, name == plain_name(name) ? place.name : hidden_name(place.name)}, in);
}

std::vector<fs::path> Store::module_files(const std::string& module) const {
  const ModulePlace place = place_of(module);
  std::vector<fs::path> files;
  for (const auto& name : {place.name, hidden_name(place.name)})
    append(files, {module_file_at({place.dir, name}, ModuleSyntax::lua),
                   module_file_at({place.dir, name}, ModuleSyntax::tcl)});
  return files;
}

std::string Store::name_to_load(const std::string& module) const {
  const auto [first, name] = place_of(module);
  for (const auto& dir : split(tool.path_with(first), ":")) {
    if (module_origin(dir, name) == ModuleOrigin::none) continue;
    const bool has_plain = origin_of_name(dir, name) != ModuleOrigin::none;
    const bool has_both = has_plain && origin_of_name(dir, hidden_name(name)) != ModuleOrigin::none;
    const bool hidden =
        has_both ? load_record(usable_tree(module)).value_or(InstallRecord{}).hidden : !has_plain;
    return hidden ? hidden_name(module) : module;
  }
  return module;
}

std::string Store::name_for_tool(const std::string& module) const {
  const std::string name = place_of(module).name;
  return name_to_load(module) == module ? name : hidden_name(name);
}

// The digest keeps prefixes apart that share a build path, such as /dev/shm.
fs::path Store::build_dir(const std::string& module) const {
  return builds / fmt::format("{}-{}", replace_all(module, "/", "-"),
                              sha256_of_text(tree(module).string()).substr(0, 8));
}

bool Store::is_on_site(const std::string& module) const {
  return !site_software.empty() && path_exists(record_file(site_software / module));
}

fs::path Store::usable_tree(const std::string& module) const {
  return !has_tree(module) && is_on_site(module) ? site_software / module : tree(module);
}

bool Store::has_tree(const std::string& module) const { return path_exists(record_file(tree(module))); }

bool Store::has_module_file(const std::string& module) const {
  const ModulePlace place = place_of(module);
  return module_origin(place.dir, place.name) != ModuleOrigin::none;
}

bool Store::has_module_file(const std::string& module, ModuleSyntax in) const {
  if (is_file(module_file(module, in)) || is_file(module_file(hidden_name(module), in))) return true;
  // An alias and a module of EasyBuild's have only the one form.
  if (!has_module_file(module)) return false;
  const auto record = load_record(tree(module));
  return record && (!record->spec.alias_of.empty() || !record->foreign_module.empty());
}

bool Store::has_foreign(const std::string& module) const {
  if (hierarchical) return !has_tree(module) && !glob_paths(tree(module), "easybuild/*.eb").empty();
  return module_origin(module_path(), module) == ModuleOrigin::other;
}

ModuleOrigin Store::origin_elsewhere(const std::string& module) const {
  for (const auto& dir : tool.module_path) {
    std::error_code ignored;
    const ModuleOrigin origin = module_origin(dir, module);
    const bool is_a_level = hierarchical && is_within(dir, module_path());
    if (origin != ModuleOrigin::none && !is_a_level && !fs::equivalent(dir, module_path(), ignored))
      return origin;
  }
  return ModuleOrigin::none;
}

Strings Store::installed_modules() const {
  Strings found;
  for (const auto& dir : glob_paths(software, "*/*")) {
    const std::string module = dir.lexically_relative(software);
    if (has_tree(module)) found.push_back(module);
  }
  return found;
}

Strings Store::unreadable_folders() const {
  Strings faults;
  if (const std::string fault = unreadable_folder(software); !fault.empty()) faults.push_back(fault);
  for (const auto& name : glob_paths(software, "*")) append(faults, unreadable_versions(name));
  return faults;
}

Strings Store::loads_of(const std::string& module) const {
  if (const auto record = load_record(usable_tree(module))) return record->spec.dependencies;
  for (const auto& dir : split(tool.path_with(module_path()), ":")) {
    if (module_origin(dir, module) != ModuleOrigin::none) return modules_loaded_by(dir, module);
  }
  return {};
}

Result<std::string> Store::find_installed(const std::string& request) const {
  const Strings installed = installed_modules();
  if (has(installed, request)) return request;
  std::string newest;
  Strings names = installed;
  for (const auto& module : installed) {
    names.push_back(fs::path(module).parent_path());
    if (names.back() == request && (newest.empty() || compare_versions(module, newest) > 0)) newest = module;
  }
  if (const fs::path name = tree(split(request + "/?", "/")[0]); has(glob_paths(software, "*"), name)) {
    if (const Strings faults = unreadable_versions(name); !faults.empty())
      return fail("cannot read {}", faults[0]);
  }
  if (newest.empty())
    return fail("{} is not installed in {}{}", request, software.string(), suggestion(request, names));
  return newest;
}

Result<> Store::check_module_text(const InstallRecord& record) const {
  for (const auto& file : module_files(record.module)) {
    const auto text = read_file(file);
    const bool whole = !text || (record.foreign_module.empty()
                                     ? contains(*text, "EBVERSION" + variable_stem(record.spec.name))
                                     : *text == record.foreign_module.begin()->second);
    if (!whole) return fail("the module file of {} is damaged", record.module);
  }
  return {};
}

Result<> Store::load(const Strings& modules_to_load, Environment& environment) const {
  Loading loading;
  for (const auto& module : modules_to_load) KILN_TRY(collect(*this, module, loading));
  // In a hierarchy a module shows only once the tool has loaded its compiler and its MPI.
  const bool all_by_tool = hierarchical && !loading.through_tool.empty();
  std::multimap<int, std::string> by_depth;
  for (const auto& module : all_by_tool ? loading.all : loading.through_tool)
    by_depth.emplace(recipes::depth_of_level(place_of(module).dir.lexically_relative(module_path())),
                     name_for_tool(module));
  Strings names;
  for (const auto& entry : by_depth) names.push_back(entry.second);
  if (!names.empty()) KILN_TRY(tool.load(names, module_entry(), environment));
  if (all_by_tool) return {};
  for (const auto& spec : loading.own) spec.apply_to(environment);
  return {};
}

}  // namespace kiln::store
