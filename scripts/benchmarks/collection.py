"""Planning and reading EasyBuild's collection."""

import json
import random
import shlex
import subprocess
import sys
from pathlib import Path

from .common import Bench, faster, row, shown

PYTORCH = "PyTorch-2.9.1-foss-2024a-CUDA-12.6.0.eb"


def peak_mb(bench: Bench, command: list[str]) -> float:
    bench.seconds(["time", "-o", "peak", "-f", "%M", *command])
    return int((bench.folder / "peak").read_text()) * 1024 / 1e6


def plan(bench: Bench) -> None:
    if not bench.eb or not bench.collection:
        return row("Plan PyTorch", "skipped: no --eb or --collection", "", "", "")
    ours = [bench.kiln, "plan", PYTORCH, "--prefix=kiln", f"--robot={bench.collection}"]
    theirs = [
        *shlex.split(bench.eb),
        "-Dr",
        PYTORCH,
        f"--prefix={bench.folder}/eb",
        f"--robot-paths={bench.collection}",
    ]
    times = bench.medians([ours, theirs, [*ours, "--json"]], runs=9)
    faster("Plan PyTorch's 150 modules as a table", times[0], "`eb -Dr`", times[1], 30)
    row("The same as JSON, with Inputs", shown(times[2]), "", f"{times[1] / times[2]:.2f}× faster", "")
    mine, peer = peak_mb(bench, ours), peak_mb(bench, theirs)
    row(
        "Its memory",
        f"{mine:.0f} MB",
        f"`eb -Dr`: {peer:.0f} MB",
        f"{mine / peer:.2f}× its memory",
        f"at most a third: {'met' if mine <= peer / 3 else 'MISSED'}",
    )


def lint(bench: Bench) -> None:
    """EasyBuild must be on PYTHONPATH. Its time is its parser's alone, on 1,000 files drawn at random."""
    if not bench.eb or not bench.collection:
        return row("`lint` of the collection", "skipped: no --eb or --collection", "", "", "")
    files = sorted(str(file) for file in bench.collection.glob("*/*/*.eb") if "__archive__" not in file.parts)
    reader = [
        sys.executable,
        str(Path(__file__).parent.parent / "peer/read_easyconfigs.py"),
        f"--prefix={bench.folder}/eb",
        f"--robot-paths={bench.collection}",
    ]
    lines = subprocess.run(
        reader,
        input="\n".join(random.Random(1).sample(files, 1000)),
        text=True,
        check=True,
        capture_output=True,
    ).stdout.splitlines()
    seconds = [json.loads(line)["seconds"] for line in lines if '"seconds"' in line]
    peer = sum(seconds) / len(seconds)
    command = [bench.kiln, "lint", str(bench.collection)]
    for work, total in zip(
        ("`lint` of the collection", "The same on one core"),
        bench.medians([command, ["taskset", "-c", "0", *command]], runs=5),
    ):
        ratio = peer / (total / len(files))
        row(
            work,
            f"{total:.2f} s; {total / len(files) * 1e6:.0f} µs a file",
            f"its parser: {peer * 1000:.1f} ms a file",
            f"{ratio:.0f}× faster",
            f"at least 100×: {'met' if ratio >= 100 else 'MISSED'}",
        )
