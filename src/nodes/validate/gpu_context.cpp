#include "nodes/validate/gpu_context.hpp"

#include "nodes/validate/deep.hpp"

namespace kiln::nodes {

GpuContext::GpuContext() {
  load(retain_context, "cuDevicePrimaryCtxRetain");  // cuCtxCreate has changed its arguments three times
  load(set_context, "cuCtxSetCurrent");
  load(synchronize, "cuCtxSynchronize");
  load(memory_info, "cuMemGetInfo_v2");
  load(allocate_on_gpu, "cuMemAlloc_v2");
  load(copy_to_host, "cuMemcpyDtoH_v2");
  load(load_module, "cuModuleLoadData");
  load(get_function, "cuModuleGetFunction");
  load(launch_kernel, "cuLaunchKernel");
}

void GpuContext::load_copies() {
  load(copy_to_gpu, "cuMemcpyHtoD_v2");
  load(allocate_pinned, "cuMemAllocHost_v2");
  load(allow_peer, "cuCtxEnablePeerAccess");
  load(copy_to_peer, "cuMemcpyPeer");
}

Result<> GpuContext::check(int error, const char* doing) {
  last_error = error;
  if (error != 0) return fail("cannot {}: {}", doing, probes::describe_cuda_error(error));
  return {};
}

Result<std::size_t> GpuContext::open(int index) {
  if (!library.error().empty()) return fail("{}", library.error());
  int handle = 0;
  std::size_t free = 0;
  std::size_t total = 0;
  KILN_TRY(check(init(0), "start the driver"));
  KILN_TRY(check(device(&handle, index), "find the GPU"));
  KILN_TRY(check(retain_context(&context, handle), "make a context"));
  KILN_TRY(check(set_context(context), "use the context"));
  KILN_TRY(check(memory_info(&free, &total), "read the free memory"));
  return free;
}

Result<GpuContext::Address> GpuContext::allocate(std::size_t bytes) {
  Address address = 0;
  KILN_TRY(check(allocate_on_gpu(&address, bytes), "allocate memory"));
  return address;
}

Result<void*> GpuContext::compile(const std::string& ptx, const char* name) {
  void* module = nullptr;
  void* kernel = nullptr;
  KILN_TRY(check(load_module(&module, ptx.c_str()), "compile the kernel"));
  KILN_TRY(check(get_function(&kernel, module, name), "find the kernel"));
  return kernel;
}

Result<> GpuContext::launch(void* kernel, std::uint32_t threads, std::vector<void*> arguments) {
  return check(
      launch_kernel(kernel, (threads + 255) / 256, 1, 1, 256, 1, 1, 0, nullptr, arguments.data(), nullptr),
      "launch the kernel");
}

probes::Finding GpuContext::failure(const std::string& name, const probes::Gpu& gpu,
                                    const std::string& expected, const Error& error) const {
  if (!library.error().empty()) return skipped_check(name, gpu.pci_bus_id, error.message);
  probes::Finding finding =
      on_device(gpu.pci_bus_id,
                probes::verdict(name, false, expected, error.message,
                                "look for Xid messages in dmesg, and run NVIDIA's diagnostics (dcgmi diag)"));
  if (last_error == kOutOfMemory || last_error == kUnavailable) {
    finding.status = probes::Status::unknown;
    finding.advice = "another process is using the GPU; see nvidia-smi";
  }
  return finding;
}

}  // namespace kiln::nodes
