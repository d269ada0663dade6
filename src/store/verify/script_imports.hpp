#pragma once

// What a plain Python or Perl script imports as soon as it starts.

#include "store/verify/checks.hpp"

namespace kiln::store {

struct ScriptImport {
  std::string name;
  std::string interpreter;
  bool is_of_perl = false;

  // Whether the install in `tree` has it.
  bool is_in(const fs::path& tree) const;
  // Whether the interpreter says that `script` would not find it.
  bool is_lacking(const InstallView& install, const std::string& script, Environment loaded) const;
};

// None for a script that may choose by itself where it looks. `first_lines` are those of Tree::scripts.
std::vector<ScriptImport> imports_of(const std::string& first_lines, const std::string& text);

}  // namespace kiln::store
