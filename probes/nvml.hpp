#pragma once

#include "probes/nvml_api.hpp"
#include "probes/probe.hpp"

namespace kiln::probes {

// Asks NVML about NVIDIA's GPUs. It may hang: use it in a child process.
class Nvml {
 public:
  explicit Nvml(const Host& host);

  // Adds the GPU at this address, unless `gpus` has it or it is hidden from this process.
  void add(const std::string& address, std::vector<GpuCard>& gpus) const;
  // Adds those that NVML lists and `gpus` lacks.
  void add_listed(std::vector<GpuCard>& gpus) const;
  // Only what changes under load: clocks, temperature and the link.
  GpuCard glance_at(const std::string& address) const;

 private:
  const Host& host_;
  NvmlApi api_;
  int start_error_ = api_.init();
};

}  // namespace kiln::probes
