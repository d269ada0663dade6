#pragma once

// Modules as a module tool reads them, as opposed to what their records say.

#include "store/store.hpp"

namespace kiln::store {

// False without a tool. Only Lmod reads Lua.
bool tool_reads(const Store& store, ModuleSyntax syntax);
// What the tool must load for that module, in order. In a hierarchy, its compiler and its MPI come first.
Strings names_to_load(const Store& store, const InstallRecord& record);

enum class ModuleLoad { examined, not_examined };
// Like Store::load(). Where its file, or a dependency's, is not what kiln would write, the tool loads it, and
// it fails if that gives less than the records have. Without a tool for that file, it is not examined.
Result<ModuleLoad> load_as_written(const Store& store, const InstallRecord& record, Environment& environment);

}  // namespace kiln::store
