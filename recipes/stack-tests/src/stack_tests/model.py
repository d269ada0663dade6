"""A small transformer, and the task it learns: reversing a sequence of tokens."""

import argparse
import importlib
from typing import Callable

import torch
from torch import nn
from torch.nn import functional

VOCABULARY = 16
LENGTH = 8
WIDTH = 32

Swiglu = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]


def add_operator_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--stack-ops", action="store_true", help="use the compiled SwiGLU, not PyTorch's")


def torch_swiglu(gate: torch.Tensor, value: torch.Tensor) -> torch.Tensor:
    return functional.silu(gate) * value


def choose_swiglu(options: argparse.Namespace) -> Swiglu:
    # Imported late: this package works with either variant of stack-ops, or with none.
    return importlib.import_module("stack_ops").swiglu if options.stack_ops else torch_swiglu


class Block(nn.Module):
    def __init__(self, swiglu: Swiglu) -> None:
        super().__init__()
        self.swiglu = swiglu
        self.attention_norm = nn.LayerNorm(WIDTH)
        self.attention = nn.MultiheadAttention(WIDTH, num_heads=4, batch_first=True)
        self.feed_forward_norm = nn.LayerNorm(WIDTH)
        self.widen = nn.Linear(WIDTH, 4 * WIDTH)
        self.narrow = nn.Linear(2 * WIDTH, WIDTH)

    def forward(self, hidden: torch.Tensor) -> torch.Tensor:
        normed = self.attention_norm(hidden)
        hidden = hidden + self.attention(normed, normed, normed)[0]
        gate, value = self.widen(self.feed_forward_norm(hidden)).chunk(2, dim=-1)
        return hidden + self.narrow(self.swiglu(gate, value))


class Transformer(nn.Module):
    def __init__(self, swiglu: Swiglu) -> None:
        super().__init__()
        self.tokens = nn.Embedding(VOCABULARY, WIDTH)
        self.positions = nn.Parameter(torch.randn(LENGTH, WIDTH))
        self.blocks = nn.Sequential(Block(swiglu), Block(swiglu))
        self.head = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, VOCABULARY))

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        return self.head(self.blocks(self.tokens(tokens) + self.positions))


def random_sequences(count: int, device: torch.device) -> torch.Tensor:
    return torch.randint(VOCABULARY, (count, LENGTH)).to(device)


def reversal_loss(model: nn.Module, tokens: torch.Tensor) -> torch.Tensor:
    """Cross-entropy per token; guessing scores ln(VOCABULARY), 2.77."""
    return functional.cross_entropy(model(tokens).flatten(0, 1), tokens.flip(1).flatten())
