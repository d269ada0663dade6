"""The stack's compiled PyTorch operator."""

from pathlib import Path

import torch

__all__ = ["swiglu"]

# This file is installed as lib/pythonX.Y/site-packages/stack_ops/__init__.py.
torch.ops.load_library(str(Path(__file__).resolve().parents[3] / "libstack_ops.so"))


def swiglu(gate: torch.Tensor, value: torch.Tensor) -> torch.Tensor:
    """Returns silu(gate) * value, differentiable once in both arguments.

    The two must have the same shape, device and type, float32 or float64.
    CUDA tensors need the -CUDA variant of this package.
    """
    return torch.ops.stack_ops.swiglu(gate, value)
