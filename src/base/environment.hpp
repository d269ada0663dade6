#pragma once

#include "base/files.hpp"

namespace kiln {

using Environment = StringMap;

void prepend_path(Environment& environment, const std::string& variable, const std::string& dir);
// The X of EBROOTX and EBVERSIONX.
std::string variable_stem(const std::string& name);
// The root of a loaded module's software, from EBROOTNAME; empty when it is not loaded.
fs::path root_of(const Environment& loaded, const std::string& software);

}  // namespace kiln
