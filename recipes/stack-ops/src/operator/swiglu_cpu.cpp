// SwiGLU for CPU tensors.
#include <ATen/Dispatch.h>
#include <ATen/ops/empty_like.h>
#include <torch/library.h>

#include <cstdint>
#include <tuple>

#include "operator/formulas.h"
#include "operator/operands.h"

namespace stack_ops {
namespace {

template <typename Real>
void forward_loop(const Real* gate, const Real* value, Real* output, std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) {
    output[i] = silu(gate[i]) * value[i];
  }
}

template <typename Real>
void backward_loop(const Real* grad, const Real* gate, const Real* value, Real* gate_grad, Real* value_grad,
                   std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) {
    gate_grad[i] = grad[i] * value[i] * silu_derivative(gate[i]);
    value_grad[i] = grad[i] * silu(gate[i]);
  }
}

at::Tensor forward(const at::Tensor& strided_gate, const at::Tensor& strided_value) {
  const at::Tensor gate = strided_gate.contiguous();
  const at::Tensor value = contiguous_like_gate(gate, strided_value);
  at::Tensor output = at::empty_like(gate);
  AT_DISPATCH_FLOATING_TYPES(gate.scalar_type(), "swiglu", [&] {
    forward_loop(gate.data_ptr<scalar_t>(), value.data_ptr<scalar_t>(), output.data_ptr<scalar_t>(),
                 gate.numel());
  });
  return output;
}

std::tuple<at::Tensor, at::Tensor> backward(const at::Tensor& strided_grad, const at::Tensor& strided_gate,
                                            const at::Tensor& strided_value) {
  const at::Tensor gate = strided_gate.contiguous();
  const at::Tensor value = contiguous_like_gate(gate, strided_value);
  const at::Tensor grad = contiguous_like_gate(gate, strided_grad);
  const at::Tensor gate_grad = at::empty_like(gate);
  const at::Tensor value_grad = at::empty_like(gate);
  AT_DISPATCH_FLOATING_TYPES(gate.scalar_type(), "swiglu_backward", [&] {
    backward_loop(grad.data_ptr<scalar_t>(), gate.data_ptr<scalar_t>(), value.data_ptr<scalar_t>(),
                  gate_grad.data_ptr<scalar_t>(), value_grad.data_ptr<scalar_t>(), gate.numel());
  });
  return {gate_grad, value_grad};
}

}  // namespace

TORCH_LIBRARY_IMPL(stack_ops, CPU, library) {
  library.impl("swiglu", forward);
  library.impl("swiglu_backward", backward);
}

}  // namespace stack_ops
