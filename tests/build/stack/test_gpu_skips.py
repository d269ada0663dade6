"""The stack's tests skip where a healthy GPU cannot run them. PyTorch's answers about GPUs are made up."""

import subprocess
from pathlib import Path

import pytest
from harness import BUILD, ROOT, needs_cuda_header

pytestmark = pytest.mark.skipif(not Path("/usr/include/torch/library.h").exists(), reason="no libtorch-dev")

PRELUDE = """
import argparse, sys, torch
from stack_tests import compile_matches, devices, outcome, ranks
torch.version.cuda = "13.0"
torch.cuda.is_available = torch.distributed.is_nccl_available = lambda: True
torch.cuda.device_count = lambda: 2
torch.cuda.set_device = lambda device: None
ranks.run_ranks = lambda work, count, backend: count
"""


def last_words(setup, call, **env):
    env["PYTHONPATH"] = str(ROOT / "recipes/stack-tests/src")
    command = ["/usr/bin/python3", "-B", "-c", f"{PRELUDE}\n{setup}\noutcome.report(lambda: {call})"]
    result = subprocess.run(command, env=env, stdout=subprocess.PIPE, text=True)
    return result.returncode, result.stdout.strip()


@needs_cuda_header
@pytest.mark.parametrize(
    "mode, rank, expected",
    [
        ("", 2, (0, "passed: cuda:0")),
        ("exclusive", 1, (0, "passed: cuda:1")),
        ("exclusive", 2, (77, "two ranks would share GPU 0, which is in exclusive mode")),
    ],
)
def test_ranks_share_a_gpu_unless_it_is_exclusive(mode, rank, expected):
    driver = BUILD / "fakes/libcuda.so.1"
    if b"__asan_init" in driver.read_bytes():
        pytest.skip("Python cannot load a library that is built with ASan")
    # By its path, because the fake libibverbs beside it is too little for PyTorch's Gloo.
    setup = f"import ctypes; ctypes.CDLL({str(driver)!r})"
    assert last_words(setup, f"devices.claim_device('cuda', {rank})", FAKE_CUDA=mode) == expected


@pytest.mark.parametrize(
    "name, expected",
    [
        ("NVIDIA A100-SXM4-40GB", (0, "passed: 2")),
        ("NVIDIA A100-SXM4-40GB MIG 1g.5gb", (77, "NCCL does not connect MIG instances")),
    ],
)
def test_nccl_needs_whole_gpus(name, expected):
    setup = f"torch.cuda.get_device_name = lambda index: {name!r}"
    assert last_words(setup, "ranks.run_on_every_device(None, 'cuda')") == expected


def test_compiling_for_a_gpu_needs_triton():
    setup = "torch.compile = sys.modules['triton'] = None"
    code, reason = last_words(setup, "compile_matches.check(argparse.Namespace(device='cuda'))")
    assert code == 77 and "needs Triton" in reason
