#pragma once

#include "site/site_file.hpp"

namespace kiln::site {

// What GCC and Clang take to compile for that microarchitecture.
Result<std::string> compiler_flags_for(const std::string& cpu);

struct TargetTree {
  std::string name;
  std::string cpu;
  Strings capabilities;
  fs::path modules;  // for the MODULEPATH
};

// A POSIX shell script for a login to source. It puts the best tree that the node can run on the MODULEPATH.
std::string login_script(std::vector<TargetTree> trees);
// A CPU with the flags that such a script asks for that target. Empty if it lacks the target.
std::string cpu_in_login_script(const std::string& script, const std::string& target);

}  // namespace kiln::site
