// Runs a kernel on one GPU and checks every word that it wrote. The process is short-lived, so the driver
// releases everything.

#include "probes/cuda_api.hpp"
#include "validate/deep.hpp"
#include "validate/pattern_kernel.hpp"

namespace kiln {
namespace {

struct CudaRunner : CudaApi {
  using Address = unsigned long long;
  Call<void**, int> retain_context;
  Call<void*> set_context;
  Call<> synchronize;
  Call<std::size_t*, std::size_t*> memory_info;
  Call<Address*, std::size_t> allocate;
  Call<void*, Address, std::size_t> copy_to_host;
  Call<void**, const void*> load_module;
  Call<void**, void*, const char*> get_function;
  Call<void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void*, void**, void**>
      launch;
  int last_error = 0;

  CudaRunner() {
    load(retain_context, "cuDevicePrimaryCtxRetain");  // cuCtxCreate has changed its arguments three times
    load(set_context, "cuCtxSetCurrent");
    load(synchronize, "cuCtxSynchronize");
    load(memory_info, "cuMemGetInfo_v2");
    load(allocate, "cuMemAlloc_v2");
    load(copy_to_host, "cuMemcpyDtoH_v2");
    load(load_module, "cuModuleLoadData");
    load(get_function, "cuModuleGetFunction");
    load(launch, "cuLaunchKernel");
  }

  Result<> check(int error, const char* doing) {
    last_error = error;
    if (error != 0) return fail("cannot {}: {}", doing, describe_cuda_error(error));
    return {};
  }

  Result<> verify(Address words, std::uint32_t count, std::uint32_t seed) {
    std::vector<std::uint32_t> chunk(1 << 22);
    for (std::uint32_t first = 0; first < count; first += chunk.size()) {
      const std::uint32_t length = std::min<std::uint32_t>(chunk.size(), count - first);
      KILN_TRY(check(copy_to_host(chunk.data(), words + 4ULL * first, 4ULL * length), "copy from the GPU"));
      for (std::uint32_t i = 0; i < length; ++i) {
        const std::uint32_t wanted = gpu_pattern(first + i, seed);
        if (chunk[i] != wanted) return fail("word {} reads {:08x}, not {:08x}", first + i, chunk[i], wanted);
      }
    }
    return {};
  }

  // The number of bytes that were checked.
  Result<Bytes> run(int index) {
    if (!library.error().empty()) return fail("{}", library.error());
    int handle = 0;
    void* context = nullptr;
    void* module = nullptr;
    void* kernel = nullptr;
    std::size_t free = 0;
    std::size_t total = 0;
    Address words = 0;
    KILN_TRY(check(init(0), "start the driver"));
    KILN_TRY(check(device(&handle, index), "find the GPU"));
    KILN_TRY(check(retain_context(&context, handle), "make a context"));
    KILN_TRY(check(set_context(context), "use the context"));
    KILN_TRY(check(load_module(&module, kPatternKernel), "compile the kernel"));
    KILN_TRY(check(get_function(&kernel, module, "fill"), "find the kernel"));
    KILN_TRY(check(memory_info(&free, &total), "read the free memory"));
    std::uint32_t count = std::clamp<std::size_t>(free / 2, kMiB, kGiB) / 4;
    KILN_TRY(check(allocate(&words, 4ULL * count), "allocate memory"));
    for (std::uint32_t seed : {0x55555555U, 0xaaaaaaaaU}) {  // so that every bit holds both values
      void* arguments[] = {&words, &count, &seed};
      KILN_TRY(check(launch(kernel, (count + 255) / 256, 1, 1, 256, 1, 1, 0, nullptr, arguments, nullptr),
                     "launch the kernel"));
      KILN_TRY(check(synchronize(), "finish the kernel"));
      KILN_TRY(verify(words, count, seed));
    }
    return Bytes{4} * count;
  }
};

}  // namespace

Finding test_gpu(int index) {
  constexpr int kOutOfMemory = 2;
  constexpr int kUnavailable = 46;
  CudaRunner runner;
  const auto checked = runner.run(index);
  Finding finding = verdict("", checked.has_value(), "a kernel's pattern to read back intact",
                            checked ? format_size(*checked) + " did, twice" : checked.error().message,
                            "look for Xid messages in dmesg, and run NVIDIA's diagnostics (dcgmi diag)");
  if (runner.last_error == kOutOfMemory || runner.last_error == kUnavailable) {
    finding.status = Status::unknown;
    finding.advice = "another process is using the GPU; see nvidia-smi";
  }
  return finding;
}

}  // namespace kiln
