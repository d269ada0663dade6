#pragma once

#include <cuda_runtime_api.h>

#include <stdexcept>
#include <string>

namespace stack_ops::cuda {

inline void throw_on_error(cudaError_t status) {
  if (status != cudaSuccess) {
    throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(status));
  }
}

}  // namespace stack_ops::cuda
