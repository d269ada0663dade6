// SwiGLU for CUDA tensors: runs the kernels on PyTorch's current stream. Needs a PyTorch that has CUDA.
#include <ATen/Dispatch.h>
#include <ATen/ops/empty_like.h>
#include <c10/core/DeviceGuard.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/library.h>

#include <tuple>

#include "cuda/kernels.h"
#include "operator/operands.h"

namespace stack_ops {
namespace {

cuda::Launch launch_over(const at::Tensor& tensor) {
  const c10::DeviceIndex device = tensor.device().index();
  return {.device = device, .stream = c10::cuda::getCurrentCUDAStream(device), .count = tensor.numel()};
}

at::Tensor forward(const at::Tensor& strided_gate, const at::Tensor& strided_value) {
  const c10::DeviceGuard on_device(strided_gate.device());
  const at::Tensor gate = strided_gate.contiguous();
  const at::Tensor value = contiguous_like_gate(gate, strided_value);
  at::Tensor output = at::empty_like(gate);
  AT_DISPATCH_FLOATING_TYPES(gate.scalar_type(), "swiglu", [&] {
    cuda::forward(launch_over(gate), gate.data_ptr<scalar_t>(), value.data_ptr<scalar_t>(),
                  output.data_ptr<scalar_t>());
  });
  return output;
}

std::tuple<at::Tensor, at::Tensor> backward(const at::Tensor& strided_grad, const at::Tensor& strided_gate,
                                            const at::Tensor& strided_value) {
  const c10::DeviceGuard on_device(strided_gate.device());
  const at::Tensor gate = strided_gate.contiguous();
  const at::Tensor value = contiguous_like_gate(gate, strided_value);
  const at::Tensor grad = contiguous_like_gate(gate, strided_grad);
  const at::Tensor gate_grad = at::empty_like(gate);
  const at::Tensor value_grad = at::empty_like(gate);
  AT_DISPATCH_FLOATING_TYPES(gate.scalar_type(), "swiglu_backward", [&] {
    cuda::backward(launch_over(gate), grad.data_ptr<scalar_t>(), gate.data_ptr<scalar_t>(),
                   value.data_ptr<scalar_t>(), gate_grad.data_ptr<scalar_t>(),
                   value_grad.data_ptr<scalar_t>());
  });
  return {gate_grad, value_grad};
}

}  // namespace

TORCH_LIBRARY_IMPL(stack_ops, CUDA, library) {
  library.impl("swiglu", forward);
  library.impl("swiglu_backward", backward);
}

}  // namespace stack_ops
