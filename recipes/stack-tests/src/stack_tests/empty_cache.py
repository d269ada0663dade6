"""A worker that empties the CUDA cache leaves no context on a GPU that it was not given.

This process is the worker. A stray context takes memory on another worker's GPU until the process ends.
"""

import argparse
from typing import Optional
from unittest import mock

import torch

from stack_tests.cuda_driver import gpus_with_context
from stack_tests.devices import need_gpus
from stack_tests.outcome import Failed, report, require


def work_then_empty_cache(device: torch.device, inject_fault: bool) -> None:
    torch.ones(1024, device=device).sum().item()
    if inject_fault:
        torch.cuda.synchronize(0)  # As code does that assumes the default GPU.
    torch.cuda.empty_cache()


def check_cuda_is_not_started(inject_fault: bool) -> str:
    """Needs no GPU: torch.cuda calls _lazy_init before anything that makes a context."""
    started = Failed("stray context: a worker with no GPU tried to start CUDA")
    with mock.patch("torch.cuda._lazy_init", side_effect=started):
        work_then_empty_cache(torch.device("cpu"), inject_fault)
    return "a worker with no GPU emptied the cache without trying to start CUDA"


def check_contexts(gpu: Optional[int], inject_fault: bool) -> str:
    need_gpus(1 if gpu is None else gpu + 1)
    device = torch.device("cpu") if gpu is None else torch.device("cuda", gpu)
    if gpu is not None:
        torch.cuda.set_device(device)
    work_then_empty_cache(device, inject_fault)

    found = gpus_with_context()
    require(gpu is None or gpu in found, f"no context seen on {device}, where the worker ran")
    stray = [ordinal for ordinal in found if ordinal != gpu]
    require(not stray, f"stray context: a worker on {device} has one on GPUs {stray}")
    return f"a worker on {device} has no context on any other GPU"


def check(options: argparse.Namespace) -> str:
    if options.case == "cpu-node":
        return check_cuda_is_not_started(options.inject_fault)
    return check_contexts(1 if options.case == "second-gpu" else None, options.inject_fault)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--case",
        choices=("cpu-node", "cpu-worker", "second-gpu"),
        default="cpu-node",
        help="a CPU worker on any node; a CPU worker beside a GPU; a worker that is given GPU 1",
    )
    parser.add_argument("--inject-fault", action="store_true", help="the worker first waits for GPU 0")
    report(lambda: check(parser.parse_args()))


if __name__ == "__main__":
    main()
