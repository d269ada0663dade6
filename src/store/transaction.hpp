#pragma once

#include "store/journal.hpp"

namespace kiln::store {

// One install. Until commit() the old tree and module stay as they are or can be put back; if this object
// goes first, they are. The caller holds the module's lock.
class Transaction {
 public:
  enum class Start { empty, from_failed_tree };
  // How commands come to see the new tree at its final path.
  enum class Way {
    view_if_rebuilding,  // through a mount namespace, if there is an old tree and the kernel allows one
    view,
    in_place,
    in_place_for_easybuild,
  };

  static Result<std::unique_ptr<Transaction>> begin(const Store& store, const std::string& module,
                                                    const Strings& dependencies, Start start, Way way);
  Transaction(Store store, Journal journal) : store_(std::move(store)), journal_(std::move(journal)) {}
  Transaction(const Transaction&) = delete;
  ~Transaction();

  // The mounts by which a command sees the new tree at its final path; none where it needs no view.
  std::vector<BindMount> view() const;
  // Where kiln itself finds the new tree.
  fs::path new_tree() const;
  // Call before the first step that writes to the tree. Without a namespace, the old one steps aside here.
  Result<> open_tree();
  // Puts a first install at its final path, where other nodes see it too. A rebuild stays as it is.
  Result<> place_first_install();
  // `names` are those in the new tree, and `kept` are files for the record's folder. When it returns, a power
  // cut cannot undo the install.
  Result<> commit(InstallRecord record, const Strings& names, const StringMap& kept,
                  const std::string& only_group = "");

 private:
  enum class Place { staged, in_view, in_place };

  Store store_;
  Journal journal_;
  Place place_ = Place::staged;
};

}  // namespace kiln::store
