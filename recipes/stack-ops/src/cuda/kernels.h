// The SwiGLU kernels over device pointers, for float and double. A failed launch throws std::runtime_error.
#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <vector>

namespace stack_ops::cuda {

struct Launch {
  int device;
  cudaStream_t stream;
  std::int64_t count;  // Elements in each array.
};

template <typename Real>
void forward(const Launch& launch, const Real* gate, const Real* value, Real* output);

template <typename Real>
void backward(const Launch& launch, const Real* grad, const Real* gate, const Real* value, Real* gate_grad,
              Real* value_grad);

// What nvcc compiled the kernels for, in ascending order: 750 is compute capability 7.5.
std::vector<int> compiled_architectures();

}  // namespace stack_ops::cuda
