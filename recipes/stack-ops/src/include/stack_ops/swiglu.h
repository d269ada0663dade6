#pragma once

#include <ATen/core/Tensor.h>

namespace stack_ops {

// silu(gate) * value in one pass, differentiable once in both arguments. The two must have the same shape,
// device and type, float or double; otherwise this throws c10::Error.
at::Tensor swiglu(const at::Tensor& gate, const at::Tensor& value);

}  // namespace stack_ops
