// SwiGLU on one element, shared by the CPU loops and the CUDA kernels.
#pragma once

#include <cmath>

#ifdef __CUDACC__
#define STACK_OPS_HOST_DEVICE __host__ __device__
#else
#define STACK_OPS_HOST_DEVICE
#endif

namespace stack_ops {

template <typename Real>
STACK_OPS_HOST_DEVICE Real sigmoid(Real x) {
  return 1 / (1 + std::exp(-x));
}

template <typename Real>
STACK_OPS_HOST_DEVICE Real silu(Real x) {
  return x * sigmoid(x);
}

template <typename Real>
STACK_OPS_HOST_DEVICE Real silu_derivative(Real x) {
  const Real s = sigmoid(x);
  return s * (1 + x * (1 - s));
}

}  // namespace stack_ops
