#include "build/step/stale_bytecode.hpp"

#include <sys/stat.h>
#include <unistd.h>

namespace kiln::build {

void remove_stale_bytecode(store::Tree& tree) {
  std::erase_if(tree.names, [&](const std::string& name) {
    if (!name.ends_with(".pyc") || !contains(name, "__pycache__/")) return false;
    const fs::path file = tree.root / name;
    const std::string stem = file.filename();
    const fs::path source = file.parent_path().parent_path() / (stem.substr(0, stem.find('.')) + ".py");
    struct stat compiled {};
    struct stat edited {};
    return lstat(file.c_str(), &compiled) == 0 && S_ISREG(compiled.st_mode) &&
           stat(source.c_str(), &edited) == 0 && edited.st_mtim.tv_sec == compiled.st_mtim.tv_sec &&
           edited.st_mtim.tv_nsec > compiled.st_mtim.tv_nsec && unlink(file.c_str()) == 0;
  });
}

}  // namespace kiln::build
