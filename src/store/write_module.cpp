// How a Store writes and removes the files of a module.

#include "store/hierarchy.hpp"
#include "store/store.hpp"

namespace kiln::store {
namespace {

Result<> write_if_different(const fs::path& file, const std::string& text) {
  return read_file(file).value_or("") == text ? Result<>()
                                              : write_file(file, text, Executable::no, Durable::yes);
}

bool is_loaded_by_another(const Store& store, const ModulePlace& place) {
  const fs::path& dir = place.dir;
  const std::string& name = place.name;
  for (const char* aliases : {".modulerc.lua", ".modulerc"}) {
    for (const auto& line : split(read_value((dir / name).replace_filename(aliases)), "\n")) {
      const Strings words = split(line, " (),\"");
      if (words.size() > 2 && words[1] == name && words[2] != "default") return true;
    }
  }
  std::vector<fs::path> files;
  for (const auto& level : store.hierarchical ? levels_in(store.module_path()) : std::vector{dir})
    append(files, module_files_in(level));
  return std::any_of(files.begin(), files.end(), [&](const fs::path& file) {
    return file.parent_path() != (dir / name).parent_path() && has(words_of_module_file(file), name);
  });
}

}  // namespace

Result<std::string> Store::module_text(const InstallRecord& record, ModuleSyntax in) const {
  ModuleSpec spec = record.spec;
  if (hierarchical && !record.place.level.empty()) {
    spec.dependencies = record.place.loads;
    if (!record.place.opens.empty()) spec.paths["MODULEPATH"].push_back(module_path() / record.place.opens);
  }
  for (auto& dependency : spec.dependencies) dependency = name_for_tool(dependency);
  return render_module(spec, in);
}

Result<> Store::write_module(const InstallRecord& record) const {
  ModulePlace place = place_of(record);
  ModulePlace other{place.dir, hidden_name(place.name)};
  if (record.hidden) std::swap(place, other);
  if (hierarchical && !record.place.opens.empty()) KILN_TRY(make_dirs(module_path() / record.place.opens));
  KILN_TRY(write_module_named(record, place));
  if (!hierarchical) KILN_TRY(link_from_class_folder(record, place.name));
  if (origin_of_name(other.dir, other.name) == ModuleOrigin::none) return {};
  if (is_default_version(other.dir, other.name))
    KILN_TRY(write_alias(place.dir, fs::path(place.name).replace_filename("default"), place.name,
                         syntax == ModuleSyntax::lua));
  return is_loaded_by_another(*this, other) ? write_module_named(record, other) : remove_module_named(other);
}

Result<> Store::link_from_class_folder(const InstallRecord& record, const std::string& name) const {
  for (const auto& file : {module_file(name, ModuleSyntax::lua), module_file(name, ModuleSyntax::tcl),
                           module_path() / fs::path(name).replace_filename(".modulerc"),
                           module_path() / fs::path(name).replace_filename(".modulerc.lua")}) {
    if (record.module_class.empty() || !is_file(file)) continue;
    const fs::path link = modules / record.module_class / file.lexically_relative(module_path());
    KILN_TRY(make_dirs(link.parent_path()));
    std::error_code exists_already;
    fs::create_symlink(file.lexically_relative(link.parent_path()), link, exists_already);
  }
  return {};
}

Result<> Store::write_module_named(const InstallRecord& record, const ModulePlace& place) const {
  if (!record.spec.alias_of.empty())
    return write_alias(place.dir, place.name, name_for_tool(record.spec.alias_of),
                       syntax == ModuleSyntax::lua);
  for (const auto& [extension, text] : record.foreign_module) {
    KILN_TRY(write_if_different(place.dir / (place.name + extension), text));
    return remove_tree(module_file_at(place, extension.empty() ? ModuleSyntax::lua : ModuleSyntax::tcl));
  }
  const std::string plain = plain_name(place.name);
  for (const auto each : {ModuleSyntax::lua, ModuleSyntax::tcl}) {
    if (each == syntax || is_file(module_file_at({place.dir, plain}, each)) ||
        is_file(module_file_at({place.dir, hidden_name(plain)}, each)))
      KILN_TRY(write_if_different(module_file_at(place, each), KILN_TRY(module_text(record, each))));
  }
  return {};
}

Result<> Store::remove_module_named(const ModulePlace& place) const {
  const fs::path default_link = (place.dir / place.name).replace_filename("default");
  KILN_TRY(unset_default(place.dir, place.name));
  for (const auto& file : {place.name + ".lua", place.name}) {
    std::vector<fs::path> links{default_link};
    for (const auto& folder : list_dir(modules)) links.push_back(folder / file);
    for (const auto& link : links) {
      std::error_code none;
      if (fs::is_symlink(link, none) && fs::equivalent(link, place.dir / file, none))
        KILN_TRY(remove_tree(link));
    }
    KILN_TRY(remove_tree(place.dir / file));
  }
  return origin_of_name(place.dir, place.name) == ModuleOrigin::kiln ? remove_alias(place.dir, place.name)
                                                                     : Result<>();
}

Result<> Store::set_default(const std::string& module) const {
  if (!has_module_file(module)) return fail("{} has no module in {}", module, module_path().string());
  const fs::path folder = fs::path(module).parent_path();
  const fs::path dir = place_of(module).dir;
  KILN_TRY(write_alias(dir, folder / "default", name_for_tool(module),
                       !is_file(module_file(name_to_load(module), ModuleSyntax::tcl))));
  // These are EasyBuild's ways to say it, and they would go first.
  for (const char* other : {"default", ".version"}) KILN_TRY(remove_tree(dir / folder / other));
  const auto record = load_record(tree(module));
  return record && !hierarchical ? link_from_class_folder(*record, name_to_load(module)) : Result<>();
}

}  // namespace kiln::store
