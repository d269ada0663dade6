#pragma once

#include "store/install_record.hpp"
#include "store/sharing.hpp"
#include "store/site_modules.hpp"

namespace kiln::store {

// Where a module's files are: DIR/NAME and DIR/NAME.lua, or the same with a hidden name.
struct ModulePlace {
  fs::path dir;  // of the MODULEPATH
  std::string name;
};

inline fs::path module_file_at(const ModulePlace& place, ModuleSyntax in) {
  return place.dir / (place.name + (in == ModuleSyntax::lua ? ".lua" : ""));
}

// An install tree in EasyBuild's layout. A module is named NAME/VERSION.
struct Store {
  fs::path prefix;
  fs::path software;
  fs::path modules;               // all/ is below it
  std::vector<fs::path> sources;  // downloads go to the first
  fs::path builds;
  ModuleSyntax syntax = ModuleSyntax::lua;
  fs::path site_software;  // another store's installs, which serve as dependencies and are only read
  Sharing sharing;
  bool read_only = false;  // new installs are
  ModuleTool tool;
  bool hierarchical = false;  // its modules stand in levels; kiln itself still says NAME/VERSION-TOOLCHAIN

  static Store under(const fs::path& prefix);

  // Makes those of its folders that are missing, for its group if it has one.
  Result<> claim_folders() const;

  fs::path state() const { return prefix / ".kiln"; }
  fs::path module_path() const { return modules / "all"; }
  // What users put on their MODULEPATH.
  fs::path module_entry() const { return hierarchical ? module_path() / "Core" : module_path(); }
  fs::path tree(const std::string& module) const { return software / module; }
  bool is_on_site(const std::string& module) const;
  // This store's tree, or else the site's.
  fs::path usable_tree(const std::string& module) const;
  // A hidden neighbour of the tree, like .1.0.new.
  fs::path beside_tree(const std::string& module, const std::string& role) const;
  ModulePlace place_of(const std::string& module) const;
  ModulePlace place_of(const InstallRecord& record) const;
  // `name` is the module's, or its hidden one.
  fs::path module_file(const std::string& name, ModuleSyntax in) const;
  // All that it may have: under both names, in both syntaxes.
  std::vector<fs::path> module_files(const std::string& module) const;
  // Its hidden name where it has only that.
  std::string name_to_load(const std::string& module) const;
  // What a module tool knows it as: the same, less the toolchain in a hierarchy.
  std::string name_for_tool(const std::string& module) const;
  fs::path build_dir(const std::string& module) const;
  fs::path beside_build_dir(const std::string& module, const std::string& role) const {
    return build_dir(module).native() + "." + role;
  }

  // Where it is while the install is checked, and after a kiln has died meanwhile.
  fs::path hidden_build_dir(const std::string& module) const { return beside_build_dir(module, "away"); }
  // `variant` is a name with its version suffix, so that all versions of one variant share the file.
  fs::path history_file(const std::string& variant) const { return state() / "memory" / (variant + ".json"); }

  // Its tree is complete; the module file may be missing.
  bool has_tree(const std::string& module) const;
  bool has_module_file(const std::string& module) const;
  bool has_module_file(const std::string& module, ModuleSyntax in) const;
  // Another tool has installed it here.
  bool has_foreign(const std::string& module) const;
  // Who wrote it, in the first folder of the user's MODULEPATH that has it, this store's aside.
  ModuleOrigin origin_elsewhere(const std::string& module) const;
  Strings installed_modules() const;
  // Folders that may hold more of them, each as "PATH: why".
  Strings unreadable_folders() const;
  // The modules that one loads, whoever installed it.
  Strings loads_of(const std::string& module) const;
  // `request` is NAME/VERSION, or NAME for its newest version.
  Result<std::string> find_installed(const std::string& request) const;

  // Writes it in `syntax`, and again in the other syntax if that is there too. When it becomes hidden or
  // plain, its old name stays for as long as another module loads that.
  Result<> write_module(const InstallRecord& record) const;
  // As it is written: it loads its dependencies by the names that they have now.
  Result<std::string> module_text(const InstallRecord& record, ModuleSyntax in) const;
  // Its files, their links in the folders of classes, and its aliases.
  Result<> remove_module_named(const ModulePlace& place) const;
  // Makes it the version that its name alone loads.
  Result<> set_default(const std::string& module) const;
  bool is_default(const std::string& module) const {
    if (syntax == ModuleSyntax::tcl && !is_default_in_tcl(place_of(module).dir, name_for_tool(module)))
      return false;
    return is_default_version(place_of(module).dir, name_for_tool(module));
  }
  // That no module file of it is cut short.
  Result<> check_module_text(const InstallRecord& record) const;

  // Does what `module load` would, dependencies first. Only foreign modules need the module tool.
  Result<> load(const Strings& modules_to_load, Environment& environment) const;

 private:
  Result<> write_module_named(const InstallRecord& record, const ModulePlace& place) const;
  Result<> link_from_class_folder(const InstallRecord& record, const std::string& name) const;
};

}  // namespace kiln::store
