#pragma once

#include "base/files.hpp"

namespace kiln::contribute {

struct SourceArchive {
  std::string filename;
  std::string url;  // of its folder; empty if it lies beside the recipe
  std::string sha256;
  fs::path unpacked;  // its top folder
};

struct FirstRecipe {
  std::string name;
  std::string version;
  std::string text;  // YAML
  Strings notes;     // what its writer should look at
};

// "demo" and "1.2" of demo-1.2.tar.gz. Either may be empty.
std::pair<std::string, std::string> name_and_version_in(const std::string& filename);

// For an Autotools, CMake, Meson, Python or Cargo project. It only reads the sources.
Result<FirstRecipe> first_recipe(const SourceArchive& archive);

}  // namespace kiln::contribute
