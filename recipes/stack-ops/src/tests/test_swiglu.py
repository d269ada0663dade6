"""Compares the installed operator with PyTorch's own arithmetic."""

import argparse
import sys
import unittest

import torch
from torch.nn.functional import silu
from torch.testing import assert_close

from stack_ops import swiglu

EXIT_SKIPPED = 77


class SwigluTest(unittest.TestCase):
    device = "cpu"

    def setUp(self) -> None:
        torch.manual_seed(0)

    def random(self, *shape: int, dtype: torch.dtype = torch.float64) -> torch.Tensor:
        return torch.randn(shape, dtype=dtype, device=self.device, requires_grad=True)

    def assert_matches_torch(self, gate: torch.Tensor, value: torch.Tensor) -> None:
        found, expected = swiglu(gate, value), silu(gate) * value
        assert_close(found, expected)
        grad = torch.randn_like(expected)
        assert_close(
            torch.autograd.grad(found, (gate, value), grad),
            torch.autograd.grad(expected, (gate, value), grad),
        )

    def test_values_and_gradients_match_torch(self) -> None:
        for dtype in (torch.float32, torch.float64):
            for shape in ((), (0, 3), (7,), (3, 5, 67)):
                with self.subTest(dtype=dtype, shape=shape):
                    gate, value = self.random(*shape, dtype=dtype), self.random(*shape, dtype=dtype)
                    self.assert_matches_torch(gate, value)

    def test_strided_operands_match_torch(self) -> None:
        self.assert_matches_torch(self.random(4, 6).t(), self.random(6, 8)[:, ::2])

    def test_saturated_gates_match_torch(self) -> None:
        gate = torch.tensor([-1e4, -90.0, 0.0, 90.0, 1e4], device=self.device, requires_grad=True)
        self.assert_matches_torch(gate, self.random(5, dtype=torch.float32))

    def test_gradients_match_finite_differences(self) -> None:
        self.assertTrue(torch.autograd.gradcheck(swiglu, (self.random(3, 4), self.random(3, 4))))

    def test_different_shapes_are_refused(self) -> None:
        with self.assertRaisesRegex(RuntimeError, "shapes differ"):
            swiglu(self.random(3), self.random(4))

    def test_different_types_are_refused(self) -> None:
        with self.assertRaisesRegex(RuntimeError, "types differ"):
            swiglu(self.random(3), self.random(3, dtype=torch.float32))

    def test_integers_are_refused(self) -> None:
        integers = torch.arange(3, device=self.device)
        with self.assertRaisesRegex(RuntimeError, "not implemented for 'Long'"):
            swiglu(integers, integers)

    def test_second_derivatives_are_refused(self) -> None:
        gate = self.random(3)
        with self.assertRaisesRegex(RuntimeError, "create_graph"):
            torch.autograd.grad(swiglu(gate, gate).sum(), gate, create_graph=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    SwigluTest.device = parser.parse_args().device
    if SwigluTest.device == "cuda" and torch.version.cuda is None:
        print("this PyTorch is built without CUDA")
        sys.exit(EXIT_SKIPPED)
    unittest.main(argv=sys.argv[:1], verbosity=2)


if __name__ == "__main__":
    main()
