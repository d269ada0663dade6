"""Runs a function in several processes that form a group over the loopback interface."""

import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from datetime import timedelta
from multiprocessing import get_context
from pathlib import Path
from typing import Callable, TypeVar

import torch
import torch.distributed as dist

from stack_tests.devices import need_gpus
from stack_tests.outcome import Failed, Skipped

WORLD_SIZE = 2
Result = TypeVar("Result")


def _run_rank(
    work: Callable[[int, Path], Result], rank: int, count: int, backend: str, folder: Path
) -> Result:
    os.environ["GLOO_SOCKET_IFNAME"] = os.environ["NCCL_SOCKET_IFNAME"] = "lo"
    torch.set_num_threads(1)
    if backend == "nccl":
        torch.cuda.set_device(rank)
    dist.init_process_group(
        backend,
        store=dist.FileStore(str(folder / "rendezvous"), count),
        rank=rank,
        world_size=count,
        timeout=timedelta(seconds=60),
    )
    try:
        result = work(rank, folder)
        dist.barrier()
        return result
    finally:
        # Closing the connections wakes a peer that waits for this rank.
        dist.destroy_process_group()


def run_ranks(
    work: Callable[[int, Path], Result], count: int = WORLD_SIZE, backend: str = "gloo"
) -> list[Result]:
    """Calls work(rank, shared_folder) on each rank and returns the results in rank order."""
    with tempfile.TemporaryDirectory() as folder:
        with ProcessPoolExecutor(count, mp_context=get_context("spawn")) as pool:
            ranks = [
                pool.submit(_run_rank, work, rank, count, backend, Path(folder)) for rank in range(count)
            ]
    # One rank's verdict explains the lost connection that the other reports.
    for error in (rank.exception() for rank in ranks):
        if isinstance(error, (Failed, Skipped)):
            raise error
    return [rank.result() for rank in ranks]


def run_on_every_device(work: Callable[[int, Path], Result], kind: str) -> list[Result]:
    """With one rank for each GPU, over NCCL. On CPUs, the usual ranks run the same code over Gloo."""
    if kind == "cpu":
        return run_ranks(work)
    need_gpus(1)
    if not dist.is_nccl_available():
        raise Skipped("this PyTorch is built without NCCL")
    count = torch.cuda.device_count()
    if count > 1 and any(" MIG " in torch.cuda.get_device_name(index) for index in range(count)):
        raise Skipped("NCCL does not connect MIG instances")
    return run_ranks(work, count, "nccl")
