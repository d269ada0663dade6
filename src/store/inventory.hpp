#pragma once

#include "store/store.hpp"

namespace kiln::store {

enum class NeededFor { running, building_or_running };

// One install of a store, whoever made it.
struct Install {
  enum class Tool { kiln, easybuild };

  std::string module;
  Tool tool = Tool::kiln;
  std::string fault;  // why its record cannot be read
  std::string installed_at;
  std::string host;
  std::string microarchitecture;
  std::string inputs;
  Strings dependencies;
  Strings build_dependencies;  // for EasyBuild's, with all that those load
  std::optional<Contents> contents;
  Strings loaded_by_footer;
  std::optional<BuiltOn> built_on;
  std::string recipe_file;
  std::string site_file;

  std::string name() const { return module.substr(0, module.find('/')); }
  // The modules that its recipe names for that, and those that its files use.
  Strings needs(NeededFor purpose) const;
};
KILN_NAMES(Install::Tool, "kiln", "easybuild")

using Inventory = std::map<std::string, Install>;  // by module
// An install has Contents only if its record holds them.
Inventory inventory_of(const Store& store);
// All have them. For the others it reads the files, and leaves a note for the next time. `say` hears of a
// long wait.
Inventory inventory_with_contents(const Store& store,
                                  const std::function<void(const std::string&)>& say = {});

// The installs that need one of `modules`, however deep, each with the module through which it does.
StringMap dependents_in(const Inventory& inventory, const Strings& modules, NeededFor needs);
// Those modules and all that they need, dependencies first. Some may not be installed.
Strings with_dependencies(const Inventory& inventory, const Strings& modules, NeededFor needs);

}  // namespace kiln::store
