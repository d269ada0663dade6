#pragma once

// The places besides flags that settings come from.

#include "build/settings/settings.hpp"

namespace kiln::build {

// Those that kiln looks for, the strongest first. --config goes before them.
Paths config_files(const Settings& settings);

// Adds what the flags have left unset: from KILN_* variables, and then from the config files. It returns the
// folders of those that it could not look into, each as "PATH: why".
Result<Strings> inherit_settings(Settings& settings);

// Takes the settings of a site file, whose paths are relative to `folder`. They go before all but flags.
// Repeatable ones are joined.
Result<> adopt_settings(Settings& settings, const Value& map, const fs::path& folder);

}  // namespace kiln::build
