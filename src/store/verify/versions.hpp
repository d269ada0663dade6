#pragma once

#include "probes/check/finding.hpp"
#include "store/install_record.hpp"

namespace kiln::store {

// Whether a package has the version that a recipe states. It is a warning where the two cannot be compared.
probes::Status judge_version(const std::string& stated, const Package& package);

// The packages that the install in `tree` holds now, against those of its record. Where that has none, since
// an older kiln or EasyBuild made the files, against the recipe that it has kept.
probes::Finding judge_installed_versions(const fs::path& tree, const InstallRecord& record,
                                         const Packages& packages);

}  // namespace kiln::store
