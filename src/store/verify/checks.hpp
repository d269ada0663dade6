#pragma once

#include "base/process.hpp"
#include "probes/check/finding.hpp"
#include "store/contents/tree.hpp"

namespace kiln::store {

// The files of one install, finished or about to be.
struct InstallView {
  std::string module;
  const Tree& tree;
  fs::path dir;         // where commands see them
  fs::path build_dir;   // which is gone by the time that anyone uses them
  Isolation isolation;  // for those commands
  Strings excused;
};

// Whether one of a recipe's `excused` names that package, in any spelling, or that path or a folder above it.
bool is_excused(const Strings& excused, const std::string& name);

// A build is not failed for what may be an optional plugin, or for what was linked elsewhere; it gets a
// warning.
enum class Rigour { every_file, main_files, prebuilt };

// The checks that a build and `kiln verify` share. `loaded` has its module loaded, if that loads.
probes::Findings judge_contents(const InstallView& install, const std::optional<Environment>& loaded,
                                const Strings& capabilities, Rigour rigour);

// `faults` fail it; without any, `doubts` make it a warning.
probes::Finding finding_of(const std::string& name, const std::string& expected, const Strings& faults,
                           const Strings& doubts, const std::string& fine, const std::string& advice);

}  // namespace kiln::store
