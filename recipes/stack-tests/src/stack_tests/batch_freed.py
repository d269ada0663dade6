"""The last training batch is freed before validation begins, so the two never share the memory."""

import argparse
import gc
import warnings
from typing import Iterator

import torch
from torch import nn
from torch.multiprocessing.reductions import StorageWeakRef
from torch.utils.data import DataLoader, TensorDataset

from stack_tests.devices import add_device_option, claim_device
from stack_tests.outcome import report, require

FEATURES = 256
BATCH_SIZE = 64
BATCHES = 4


class WatchedBatches:
    """Moves batches to the device, and knows which of them still hold memory there."""

    def __init__(self, device: torch.device) -> None:
        self._loader = DataLoader(TensorDataset(torch.randn(BATCHES * BATCH_SIZE, FEATURES)), BATCH_SIZE)
        self._device = device
        self._storages: list[StorageWeakRef] = []

    def __iter__(self) -> Iterator[torch.Tensor]:
        return (self._watch(batch.to(self._device)) for (batch,) in self._loader)

    def _watch(self, batch: torch.Tensor) -> torch.Tensor:
        # The storage, because a view or an autograd graph can keep the memory after the tensor is gone.
        self._storages.append(StorageWeakRef(batch.storage()))
        return batch

    def alive(self) -> list[int]:
        return [index for index, storage in enumerate(self._storages) if not storage.expired()]


def train_epoch(
    model: nn.Module, optimizer: torch.optim.Optimizer, batches: WatchedBatches, retain_graph: bool
) -> torch.Tensor:
    """Returns the last loss, graph and all, as a loop that logs it after validation does."""
    for index, batch in enumerate(batches):
        require(index in batches.alive(), f"batch {index} is in use, yet its memory is seen as freed")
        optimizer.zero_grad()
        loss = nn.functional.mse_loss(model(batch), batch)
        loss.backward(retain_graph=retain_graph)
        optimizer.step()
    return loss


def validate(model: nn.Module, batches: WatchedBatches) -> float:
    with torch.no_grad():
        return sum(nn.functional.mse_loss(model(batch), batch).item() for batch in batches) / BATCHES


def check(options: argparse.Namespace) -> str:
    device = claim_device(options.device)
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(FEATURES, 32), nn.Tanh(), nn.Linear(32, FEATURES)).to(device)
    # Not in train_epoch: on PyTorch 2 the first optimizer leaves its caller's frame in a reference cycle.
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    training, validation = WatchedBatches(device), WatchedBatches(device)

    gc.disable()  # A batch that waits for the cycle collector is not freed in time.
    last_loss = train_epoch(model, optimizer, training, retain_graph=options.inject_fault)
    alive = training.alive()
    require(not alive, f"batch still alive: training batches {alive} hold memory as validation begins")
    losses = f"training loss {last_loss.item():.3f}, validation loss {validate(model, validation):.3f}"
    return f"all {BATCHES} training batches on {device} were freed before validation ({losses})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_device_option(parser)
    parser.add_argument("--inject-fault", action="store_true", help="the last loss keeps its graph's inputs")
    # PyTorch 2 prefers untyped_storage(), which 1.13 lacks.
    warnings.filterwarnings("ignore", message="TypedStorage is deprecated")
    report(lambda: check(parser.parse_args()))


if __name__ == "__main__":
    main()
