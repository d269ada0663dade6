#pragma once

#include "probes/probe.hpp"
#include "validate/profile.hpp"

namespace kiln {

// The checks that prove the hardware by using it. Each may hang or crash: call them in a child process.
Finding test_verbs_port(const std::string& device, int port);
Finding test_gpu(int index);
// Bytes a second, read and written together.
Result<Bytes> measure_bandwidth(const NumaNode& node, Bytes room);

struct DeepResults {
  Findings findings;
  std::optional<Bytes> lowest_bandwidth;
};

// All of them and the profile's tests, each within its own deadline and none after `end`. It forks.
DeepResults run_deep_checks(const Profile& profile, const Facts& facts, const Host& host,
                            Clock::time_point end);

}  // namespace kiln
