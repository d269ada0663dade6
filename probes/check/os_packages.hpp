#pragma once

#include "base/value.hpp"
#include "probes/check/finding.hpp"
#include "probes/software.hpp"

namespace kiln::probes {

// One entry of `osdependencies`: any one of the packages satisfies it, and so do all the files together.
struct OsDependency {
  std::string constant;  // its name, if it came from one
  Strings packages;
  StringMap package_for;  // distribution or family to the name to install there
  Strings files;          // keys of SoftwareFacts::files

  // From a name, a list of names, or a mapping with `packages` and `provides`.
  static OsDependency read(const Value& value, Problems& problems);
  std::string label() const;
};

void add_to_query(const OsDependency& dependency, SoftwareQuery& query);

Finding judge_os_dependency(const OsDependency& dependency, const Facts& facts);
Finding judge_program(const std::string& program, const Facts& facts);

// The build tools that a probe records, so that saved Facts can answer for them.
Strings common_programs();

}  // namespace kiln::probes
