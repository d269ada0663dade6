#pragma once

#include "nodes/validate/profile.hpp"
#include "probes/probe.hpp"

namespace kiln::nodes {

struct DeepResults {
  probes::Findings findings;
  std::vector<probes::Gauge> measured;

  // Judges it by the profile's key of the gauge's name.
  void add_bandwidth(const std::string& name, const probes::Gauge& gauge, const Profile& profile,
                     const std::string& advice);
};

// All checks and the profile's tests, each within its own deadline and none after `end`. It forks.
DeepResults run_deep_checks(const Profile& profile, const probes::Facts& facts, const probes::Host& host,
                            Seconds load_time, Clock::time_point end);

// The checks that prove the hardware by using it. Each may hang or crash: call them in a child process.
DeepResults test_verbs_port(const probes::VerbsDevice& device, const probes::VerbsPort& port,
                            const Profile& profile);
DeepResults test_gpu_memory(const probes::Gpu& gpu);
DeepResults test_gpu_under_load(const probes::Gpu& gpu, const probes::Host& host, Seconds time);
// One after another, because GPUs share links.
DeepResults test_gpu_copies(const std::vector<probes::Gpu>& gpus, const probes::Host& host,
                            const Profile& profile);
// Bytes a second, read and written together.
Result<Bytes> measure_bandwidth(const probes::NumaNode& node, Bytes room);

probes::Finding on_device(const std::string& device, probes::Finding finding);
probes::Finding skipped_check(const std::string& name, const std::string& device, const std::string& why);

}  // namespace kiln::nodes
