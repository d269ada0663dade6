#pragma once

#include "diagnose/causes.hpp"
#include "diagnose/diagnose.hpp"

namespace kiln {

// One line: the cause, then the sizes in the evidence if memory ran out, or else the decisive line.
std::string summarise(Cause cause, const std::vector<LogLine>& evidence, std::int64_t decisive_line);

}  // namespace kiln
