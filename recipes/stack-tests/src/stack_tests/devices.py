"""Chooses the device that a test runs on."""

import argparse

import torch

from stack_tests.cuda_driver import takes_one_process
from stack_tests.outcome import Skipped, require


def add_device_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")


def need_gpus(count: int) -> None:
    """Skips the test for want of GPUs, but fails it if they are there and PyTorch cannot use them."""
    if torch.version.cuda is None:
        raise Skipped("this PyTorch is built without CUDA")
    if torch.cuda.device_count() < count:
        raise Skipped(f"needs {count} GPU(s); PyTorch sees {torch.cuda.device_count()}")
    require(torch.cuda.is_available(), "PyTorch sees a GPU but cannot start CUDA")


def claim_device(kind: str, rank: int = 0) -> torch.device:
    """Makes a rank's device the current one. Ranks share GPUs where there are too few."""
    if kind == "cpu":
        return torch.device("cpu")
    need_gpus(1)
    device = torch.device("cuda", rank % torch.cuda.device_count())
    if device.index != rank and takes_one_process(device.index):
        raise Skipped(f"two ranks would share GPU {device.index}, which is in exclusive mode")
    torch.cuda.set_device(device)
    return device
