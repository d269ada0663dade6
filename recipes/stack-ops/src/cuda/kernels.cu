#include "cuda/kernels.h"
#include "cuda/status.h"
#include "operator/formulas.h"

namespace stack_ops::cuda {
namespace {

constexpr int kThreadsPerBlock = 256;

__device__ std::int64_t element_index() { return std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x; }

template <typename Real>
__global__ void forward_kernel(std::int64_t count, const Real* gate, const Real* value, Real* output) {
  const std::int64_t i = element_index();
  if (i < count) {
    output[i] = silu(gate[i]) * value[i];
  }
}

template <typename Real>
__global__ void backward_kernel(std::int64_t count, const Real* grad, const Real* gate, const Real* value,
                                Real* gate_grad, Real* value_grad) {
  const std::int64_t i = element_index();
  if (i < count) {
    gate_grad[i] = grad[i] * value[i] * silu_derivative(gate[i]);
    value_grad[i] = grad[i] * silu(gate[i]);
  }
}

template <typename... Pointers>
void start(void (*kernel)(std::int64_t, Pointers...), const Launch& launch, Pointers... arrays) {
  if (launch.count == 0) {
    return;  // CUDA rejects an empty grid.
  }
  const auto blocks = static_cast<unsigned>((launch.count + kThreadsPerBlock - 1) / kThreadsPerBlock);
  throw_on_error(cudaSetDevice(launch.device));
  kernel<<<blocks, kThreadsPerBlock, 0, launch.stream>>>(launch.count, arrays...);
  throw_on_error(cudaGetLastError());
}

}  // namespace

template <typename Real>
void forward(const Launch& launch, const Real* gate, const Real* value, Real* output) {
  start(forward_kernel<Real>, launch, gate, value, output);
}

template <typename Real>
void backward(const Launch& launch, const Real* grad, const Real* gate, const Real* value, Real* gate_grad,
              Real* value_grad) {
  start(backward_kernel<Real>, launch, grad, gate, value, gate_grad, value_grad);
}

template void forward(const Launch&, const float*, const float*, float*);
template void forward(const Launch&, const double*, const double*, double*);
template void backward(const Launch&, const float*, const float*, const float*, float*, float*);
template void backward(const Launch&, const double*, const double*, const double*, double*, double*);

std::vector<int> compiled_architectures() { return {__CUDA_ARCH_LIST__}; }

}  // namespace stack_ops::cuda
