#include "build/testing/hidden_folder.hpp"

namespace kiln::build {

HiddenFolder::HiddenFolder(const store::Store& store, const std::string& module)
    : dir_(store.build_dir(module)), away_(store.hidden_build_dir(module)) {}

Result<> HiddenFolder::hide() const {
  if (!path_exists(dir_)) return {};
  // Something has made it again by its path.
  if (is_hidden()) return clear_away(dir_);
  return move_path(dir_, away_);
}

Result<> HiddenFolder::show() const {
  if (!is_hidden()) return {};
  KILN_TRY(clear_away(dir_));
  return move_path(away_, dir_);
}

Result<> HiddenFolder::arrange_for(const std::string& script) const {
  return contains(script, dir_.filename().native()) ? show() : hide();
}

}  // namespace kiln::build
