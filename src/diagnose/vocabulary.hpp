#pragma once

#include <string_view>

#include "base/cause.hpp"

namespace kiln::diagnose {

// The cause that the words of an error message suggest, whatever tool wrote it.
Cause cause_by_vocabulary(std::string_view message);

}  // namespace kiln::diagnose
