"""A ZeRO-sharded optimizer's state survives consolidating, saving and loading across two ranks."""

import argparse
import copy
from functools import partial
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.optim import ZeroRedundancyOptimizer
from torch.nn.utils import parameters_to_vector

from stack_tests.devices import add_device_option, claim_device
from stack_tests.outcome import report, require
from stack_tests.ranks import run_ranks

LEARNING_RATE = 0.01
CPU = torch.device("cpu")

# Adam's tensors by name, for each parameter's index.
State = dict[int, dict[str, torch.Tensor]]


def sharded_adam(model: nn.Module) -> ZeroRedundancyOptimizer:
    return ZeroRedundancyOptimizer(model.parameters(), torch.optim.Adam, lr=LEARNING_RATE)


def train(model: nn.Module, optimizer: torch.optim.Optimizer, batches: torch.Tensor) -> None:
    """Every rank sees the same batches, so their gradients agree with no communication."""
    for batch in batches:
        optimizer.zero_grad()
        model(batch).square().mean().backward()
        optimizer.step()


def local_shard(model: nn.Module, optimizer: ZeroRedundancyOptimizer) -> State:
    state = optimizer.optim.state
    return {index: state[weights] for index, weights in enumerate(model.parameters()) if weights in state}


def require_state(stage: str, found: State, expected: State, device: torch.device) -> None:
    for index, tensors in expected.items():
        for name, tensor in tensors.items():
            what = f"{stage} {name} of parameter {index}"
            require(name in found.get(index, {}), f"state missing: {what}")
            actual = found[index][name]
            home = CPU if name == "step" else device  # Adam counts its steps on the host.
            require(actual.device == home, f"wrong device: {what} is on {actual.device}, not {home}")
            require(torch.allclose(actual.cpu(), tensor.cpu(), rtol=1e-9, atol=0), f"state differs: {what}")
    require(found.keys() == expected.keys(), f"state repeated: {stage} shard has another rank's parameters")


def forget_other_ranks(checkpoint: dict[str, Any], own_shard: State) -> None:
    """The lost-shard fault: what the other rank learned is saved as zeros."""
    for index in checkpoint["state"].keys() - own_shard.keys():
        checkpoint["state"][index]["exp_avg"].zero_()


def misplace(shard: State, device: torch.device) -> None:
    """The wrong-device fault. Without a GPU, PyTorch's meta device is the only other place."""
    for tensors in shard.values():
        tensors["exp_avg"] = tensors["exp_avg"].to("meta" if device == CPU else CPU)


def round_trip(options: argparse.Namespace, rank: int, folder: Path) -> list[int]:
    """Returns the indices of the parameters whose state this rank restored."""
    device = claim_device(options.device, rank)
    torch.manual_seed(0)
    model = nn.Sequential(nn.Linear(8, 16), nn.Tanh(), nn.Linear(16, 16), nn.Tanh(), nn.Linear(16, 4))
    model.double().to(device)
    early, late = torch.randn(2, 3, 10, 8, dtype=torch.float64).to(device)
    reference = copy.deepcopy(model)
    unsharded = torch.optim.Adam(reference.parameters(), lr=LEARNING_RATE)
    sharded = sharded_adam(model)
    train(reference, unsharded, early)
    train(model, sharded, early)
    expected = unsharded.state_dict()["state"]
    shard = local_shard(model, sharded)

    path = folder / "optimizer.pt"
    sharded.consolidate_state_dict(to=0)
    if device.type == "cuda":
        torch.cuda.synchronize()  # ZeRO does not wait for its copies to the host.
    if rank == 0:
        checkpoint = sharded.state_dict()
        require_state("consolidated", checkpoint["state"], expected, CPU)
        if options.inject_fault == "lost-shard":
            forget_other_ranks(checkpoint, shard)
        torch.save(checkpoint, path)
    dist.barrier()

    resumed = sharded_adam(model)
    resumed.load_state_dict(torch.load(path))
    restored = local_shard(model, resumed)
    if options.inject_fault == "wrong-device":
        misplace(restored, device)
    require_state("restored", restored, {index: expected[index] for index in shard}, device)

    train(reference, unsharded, late)
    train(model, resumed, late)
    drift = (parameters_to_vector(model.parameters()) - parameters_to_vector(reference.parameters())).abs()
    require(drift.max().item() < 1e-9, f"weights differ: resumed training drifted by {drift.max():.1e}")
    return sorted(restored)


def check(options: argparse.Namespace) -> str:
    first, second = run_ranks(partial(round_trip, options))
    summary = f"the ranks restored parameters {first} and {second}"
    require(bool(first and second) and set(first).isdisjoint(second), f"not sharded: {summary}")
    return f"{summary} on {options.device}, and resumed as an unsharded Adam does"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_device_option(parser)
    parser.add_argument("--inject-fault", nargs="?", const="lost-shard",
                        choices=("lost-shard", "wrong-device"))
    report(lambda: check(parser.parse_args()))


if __name__ == "__main__":
    main()
