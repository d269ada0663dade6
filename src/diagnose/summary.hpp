#pragma once

#include "diagnose/causes.hpp"
#include "diagnose/diagnose.hpp"

namespace kiln::diagnose {

// One line: the cause and whose it is, then the sizes in the evidence if memory ran out, or else the decisive
// line.
std::string summarise(Cause cause, const std::vector<LogLine>& evidence, const LogLine& decisive,
                      const Culprit& culprit);
// Like "3.06 GiB requested, 1.92 GiB free"; empty if the lines give none.
std::string sizes_in(const std::vector<LogLine>& evidence);

}  // namespace kiln::diagnose
