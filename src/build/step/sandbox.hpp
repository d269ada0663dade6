#pragma once

#include "build/step/session.hpp"
#include "store/transaction.hpp"

// Decides what the commands of a build see and may write. The keeper enforces it.
namespace kiln::build {

// What the commands of one module run in, for the time being.
struct Surroundings {
  const store::Transaction* transaction = nullptr;  // they see its new tree
  // They keep the module's lock, so that none of them writes to a store that another kiln has settled.
  int lock = -1;
  bool no_network = false;
  std::vector<fs::path> writable;  // in a sandbox, besides the new tree and their TMPDIR
  bool for_easybuild = false;      // which removes the install's folder and makes it again
  std::optional<gid_t> only_group;
  bool only_builder = false;  // may read the build folder
};

// `own_tmp` may be empty.
Isolation isolation_of(const Session& session, const std::string& module, const Surroundings& surroundings,
                       const Environment& environment, const fs::path& own_tmp);

// The folders of tools' caches, and the home, that --keep-env hands to steps.
std::vector<fs::path> kept_caches(const BuildOptions& options);

// In a view, a command can write beside its install, since it may remove the install's folder and make it
// again. Only the install leaves the view, so this notices what else the command has done there.
class Neighbours {
 public:
  explicit Neighbours(const store::Transaction* transaction);
  // The names that were made, removed or pointed elsewhere since.
  Strings changed() const;

 private:
  StringMap look() const;

  fs::path tree_;  // empty without a view
  StringMap before_;
};

}  // namespace kiln::build
