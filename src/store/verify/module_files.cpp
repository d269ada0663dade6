#include "store/verify/module_files.hpp"

#include "base/pattern.hpp"

namespace kiln::store {
namespace {

// Itself, and then the installs that it loads, however indirectly.
std::vector<InstallRecord> with_dependencies(const Store& store, const InstallRecord& record) {
  std::vector<InstallRecord> records{record};
  Strings modules = record.spec.dependencies;
  for (std::size_t i = 0; i < modules.size(); ++i) {
    auto one = load_record(store.usable_tree(modules[i]));
    if (!one) continue;
    for (const auto& dependency : one->spec.dependencies) add_once(modules, dependency);
    records.push_back(*std::move(one));
  }
  return records;
}

// The syntax of the file that the tool would take, if that file is not what kiln would write.
std::optional<ModuleSyntax> edited_in(const Store& store, const InstallRecord& record) {
  if (!store.has_tree(record.module) || !record.spec.alias_of.empty() || !record.foreign_module.empty())
    return std::nullopt;
  const std::string name = store.name_to_load(record.module);
  const bool has_lua = is_file(store.module_file(name, ModuleSyntax::lua));
  const bool has_tcl = is_file(store.module_file(name, ModuleSyntax::tcl));
  const ModuleSyntax syntax =
      has_lua && (!has_tcl || tool_reads(store, ModuleSyntax::lua)) ? ModuleSyntax::lua : ModuleSyntax::tcl;
  const auto text = read_file(store.module_file(name, syntax));
  if (!text || *text == store.module_text(record, syntax).value_or("")) return std::nullopt;
  return syntax;
}

// A tool may tidy the folders of a path.
bool has_folder_in(const std::string& value, const std::string& separator, const std::string& dir) {
  const auto tidy = [](const fs::path& path) { return (path / "").lexically_normal(); };
  return dir.empty() || contains(separator + value + separator, separator + dir + separator) ||
         std::ranges::any_of(split(value, separator),
                             [&](const auto& one) { return tidy(one) == tidy(dir); });
}

// A footer may take back what it names, and a module may set what is another's path.
Strings losses_in(const Environment& loaded, const std::vector<InstallRecord>& records) {
  std::string footers;
  StringMap variables;
  for (const InstallRecord& one : records) {
    footers += one.spec.lua_footer + "\n" + one.spec.tcl_footer + "\n";
    for (const auto& [name, value] : one.spec.variables) {
      if (!variables.emplace(name, value).second && value.empty()) variables[name].clear();
    }
    for (const auto& entry : one.spec.derived_variables) variables[entry.first].clear();
  }
  if (Pattern(R"(\b(unload|swap|switch|family)\b)").found_in(replace_all(footers, "\"unload\"", "")))
    return {};
  Strings lost;
  for (const auto& [name, value] : variables) {
    if (!value.empty() && !loaded.contains(name) && !contains(footers, name)) lost.push_back(name);
  }
  for (const InstallRecord& one : records) {
    for (const auto& [name, dirs] : one.spec.paths) {
      const std::string separator = one.spec.separators.contains(name) ? one.spec.separators.at(name) : ":";
      for (const auto& dir : variables.contains(name) || contains(footers, name) ? Strings{} : dirs) {
        if (!has_folder_in(value_of(loaded, name), separator, dir)) add_once(lost, dir + " in " + name);
      }
    }
  }
  return lost;
}

}  // namespace

bool tool_reads(const Store& store, ModuleSyntax syntax) {
  return is_program(store.tool.command) &&
         (syntax == ModuleSyntax::tcl || contains(store.tool.command.filename().native(), "lmod"));
}

Strings names_to_load(const Store& store, const InstallRecord& record) {
  Strings modules = store.hierarchical ? record.spec.dependencies : Strings{};
  std::multimap<int, std::string> by_depth;
  for (std::size_t i = 0; i < modules.size(); ++i) {
    for (const auto& other : store.loads_of(modules[i])) add_once(modules, other);
    const fs::path level = store.place_of(modules[i]).dir.lexically_relative(store.module_path());
    by_depth.emplace(recipes::depth_of_level(level), store.name_for_tool(modules[i]));
  }
  Strings names;
  names.reserve(by_depth.size() + 1);
  for (const auto& entry : by_depth) names.push_back(entry.second);
  names.push_back(store.name_for_tool(record.module));
  return names;
}

Result<ModuleLoad> load_as_written(const Store& store, const InstallRecord& record,
                                   Environment& environment) {
  const std::vector<InstallRecord> records = with_dependencies(store, record);
  bool is_edited = false;
  bool can_examine = tool_reads(store, ModuleSyntax::lua) ||
                     is_file(store.module_file(store.name_to_load(record.module), ModuleSyntax::tcl));
  for (const InstallRecord& one : records) {
    const std::optional<ModuleSyntax> syntax = edited_in(store, one);
    is_edited = is_edited || syntax;
    can_examine = can_examine && (!syntax || tool_reads(store, *syntax));
  }
  if (!is_edited || !can_examine) {
    KILN_TRY(store.load({record.module}, environment));
    return is_edited ? ModuleLoad::not_examined : ModuleLoad::examined;
  }
  KILN_TRY(store.tool.load(names_to_load(store, record), store.module_entry(), environment));
  if (const Strings lost = losses_in(environment, records); !lost.empty())
    return fail("a module file has been changed, and no longer gives {}", printable(first_few(lost, 5)));
  return ModuleLoad::examined;
}

}  // namespace kiln::store
