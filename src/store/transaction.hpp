#pragma once

#include "store/store.hpp"

namespace kiln {

// What the next kiln needs to finish or undo a transaction whose owner died.
struct Journal {
  std::string module;
  std::string id;
  std::string software;  // the store's folders at the time
  std::string modules;
  bool tcl = false;
  bool had_tree = false;
  Strings dependencies;  // so that none is removed meanwhile
};

// One install. Until commit() the old tree and module stay as they are or can be put back; if this object
// goes first, they are. The caller holds the module's lock.
//
// Beside the tree stand .VERSION.new, the new tree until the swap or after a failure, and .VERSION.old-ID,
// a replaced tree that running jobs may still read.
class Transaction {
 public:
  enum class Start { empty, from_failed_tree };
  enum class Namespaces { if_allowed, never };
  static Result<std::unique_ptr<Transaction>> begin(const Store& store, const std::string& module,
                                                    const Strings& dependencies, Start start,
                                                    Namespaces namespaces);
  Transaction(Store store, Journal journal) : store_(std::move(store)), journal_(std::move(journal)) {}
  Transaction(const Transaction&) = delete;
  ~Transaction();

  // What commands need to see the new tree at its final path; empty when it really is there.
  const std::optional<BindMount>& bind() const { return bind_; }
  // Where kiln itself finds the new tree.
  fs::path new_tree() const;

  // Call before the first step that writes to the tree. Without a namespace, the old one steps aside here.
  Result<> open_tree();
  Result<> commit(InstallRecord record);

 private:
  Store store_;
  Journal journal_;
  std::optional<BindMount> bind_;
  bool in_place_ = false;
};

// Whether another kiln is in the middle of it, or was when it died.
bool is_being_installed(const Store& store, const std::string& module);

std::vector<Journal> open_journals(const Store& store);

// Finishes or undoes an earlier transaction on a module whose lock the caller holds.
Result<> recover_module(const Store& store, const std::string& module);
// The same for every module that nobody is working on. Returns their names.
Strings recover_store(const Store& store);

}  // namespace kiln
