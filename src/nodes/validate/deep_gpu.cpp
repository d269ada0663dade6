// Runs a kernel on one GPU and checks every word that it wrote.

#include "nodes/validate/deep.hpp"
#include "nodes/validate/gpu_context.hpp"
#include "nodes/validate/pattern_kernel.hpp"

namespace kiln::nodes {
namespace {

Result<> verify_pattern(GpuContext& gpu, GpuContext::Address words, std::uint32_t count, std::uint32_t seed) {
  std::vector<std::uint32_t> chunk(1 << 22);
  for (std::uint32_t first = 0; first < count; first += chunk.size()) {
    const std::uint32_t length = std::min<std::uint32_t>(chunk.size(), count - first);
    KILN_TRY(
        gpu.check(gpu.copy_to_host(chunk.data(), words + 4ULL * first, 4ULL * length), "copy from the GPU"));
    for (std::uint32_t i = 0; i < length; ++i) {
      const std::uint32_t wanted = gpu_pattern(first + i, seed);
      if (chunk[i] != wanted) return fail("word {} reads {:08x}, not {:08x}", first + i, chunk[i], wanted);
    }
  }
  return {};
}

// The number of bytes that were checked.
Result<Bytes> fill_and_verify(GpuContext& gpu, int index) {
  std::uint32_t count = std::min<std::size_t>(KILN_TRY(gpu.open(index)) / 2, kGiB) / 4;
  void* kernel = KILN_TRY(gpu.compile(kPatternKernel, "fill"));
  GpuContext::Address words = KILN_TRY(gpu.allocate(4ULL * count));
  for (std::uint32_t seed : {0x55555555U, 0xaaaaaaaaU}) {  // so that every bit holds both values
    KILN_TRY(gpu.launch(kernel, count, {&words, &count, &seed}));
    KILN_TRY(gpu.check(gpu.synchronize(), "finish the kernel"));
    KILN_TRY(verify_pattern(gpu, words, count, seed));
  }
  return Bytes{4} * count;
}

}  // namespace

DeepResults test_gpu_memory(const probes::Gpu& gpu) {
  const std::string name = fmt::format("kernel on GPU {}", gpu.index);
  const std::string expected = "a kernel's pattern to read back intact";
  GpuContext context;
  const auto checked = fill_and_verify(context, gpu.index);
  if (!checked) return {{context.failure(name, gpu, expected, checked.error())}};
  return {{{name, probes::Status::passed, expected, format_size(*checked) + " intact"}}};
}

}  // namespace kiln::nodes
