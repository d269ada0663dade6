#pragma once

#include <functional>

#include "store/store.hpp"

namespace kiln::store {

// The right to change one module of a store. It is a POSIX record lock, so it works on NFS and dies with
// its owner.
class ModuleLock {
 public:
  // Empty while another holds it.
  static Result<std::optional<ModuleLock>> try_take(const Store& store, const std::string& module);
  // Calls `waiting` once, with the holder's user, host and process, if it has to wait.
  static Result<ModuleLock> take(const Store& store, const std::string& module,
                                 const std::function<void(const std::string&)>& waiting);
  // Like try_take, but waits the moment for which the commands of a killed kiln on this host keep the lock.
  static Result<std::optional<ModuleLock>> take_from_dead(const Store& store, const std::string& module);

  int descriptor() const { return file_.get(); }

 private:
  explicit ModuleLock(Fd file) : file_(std::move(file)) {}
  Fd file_;
};

}  // namespace kiln::store
