#pragma once

#include <set>

#include "store/contents/elf.hpp"

namespace kiln::store {

struct Store;

using Binaries = std::map<std::string, ElfFile>;

// What one pass over an install's files has seen. All names are relative to `root`. kiln's own records are
// left out.
struct Tree {
  fs::path root;
  Strings names;      // of its files, links and folders
  StringMap links;    // with their destinations
  StringMap scripts;  // the programs that start with #!, with their first two lines
  Binaries binaries;
  Strings unreadable;
  Strings stores;                        // the folders of installs, each with a slash at its end
  std::set<std::string> named_installs;  // in those, that its code, settings or constants have a path into
  Strings builds;                        // the folder of builds, in the same way
  struct BuildPaths {
    std::set<std::string> paths;     // below that
    std::set<std::string> installs;  // that the same file names
  };
  std::map<std::string, BuildPaths> build_paths;  // by the file whose code, settings or constants have them

  // Takes in a file that was written after the pass.
  void read_again(const std::string& name);
};

Tree read_tree(const Store& store, const fs::path& root);
// Only its `names`, sorted.
Strings names_in(const fs::path& root);

// The program that runs a script with these first lines: a path, or a name that `env` looks up.
std::string interpreter_of(const std::string& first_lines);

// Where kiln can read what `name` will lead to, once the files in `root` are at their final path `dir`. It
// may be a whole path.
fs::path as_installed(const fs::path& name, const fs::path& root, const fs::path& dir);

}  // namespace kiln::store
