#pragma once

#include "store/store.hpp"

namespace kiln::store {

// What the next kiln needs to finish or undo a transaction whose owner died.
//
// Beside a tree stand .VERSION.new, the new tree until the swap or after a failure; .VERSION.view, which
// holds the new tree while commands see it in place of the old; and .VERSION.old-ID, a replaced tree that
// running jobs may still read.
struct Journal {
  std::string module;
  std::string id;
  std::string software;  // the store's folders at the time
  std::string modules;
  bool tcl = false;
  bool had_tree = false;
  Strings dependencies;       // so that none is removed meanwhile
  std::string tree_id;        // identity_of_folder() the new tree; empty in older journals
  bool by_easybuild = false;  // which makes the folder anew, and leaves its own files in it
  bool hierarchical = false;

  Result<> save(const Store& store) const;
};

// It stays the same through a rename, and another folder of the same name has another.
std::string identity_of_folder(const fs::path& dir);

enum class Visibility { aside, shown };
Result<> set_modules(const Store& store, const std::string& module, Visibility visibility);
// Moves the new tree from .VERSION.view, if it is there, to .VERSION.new.
Result<> leave_view(const Store& store, const std::string& module);

// Finishes or undoes the transaction, from any state that a death or a power cut can leave. It may itself be
// cut short and run again.
enum class AtFinalPath { our_tree, not_known };
Result<> settle(Store store, const Journal& journal, AtFinalPath what);

// Whether another kiln is in the middle of it, or was when it died.
bool is_being_installed(const Store& store, const std::string& module);
std::vector<Journal> open_journals(const Store& store);

// Settles an earlier transaction on a module whose lock the caller holds.
Result<> recover_module(const Store& store, const std::string& module);
// The same for every module that nobody is working on. Returns what it has to say of each.
Strings recover_store(const Store& store);

}  // namespace kiln::store
