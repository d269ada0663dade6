#include "base/installation.hpp"

namespace kiln {
namespace {

// The binary is at the top of a build tree, and in bin/ of an installed one.
const fs::path& installation_root() {
  static const fs::path dir = own_binary().parent_path();
  static const fs::path root = is_dir(dir / "libexec/kiln") ? dir : dir.parent_path();
  return root;
}

}  // namespace

fs::path own_binary() {
  static const fs::path binary = fs::read_symlink("/proc/self/exe");
  return binary;
}

fs::path data_path(const fs::path& name) {
  return fs::weakly_canonical(installation_root() / "share/kiln" / name);
}

fs::path helper_path(const fs::path& name) { return installation_root() / "libexec/kiln" / name; }

std::string kiln_version() { return KILN_VERSION; }

}  // namespace kiln
