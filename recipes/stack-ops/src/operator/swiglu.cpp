// The operator's schema and its derivative. Each device registers its own arithmetic.
#include "stack_ops/swiglu.h"

#include <ATen/core/dispatch/Dispatcher.h>
#include <torch/csrc/autograd/custom_function.h>
#include <torch/library.h>

#include <tuple>

namespace stack_ops {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

std::tuple<at::Tensor, at::Tensor> swiglu_backward(const at::Tensor& grad, const at::Tensor& gate,
                                                   const at::Tensor& value) {
  static const auto handle = c10::Dispatcher::singleton()
                                 .findSchemaOrThrow("stack_ops::swiglu_backward", "")
                                 .typed<decltype(swiglu_backward)>();
  return handle.call(grad, gate, value);
}

struct Swiglu : torch::autograd::Function<Swiglu> {
  static at::Tensor forward(AutogradContext* context, const at::Tensor& gate, const at::Tensor& value) {
    context->save_for_backward({gate, value});
    const at::AutoDispatchBelowADInplaceOrView below_autograd;
    return swiglu(gate, value);
  }

  static variable_list backward(AutogradContext* context, const variable_list& grads) {
    // Without this, a second derivative would silently lack the operator's terms.
    TORCH_CHECK(!at::GradMode::is_enabled(), "swiglu: create_graph is not supported");
    const variable_list saved = context->get_saved_variables();
    const at::AutoDispatchBelowADInplaceOrView below_autograd;
    auto [gate_grad, value_grad] = swiglu_backward(grads[0], saved[0], saved[1]);
    return {gate_grad, value_grad};
  }
};

at::Tensor swiglu_with_autograd(const at::Tensor& gate, const at::Tensor& value) {
  return Swiglu::apply(gate, value);
}

}  // namespace

at::Tensor swiglu(const at::Tensor& gate, const at::Tensor& value) {
  static const auto handle =
      c10::Dispatcher::singleton().findSchemaOrThrow("stack_ops::swiglu", "").typed<decltype(swiglu)>();
  return handle.call(gate, value);
}

TORCH_LIBRARY(stack_ops, library) {
  library.def("swiglu(Tensor gate, Tensor value) -> Tensor");
  library.def("swiglu_backward(Tensor grad, Tensor gate, Tensor value) -> (Tensor, Tensor)");
}

TORCH_LIBRARY_IMPL(stack_ops, Autograd, library) { library.impl("swiglu", swiglu_with_autograd); }

}  // namespace stack_ops
