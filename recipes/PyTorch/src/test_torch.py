"""Checks that the adopted PyTorch is still the one the module describes, and that it computes."""

import os
import unittest

import torch
import torch.distributed


class AdoptedTorchTest(unittest.TestCase):
    def test_version_is_the_adopted_one(self) -> None:
        self.assertEqual(
            str(torch.__version__),
            os.environ["EBVERSIONPYTORCH"],
            "PyTorch has changed since it was adopted: rebuild this module and those that depend on it",
        )

    def test_matrix_product_and_its_gradient(self) -> None:
        matrix = torch.tensor([[1.0, 2.0], [3.0, 4.0]], requires_grad=True)
        square = matrix @ matrix
        (gradient,) = torch.autograd.grad(square.sum(), matrix)
        self.assertEqual(square.tolist(), [[7.0, 10.0], [15.0, 22.0]])
        self.assertEqual(gradient.tolist(), [[7.0, 11.0], [9.0, 13.0]])

    def test_gloo_backend_is_built_in(self) -> None:
        self.assertTrue(torch.distributed.is_available() and torch.distributed.is_gloo_available())


if __name__ == "__main__":
    unittest.main(verbosity=2)
