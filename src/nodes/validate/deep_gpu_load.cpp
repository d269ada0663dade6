// Multiplies matrices on one GPU for a while, checks each result, and watches the clocks and the heat.

#include <cmath>
#include <numeric>
#include <random>

#include "nodes/validate/deep.hpp"
#include "nodes/validate/gpu_context.hpp"
#include "nodes/validate/product_kernel.hpp"
#include "probes/check/health.hpp"
#include "probes/nvml.hpp"

namespace kiln::nodes {
namespace {

// The elements are whole numbers up to 3 in size, so that every sum is exact in a float.
class Product {
 public:
  static constexpr int kRepeats = 16;  // they add up, so an error in any of them stays

  explicit Product(std::size_t size)
      : size_(size), a_(size * size), b_(size * size), weights_(size), row_sums_(size) {
    std::mt19937 numbers(size);
    for (auto* matrix : {&a_, &b_})
      std::generate(matrix->begin(), matrix->end(), [&] { return static_cast<float>(numbers() % 7) - 3; });
    std::generate(weights_.begin(), weights_.end(), [&] { return numbers() % 1000 + 1; });
    for (std::size_t k = 0; k < size; ++k) {
      const double weighted = weigh(&b_[k * size]);
      for (std::size_t row = 0; row < size; ++row) row_sums_[row] += kRepeats * a_[k * size + row] * weighted;
    }
  }

  Result<> load(GpuContext& gpu) {
    kernel_ = KILN_TRY(gpu.compile(product_kernel(), "multiply"));
    for (auto& address : on_gpu_) address = KILN_TRY(gpu.allocate(bytes()));
    KILN_TRY(gpu.check(gpu.copy_to_gpu(on_gpu_[0], a_.data(), bytes()), "copy to the GPU"));
    return gpu.check(gpu.copy_to_gpu(on_gpu_[1], b_.data(), bytes()), "copy to the GPU");
  }

  // Returns the seconds that the GPU took. `meanwhile` is called while it works.
  Result<double> run(GpuContext& gpu, const std::function<void()>& meanwhile) {
    std::vector<float> c(size_ * size_);
    auto size = static_cast<std::uint32_t>(size_);
    KILN_TRY(gpu.check(gpu.copy_to_gpu(on_gpu_[2], c.data(), bytes()), "copy to the GPU"));
    const auto start = Clock::now();
    for (int i = 0; i < kRepeats; ++i)
      KILN_TRY(gpu.launch(kernel_, size * size / 16, {on_gpu_.data(), &on_gpu_[1], &on_gpu_[2], &size}));
    meanwhile();
    KILN_TRY(gpu.check(gpu.synchronize(), "finish the kernel"));
    const double seconds = seconds_since(start);
    KILN_TRY(gpu.check(gpu.copy_to_host(c.data(), on_gpu_[2], bytes()), "copy from the GPU"));
    // Freivalds's check: a wrong element changes its row's weighted sum.
    for (std::size_t row = 0; row < size_; ++row) {
      if (weigh(&c[row * size_]) != row_sums_[row]) return fail("row {} of the product is wrong", row);
    }
    return seconds;
  }

  double operations() const { return 2.0 * kRepeats * std::pow(size_, 3); }

 private:
  std::size_t bytes() const { return size_ * size_ * sizeof(float); }
  double weigh(const float* row) const {
    return std::inner_product(weights_.begin(), weights_.end(), row, 0.0);
  }

  std::size_t size_;
  std::vector<float> a_;
  std::vector<float> b_;
  std::vector<double> weights_;
  std::vector<double> row_sums_;
  std::array<GpuContext::Address, 3> on_gpu_{};
  void* kernel_ = nullptr;
};

// A slowdown that lasts this long is no mere change of clocks. Even the shortest load has as many rounds.
constexpr int kRoundsOfASlowdown = 3;

// Operations a second, in the last round, when the GPU is warm.
Result<double> multiply_for(Seconds time, GpuContext& gpu, int index, const std::function<void()>& watch) {
  const std::size_t free = KILN_TRY(gpu.open(index));
  Product product(std::clamp<std::size_t>(static_cast<std::size_t>(std::sqrt(free / 64)) / 4 * 4, 4, 4096));
  KILN_TRY(product.load(gpu));
  double seconds = 0;
  const auto start = Clock::now();
  for (int round = 0; round < kRoundsOfASlowdown || Clock::now() - start < time; ++round)
    seconds = KILN_TRY(product.run(gpu, watch));
  return product.operations() / seconds;
}

}  // namespace

DeepResults test_gpu_under_load(const probes::Gpu& gpu, const probes::Host& host, Seconds time) {
  const std::string name = fmt::format("load on GPU {}", gpu.index);
  probes::Aspect aspect{name, "right products, with no slowdown by heat or power",
                        "check the cooling and the power supplies"};
  const probes::Nvml nvml(host);
  probes::GpuCard hottest;
  probes::Count last_clock;
  int slowed_in_a_row = 0;
  GpuContext context;
  context.load_copies();
  const auto speed = multiply_for(time, context, gpu.index, [&] {
    const probes::GpuCard now = nvml.glance_at(gpu.pci_bus_id);
    probes::Aspect seen;
    probes::judge_slowdowns(now, seen);
    slowed_in_a_row = seen.concerns.empty() ? 0 : slowed_in_a_row + 1;
    if (slowed_in_a_row >= kRoundsOfASlowdown) seen.concerns[0].status = probes::Status::failed;
    if (aspect.finding().status != probes::Status::failed && !seen.concerns.empty())
      aspect.concerns = seen.concerns;
    if (now.temperature > hottest.temperature) hottest = now;
    if (now.clock_mhz) last_clock = now.clock_mhz;
  });
  if (!speed) return {{context.failure(name, gpu, aspect.expected, speed.error())}};
  DeepResults results{.measured = {{"gpu_flops", gpu.pci_bus_id, *speed}}};
  aspect.all_well = fmt::format("{:.3g} TFLOP/s", *speed / 1e12) +
                    (last_clock ? fmt::format(" at {} MHz", *last_clock) : "") +
                    (hottest.temperature ? fmt::format(", at most {} °C", *hottest.temperature)
                                         : "; NVML gave no temperature");
  if (hottest.temperature)
    results.measured.push_back(
        {"gpu_loaded_temperature_celsius", gpu.pci_bus_id, static_cast<double>(*hottest.temperature)});
  results.findings = {aspect.finding()};
  return results;
}

}  // namespace kiln::nodes
