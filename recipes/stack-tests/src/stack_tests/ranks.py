"""Runs a function in two processes that form a Gloo group over the loopback interface."""

import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from datetime import timedelta
from multiprocessing import get_context
from pathlib import Path
from typing import Callable, TypeVar

import torch
import torch.distributed as dist

from stack_tests.outcome import Failed, Skipped

WORLD_SIZE = 2
Result = TypeVar("Result")


def _run_rank(work: Callable[[int, Path], Result], rank: int, folder: Path) -> Result:
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    torch.set_num_threads(1)
    dist.init_process_group(
        "gloo",
        store=dist.FileStore(str(folder / "rendezvous"), WORLD_SIZE),
        rank=rank,
        world_size=WORLD_SIZE,
        timeout=timedelta(seconds=60),
    )
    try:
        result = work(rank, folder)
        dist.barrier()
        return result
    finally:
        # Closing the connections wakes a peer that waits for this rank.
        dist.destroy_process_group()


def run_ranks(work: Callable[[int, Path], Result]) -> list[Result]:
    """Calls work(rank, shared_folder) on each rank and returns the results in rank order."""
    with tempfile.TemporaryDirectory() as folder:
        with ProcessPoolExecutor(WORLD_SIZE, mp_context=get_context("spawn")) as pool:
            ranks = [pool.submit(_run_rank, work, rank, Path(folder)) for rank in range(WORLD_SIZE)]
    # One rank's verdict explains the lost connection that the other reports.
    for error in (rank.exception() for rank in ranks):
        if isinstance(error, (Failed, Skipped)):
            raise error
    return [rank.result() for rank in ranks]
