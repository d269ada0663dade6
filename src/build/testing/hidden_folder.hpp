#pragma once

#include "store/store.hpp"

namespace kiln::build {

// Keeps a module's build folder out of the way while its install is checked, since no user will have it.
class HiddenFolder {
 public:
  HiddenFolder(const store::Store& store, const std::string& module);
  HiddenFolder(const HiddenFolder&) = delete;
  ~HiddenFolder() { (void)show(); }

  bool is_hidden() const { return is_dir(away_); }

  Result<> hide() const;
  Result<> show() const;
  // A command that names the folder gets it.
  Result<> arrange_for(const std::string& script) const;

 private:
  fs::path dir_;
  fs::path away_;
};

}  // namespace kiln::build
