#pragma once

// Whether an install's programs can start, and are safe to leave there.

#include <set>

#include "store/verify/checks.hpp"

namespace kiln::store {

// `programs` are those that users can run. Without a `program_path`, what `env` looks up is not judged.
probes::Finding judge_interpreters(const InstallView& install, const std::set<std::string>& programs,
                                   const Strings& program_path, Rigour rigour);

// `umask` has the rights that will yet be taken from the files.
probes::Finding judge_modes(const Tree& tree, const Strings& excused, mode_t umask);

// Whether the users whom the build's `umask` lets in can use it.
probes::Finding judge_access(const InstallView& install, const Strings& program_path, mode_t umask);

}  // namespace kiln::store
