#pragma once

#include "probes/check/finding.hpp"
#include "probes/cuda_api.hpp"
#include "probes/facts.hpp"

namespace kiln::nodes {

// One GPU in use. The process is short-lived, so the driver releases everything.
struct GpuContext : probes::CudaApi {
  using Address = unsigned long long;
  Call<void**, int> retain_context;
  Call<void*> set_context;
  Call<> synchronize;
  Call<std::size_t*, std::size_t*> memory_info;
  Call<Address*, std::size_t> allocate_on_gpu;
  Call<void*, Address, std::size_t> copy_to_host;
  Call<void**, const void*> load_module;
  Call<void**, void*, const char*> get_function;
  Call<void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void*, void**, void**>
      launch_kernel;
  // Only after load_copies().
  Call<Address, const void*, std::size_t> copy_to_gpu = nullptr;
  Call<void**, std::size_t> allocate_pinned = nullptr;
  Call<void*, unsigned> allow_peer = nullptr;
  Call<Address, void*, Address, void*, std::size_t> copy_to_peer = nullptr;
  void* context = nullptr;
  int last_error = 0;

  GpuContext();
  void load_copies();

  Result<> check(int error, const char* doing);
  // Makes it this thread's GPU, and returns its free memory.
  Result<std::size_t> open(int index);
  Result<Address> allocate(std::size_t bytes);
  Result<void*> compile(const std::string& ptx, const char* name);
  Result<> launch(void* kernel, std::uint32_t threads, std::vector<void*> arguments);

  // A failure that is unknown if another process had the GPU, and a skip if the driver lacks a function.
  probes::Finding failure(const std::string& name, const probes::Gpu& gpu, const std::string& expected,
                          const Error& error) const;
};

}  // namespace kiln::nodes
