"""torch.compile turns the transformer into machine code that gives the same loss and gradients."""

import argparse
from importlib.util import find_spec

import torch
from torch.nn.utils import parameters_to_vector

from stack_tests.devices import add_device_option, claim_device
from stack_tests.model import Transformer, random_sequences, reversal_loss, torch_swiglu
from stack_tests.outcome import Skipped, report, require

TOLERANCE = 1e-4  # Relative, in float32.


def loss_and_gradients(model: torch.nn.Module, tokens: torch.Tensor) -> torch.Tensor:
    loss = reversal_loss(model, tokens)
    return parameters_to_vector([loss, *map(torch.flatten, torch.autograd.grad(loss, [*model.parameters()]))])


def check(options: argparse.Namespace) -> str:
    if not hasattr(torch, "compile"):
        raise Skipped(f"PyTorch {torch.__version__} has no torch.compile")
    device = claim_device(options.device)
    if device.type == "cuda" and find_spec("triton") is None:
        raise Skipped("torch.compile needs Triton for a GPU, and this Python has none")
    torch.manual_seed(0)
    model = Transformer(torch_swiglu).to(device)
    tokens = random_sequences(16, device)
    expected = loss_and_gradients(model, tokens)
    if options.inject_fault:
        model.blocks[0].swiglu = torch.mul
    # With fullgraph, what cannot be compiled is an error, and does not quietly run as before.
    found = loss_and_gradients(torch.compile(model, fullgraph=True), tokens)
    error = ((found - expected).norm() / expected.norm()).item()
    require(error < TOLERANCE, f"results differ: by {error:.1e}")
    return f"the compiled loss and gradients on {device} are within {error:.1e}; the limit is {TOLERANCE}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_device_option(parser)
    parser.add_argument("--inject-fault", action="store_true", help="the compiled model loses an activation")
    report(lambda: check(parser.parse_args()))


if __name__ == "__main__":
    main()
