#pragma once

#include "base/units.hpp"

namespace kiln {

// After this, SIGINT, SIGTERM and SIGHUP only set a flag, so that work can be wound up in order.
void catch_interrupts();

// The signal that arrived, or 0.
int interrupted();

// Sleeps; false if an interrupt cut it short.
bool pause_for(Seconds duration);

}  // namespace kiln
