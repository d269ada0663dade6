// stack-kernel-check: runs the kernels on every GPU, with no PyTorch, against a reference on the host.
#include <cuda_runtime.h>

#include <cmath>
#include <iostream>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "cuda/kernels.h"
#include "cuda/status.h"

namespace {

using stack_ops::cuda::throw_on_error;

constexpr int kCount = 1000;  // Leaves the last block partly empty.

template <typename Real>
auto managed_array() {
  Real* array = nullptr;
  throw_on_error(cudaMallocManaged(&array, kCount * sizeof(Real)));
  return std::unique_ptr<Real[], decltype(&cudaFree)>(array, cudaFree);
}

// Written apart from the kernels' formulas, so that a mistake in those shows.
double reference_silu(double x) { return x * (1 + std::tanh(x / 2)) / 2; }

double reference_slope(double x) {
  constexpr double kStep = 1e-5;
  return (reference_silu(x + kStep) - reference_silu(x - kStep)) / (2 * kStep);
}

void expect_near(const std::string& what, double found, double expected, double tolerance) {
  if (!(std::abs(found - expected) <= tolerance)) {
    throw std::runtime_error(what + " is " + std::to_string(found) + ", not " + std::to_string(expected));
  }
}

template <typename Real>
void check_kernels(int device, double tolerance) {
  throw_on_error(cudaSetDevice(device));
  const auto gate = managed_array<Real>();
  const auto value = managed_array<Real>();
  const auto grad = managed_array<Real>();
  const auto output = managed_array<Real>();
  const auto gate_grad = managed_array<Real>();
  const auto value_grad = managed_array<Real>();
  for (int i = 0; i < kCount; ++i) {
    gate[i] = static_cast<Real>(6 * std::sin(i + 1));
    value[i] = static_cast<Real>(std::cos(3 * i));
    grad[i] = static_cast<Real>(std::cos(7 * i));
  }

  const stack_ops::cuda::Launch launch{device, nullptr, kCount};
  stack_ops::cuda::forward(launch, gate.get(), value.get(), output.get());
  stack_ops::cuda::backward(launch, grad.get(), gate.get(), value.get(), gate_grad.get(), value_grad.get());
  throw_on_error(cudaDeviceSynchronize());

  for (int i = 0; i < kCount; ++i) {
    const std::string index = "[" + std::to_string(i) + "]";
    expect_near("output" + index, output[i], reference_silu(gate[i]) * value[i], tolerance);
    expect_near("gate_grad" + index, gate_grad[i], reference_slope(gate[i]) * value[i] * grad[i], tolerance);
    expect_near("value_grad" + index, value_grad[i], reference_silu(gate[i]) * grad[i], tolerance);
  }
}

void check_every_device() {
  int devices = 0;
  throw_on_error(cudaGetDeviceCount(&devices));  // Having no device is an error too.
  for (int device = 0; device < devices; ++device) {
    check_kernels<float>(device, 1e-5);
    check_kernels<double>(device, 1e-8);
    std::cout << "GPU " << device << ": the kernels match the reference\n";
  }
}

void print_capabilities() {
  for (const int architecture : stack_ops::cuda::compiled_architectures()) {
    std::cout << architecture / 100 << '.' << architecture % 100 / 10 << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  if (arguments == std::vector<std::string>{"--capabilities"}) {
    print_capabilities();
    return 0;
  }
  if (!arguments.empty()) {
    std::cerr << "usage: stack-kernel-check [--capabilities]\n";
    return 2;
  }
  try {
    check_every_device();
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "FAILED: " << error.what() << '\n';
    return 1;
  }
}
