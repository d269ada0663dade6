#pragma once

#include "store/store.hpp"

namespace kiln::store {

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

  std::string name() const { return module.substr(0, module.find('/')); }
  Strings all_dependencies() const;
};
KILN_NAMES(Install::Tool, "kiln", "easybuild")

using Inventory = std::map<std::string, Install>;  // by module
Inventory inventory_of(const Store& store);

enum class NeededFor { running, building_or_running };
// The installs that need one of `modules`, however deep, each with the module through which it does.
StringMap dependents_in(const Inventory& inventory, const Strings& modules, NeededFor needs);
// Those modules and all that they need, dependencies first. Some may not be installed.
Strings with_dependencies(const Inventory& inventory, const Strings& modules, NeededFor needs);

}  // namespace kiln::store
