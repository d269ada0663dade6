// stack-train: fits a SwiGLU layer to z = x * y with libtorch alone, and fails unless it learns.
#include <ATen/CPUGeneratorImpl.h>
#include <ATen/core/Tensor.h>
#include <ATen/detail/CUDAHooksInterface.h>
#include <ATen/ops/cartesian_prod.h>
#include <ATen/ops/linspace.h>
#include <ATen/ops/mse_loss.h>
#include <ATen/ops/randn.h>
#include <c10/core/GradMode.h>

#include <array>
#include <exception>
#include <iostream>
#include <string_view>
#include <vector>

#include "stack_ops/swiglu.h"

namespace {

constexpr int kHiddenUnits = 16;
constexpr int kSteps = 300;
constexpr double kLearningRate = 0.2;
constexpr double kTargetLoss = 1e-3;
constexpr int kExitUsage = 2;
constexpr int kExitSkipped = 77;

at::Tensor random_weights(at::IntArrayRef shape, const at::Generator& generator, at::Device device) {
  return at::randn(shape, generator).mul(0.5).to(device).requires_grad_();
}

// Every point of a square grid over [-1, 1].
at::Tensor grid(int side, at::Device device) {
  const at::Tensor axis = at::linspace(-1, 1, side);
  return at::cartesian_prod({axis, axis}).to(device);
}

// The readout is a plain sum, so all that the model learns comes through the operator's gradients.
class Model {
 public:
  Model(const at::Generator& generator, at::Device device)
      : gate_(random_weights({2, kHiddenUnits}, generator, device)),
        value_(random_weights({2, kHiddenUnits}, generator, device)) {}

  [[nodiscard]] at::Tensor loss(const at::Tensor& points) const {
    const at::Tensor hidden = stack_ops::swiglu(points.mm(gate_), points.mm(value_));
    return at::mse_loss(hidden.sum(1), points.prod(1));
  }

  void descend(const at::Tensor& points) {
    loss(points).backward();
    const c10::NoGradGuard no_grad;
    for (const at::Tensor& weights : std::array{gate_, value_}) {
      weights.sub_(weights.grad(), kLearningRate);
      weights.grad().zero_();
    }
  }

 private:
  at::Tensor gate_;
  at::Tensor value_;
};

bool learns(at::Device device) {
  Model model(at::detail::createCPUGenerator(1), device);
  const at::Tensor training = grid(12, device);
  const at::Tensor validation = grid(17, device);
  const auto before = model.loss(validation).item<double>();
  for (int step = 0; step < kSteps; ++step) {
    model.descend(training);
  }
  const auto after = model.loss(validation).item<double>();
  std::cout << "validation loss on " << device << ": " << before << " before, " << after << " after "
            << kSteps << " steps; the target is " << kTargetLoss << '\n';
  return after < kTargetLoss;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string_view> arguments(argv + 1, argv + argc);
  const bool on_gpu = arguments == std::vector<std::string_view>{"--cuda"};
  if (!on_gpu && !arguments.empty()) {
    std::cerr << "usage: stack-train [--cuda]\n";
    return kExitUsage;
  }
  if (on_gpu && !at::detail::getCUDAHooks().hasCUDART()) {
    std::cout << "this PyTorch is built without CUDA\n";
    return kExitSkipped;
  }
  return learns(on_gpu ? at::kCUDA : at::kCPU) ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "FAILED: " << error.what() << '\n';
  return 1;
}
