#pragma once

#include "base/environment.hpp"

namespace kiln::build {

// The settings by which a site has changed what EasyBuild builds, each like "hooks in
// /etc/xdg/easybuild.d/a.cfg". They are looked for in its command, its variables and its configuration files.
Strings easybuild_policy(const std::string& command, const Environment& environment);

}  // namespace kiln::build
