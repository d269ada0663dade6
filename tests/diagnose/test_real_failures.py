"""Failures of one rank, provoked with torchrun and Gloo on a real Slurm of four nodes."""

import importlib.util
import os
import time

import pytest
from harness import wait_until, write_tree
from slurm_lab import needs_slurm, slurm_lab

pytestmark = [needs_slurm, pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="no PyTorch")]

TRAIN = """
import ctypes, datetime, os, signal, sys, time
import torch, torch.distributed as dist

dist.init_process_group("gloo")
hang = signal.pause
group = dist.new_group(timeout=datetime.timedelta(seconds=8 if sys.argv[1] == "hang()" else 600))
for step in range(4):
    if step == 2 and dist.get_rank() == 2:
        exec(sys.argv[1])
    dist.all_reduce(torch.ones(4), group=group)
"""
# With Python 3.11, torchrun 1.13 starts only with --redirects and --tee, here for no rank.
JOB = """#!/bin/bash
#SBATCH --nodes=4 --mem=900M
export GLOO_SOCKET_IFNAME=lo OMP_NUM_THREADS=1
srun --wait=4 $2 sh -c 'exec PYTHON -m torch.distributed.run --nnodes=4 --node_rank=$SLURM_NODEID \\
  --redirects=9:1 --tee=9:1 \\
  --master_addr=127.0.0.1 --master_port=$((20000 + SLURM_JOB_ID)) --monitor_interval=1 train.py "$0"' "$1"
""".replace("PYTHON", os.environ.get("KILN_TORCH_PYTHON", "/usr/bin/python3"))


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder = write_tree(tmp_path_factory.mktemp("lab"), {"train.py": TRAIN, "job": JOB})
    with slurm_lab(folder) as started:
        yield started


@pytest.mark.parametrize(
    "fault, layout, cause",
    [
        ("os.kill(os.getpid(), signal.SIGKILL)", "", "killed"),
        ("1 / 0", "--label", "program-error"),
        ("ctypes.string_at(0)", "--output=%j.%t.log", "crash"),
        ("held = b'x' * 2**30; time.sleep(600)", "--label", "oom-host"),
        ("hang()", "--label --wait=0", "timeout"),
    ],
)
def test_the_rank_that_failed_is_named(site, lab, fault, layout, cause):
    job = lab.run("sbatch", "--parsable", "job", fault, layout).stdout.strip()
    log = lab.folder / f"slurm-{job}.out"
    if cause == "timeout":
        # An older torchrun would wait five minutes for the one that hangs.
        wait_until(lambda: log.exists() and log.read_text().count("failed (exitcode") == 3, 600)
        lab.cancel_jobs()
    wait_until(lambda: time.sleep(0.3) or not lab.run("squeue", "-h").stdout, 600)
    found = lab.attach(site).json("diagnose", "--job", job, *lab.folder.glob(f"{job}.*.log"))
    # A torchrun that is cancelled before its summary has not said which rank it held.
    rank = None if cause == "timeout" and "rank      :" not in log.read_text() else 2
    assert (found["cause"], found["rank"], found["host"]) == (cause, rank, "node3"), found["summary"]
    assert found["job"]["memory_limit"] == 900 << 20


def test_a_cancelled_job_and_one_that_slurm_does_not_know(site, lab):
    job = lab.run("sbatch", "--parsable", "--output=/dev/null", "--wrap", "sleep 100").stdout.strip()
    wait_until(lambda: lab.run("squeue", "-h", "-t", "R").stdout)
    lab.cancel_jobs()
    assert lab.attach(site).json("diagnose", "--job", job)["cause"] == "cancelled"
    assert "knows no job 999" in site.run("diagnose", "--job", 999, code=2).stderr
