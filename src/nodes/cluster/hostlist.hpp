#pragma once

#include "base/result.hpp"
#include "base/text.hpp"

namespace kiln::nodes {

// "lx[15,32-33],gpu[001-004]", with each name once. Past 100,000 names it is refused.
Result<Strings> expand_hostlist(const std::string& text);
std::string compress_hostlist(Strings names);

}  // namespace kiln::nodes
