#pragma once

#include <ATen/core/Tensor.h>

namespace stack_ops {

// Returns `operand` in contiguous memory, once it is known to be safe to index alongside `gate`.
inline at::Tensor contiguous_like_gate(const at::Tensor& gate, const at::Tensor& operand) {
  TORCH_CHECK(operand.sizes() == gate.sizes(), "swiglu: shapes differ: ", gate.sizes(), " and ",
              operand.sizes());
  TORCH_CHECK(operand.scalar_type() == gate.scalar_type(), "swiglu: types differ: ", gate.scalar_type(),
              " and ", operand.scalar_type());
  TORCH_CHECK(operand.device() == gate.device(), "swiglu: devices differ: ", gate.device(), " and ",
              operand.device());
  return operand.contiguous();
}

}  // namespace stack_ops
