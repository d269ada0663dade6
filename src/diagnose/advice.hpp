#pragma once

#include "diagnose/inquiry.hpp"

namespace kiln::diagnose {

// What to do next, from what the evidence names.
std::string advise(const Lead& lead, const Culprit& culprit, Audience audience);

}  // namespace kiln::diagnose
