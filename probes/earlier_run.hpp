#pragma once

// What one run on a node learns from the one before.

#include "probes/facts.hpp"

namespace kiln::probes {

// Adds the growth of error counters, and carries over what must not be forgotten within one boot: events
// that the kernel has dropped from its log, and acknowledgements.
void follow_on(const Facts& before, Facts& now);

// Whose growth a run has judged. That of the others is left for the next run to find.
struct Judged {
  bool gpus = false;
  bool ports = false;
};

// The part of Facts that follow_on() needs.
Facts worth_remembering(const Facts& before, const Facts& now, Judged judged);

// For the events of this device or code, or `all`. Returns those that were failed or warnings.
std::vector<KernelEvent> acknowledge(Facts& facts, const std::string& subject);

}  // namespace kiln::probes
