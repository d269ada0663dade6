#pragma once

#include "base/json_fwd.hpp"
#include "base/process.hpp"

namespace kiln::store {

enum class ModuleSyntax { lua, tcl };
KILN_NAMES(ModuleSyntax, "lua", "tcl")

// What loading a module does. kiln applies it by itself too, so it needs no module tool for its own installs.
struct ModuleSpec {
  std::string name;
  std::string version;
  std::string description;
  std::string homepage;
  std::string category;
  std::string load_message;
  std::string more_help;
  std::string alias_of;  // if it is only another name for that module
  Strings dependencies;
  StringMap variables;
  StringMap derived_variables;           // in these, $NAME stands for that variable as it is at load time
  std::map<std::string, Strings> paths;  // prepended in order, so the last ends up first

  StringMap separators;  // of the paths that have another than ':'
  Strings appended;      // the paths that go to the end instead
  StringMap defaults;    // of paths: what this module's programs search while that variable is unset
  Strings extensions;    // like numpy/1.26.4, for `module spider`
  StringMap aliases;
  Strings whatis;
  std::string unload_message;
  // Code that only a module tool can run. It knows the install as `root`.
  std::string root;
  std::string lua_footer;
  std::string tcl_footer;

  // Leaves the dependencies to the caller.
  void apply_to(Environment& environment) const;
};
KILN_DECLARE_JSON(ModuleSpec)

// Of a ModuleSpec, or of what a recipe says of its module.
const std::string& footer_in(ModuleSyntax syntax, const auto& module) {
  return syntax == ModuleSyntax::lua ? module.lua_footer : module.tcl_footer;
}

// From the templates in modulefiles/.
Result<std::string> render_module(const ModuleSpec& spec, ModuleSyntax syntax);

}  // namespace kiln::store
