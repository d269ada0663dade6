#include "store/store.hpp"

#include <set>

#include "base/sha256.hpp"
#include "base/version.hpp"

namespace kiln {
namespace {

Result<> load_once(const Store& store, const std::string& module, std::set<std::string>& loaded,
                   Environment& environment) {
  if (!loaded.insert(module).second) return {};
  if (!store.has_tree(module) && !store.is_on_site(module))
    return fail("{} is not installed in {}", module, store.software.string());
  const InstallRecord record = KILN_TRY(load_record(store.usable_tree(module)));
  for (const auto& dependency : record.spec.dependencies)
    KILN_TRY(load_once(store, dependency, loaded, environment));
  record.spec.apply_to(environment);
  return {};
}

}  // namespace

Store Store::under(const fs::path& prefix) {
  return {prefix, prefix / "software", prefix / "modules", {prefix / "sources"}, prefix / "build"};
}

fs::path Store::beside_tree(const std::string& module, const std::string& role) const {
  return tree(module).parent_path() / fmt::format(".{}.{}", tree(module).filename().string(), role);
}

fs::path Store::module_file(const std::string& module, ModuleSyntax in) const {
  return module_path() / (module + (in == ModuleSyntax::lua ? ".lua" : ""));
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
  return is_file(module_file(module, ModuleSyntax::lua)) || is_file(module_file(module, ModuleSyntax::tcl));
}

Strings Store::installed_modules() const {
  Strings found;
  for (const auto& dir : glob_paths(software, "*/*")) {
    const std::string module = dir.lexically_relative(software);
    if (has_tree(module)) found.push_back(module);
  }
  return found;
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
  if (newest.empty())
    return fail("{} is not installed in {}{}", request, software.string(), suggestion(request, names));
  return newest;
}

Result<> Store::write_module(const InstallRecord& record) const {
  for (const auto each : {ModuleSyntax::lua, ModuleSyntax::tcl}) {
    const fs::path file = module_file(record.module, each);
    if (each == syntax || is_file(file))
      KILN_TRY(write_file(file, KILN_TRY(render_module(record.spec, each))));
  }
  return {};
}

Result<> Store::load(const Strings& modules_to_load, Environment& environment) const {
  std::set<std::string> loaded;
  for (const auto& module : modules_to_load) KILN_TRY(load_once(*this, module, loaded, environment));
  return {};
}

}  // namespace kiln
