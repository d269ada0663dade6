#pragma once

// Modules that kiln did not write, or cannot apply by itself: EasyBuild's and the site's own.

#include "base/process.hpp"

namespace kiln::store {

struct ModuleTool {
  fs::path command;                   // Lmod's or Environment Modules'; empty when there is none
  std::vector<fs::path> module_path;  // the user's MODULEPATH

  static ModuleTool of(const Environment& user);

  // `first` goes before the module path.
  Result<> load(const Strings& modules, const fs::path& first, Environment& environment) const;
  // Rewrites the system's spider cache where Lmod has one, and the user's.
  Result<> refresh_cache(const fs::path& first, Environment user) const;
  std::string path_with(const fs::path& first) const;
};

// NAME/.VERSION, which `module avail` does not list. kiln itself always says NAME/VERSION.
std::string hidden_name(const std::string& module);
std::string plain_name(const std::string& name);

enum class ModuleOrigin { none, kiln, other };
// Who wrote `module` in one folder of a module path. It may be a file, an alias, or a name with no version.
ModuleOrigin module_origin(const fs::path& dir, const std::string& module);

// The same for only this one of its two names.
ModuleOrigin origin_of_name(const fs::path& dir, const std::string& name);
// The files of all modules in one folder of a module path, hidden ones too.
std::vector<fs::path> module_files_in(const fs::path& dir);

// Those that Lua or Tcl plainly loads.
Strings modules_loaded_in(const std::string& code);
// The same for its file there.
Strings modules_loaded_by(const fs::path& dir, const std::string& module);

// All that it could load is among these, however it says so.
Strings words_of_module_file(const fs::path& file);

// Makes `alias` another name for `target`, in the .modulerc file that module tools read there.
Result<> write_alias(const fs::path& dir, const std::string& alias, const std::string& target, bool in_lua);
Result<> remove_alias(const fs::path& dir, const std::string& alias);
bool is_default_version(const fs::path& dir, const std::string& target);
// Likewise for Environment Modules.
bool is_default_in_tcl(const fs::path& dir, const std::string& target);
// If `target` is the default version of its name.
Result<> unset_default(const fs::path& dir, const std::string& target);

}  // namespace kiln::store
