#pragma once

// What a build asks an install's interpreters, and `kiln verify` asks again. Only they know where they
// search, and can judge markers such as `python_version < "3.11"`.

#include "store/contents/package.hpp"
#include "store/verify/checks.hpp"

namespace kiln::store {

// What the recipe has to say in that.
struct PackageChecks {
  std::string python;
  bool pip_checks_own = true;
  bool pip_checks_all = false;
  Strings extras;  // like "tool[fast]"
  Strings loads;   // scripts that load one package each
};
// Beside the install's record. An older install has none.
inline const std::string kPackageChecksFile = "package-checks.json";
std::string text_of(const PackageChecks& checks);
// Without that file, what the kept recipe tells; `python` is then empty.
PackageChecks package_checks_of(const fs::path& tree);

// The one that a module's users get; empty if they have none.
std::string python_of_users(const Environment& loaded, const fs::path& software);

// A script for bash, to be run with the module loaded. Its finding is `unknown` if it gave no answer.
struct Question {
  std::string script;
  std::function<probes::Finding(const Strings& lines, bool ended_well)> judge;
};
using Questions = std::vector<Question>;

// Runs all that the build did of these, without changing the install.
probes::Findings judge_packages(const InstallView& install, const PackageChecks& checks,
                                const Packages& packages, Environment loaded);

}  // namespace kiln::store
