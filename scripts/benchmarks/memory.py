"""Measures a build's time and memory, apart from kiln."""
import contextlib
import os
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from .common import Bench

MIB = 1 << 20


@dataclass
class Run:
    seconds: float
    peak: int


def read_words(path: str) -> list[bytes]:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read().split()
    except OSError:
        return []


def descendants(pid: int) -> list[int]:
    tree = [pid]
    for parent in tree:
        try:
            threads = os.listdir(f"/proc/{parent}/task")
        except OSError:
            continue
        tree += [
            int(child) for thread in threads for child in read_words(f"/proc/{parent}/task/{thread}/children")
        ]
    return tree


def anonymous_size(pid: int) -> int:
    pages = read_words(f"/proc/{pid}/statm")
    return (int(pages[1]) - int(pages[2])) * os.sysconf("SC_PAGE_SIZE") if pages else 0


def tree_size(root: int) -> int:
    """A fork has its parent's command line, and counts by its share of their pages."""
    sizes = {pid: anonymous_size(pid) for pid in descendants(root)}
    commands = {pid: read_words(f"/proc/{pid}/cmdline") for pid, size in sizes.items() if size > 8 * MIB}
    for pid, command in commands.items():
        if list(commands.values()).count(command) > 1:
            words = read_words(f"/proc/{pid}/smaps_rollup")
            sizes[pid] = int(words[words.index(b"Pss_Anon:") + 1]) << 10 if b"Pss_Anon:" in words else 0
    return sum(sizes.values())


def measure(folder: Path, command: list[str], give_up_above: int = 0) -> Run:
    start, peak = time.perf_counter(), 0
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, cwd=folder, stdin=quiet, stdout=quiet, stderr=quiet) as process:
        while process.poll() is None:
            peak = max(peak, tree_size(process.pid))
            if 0 < give_up_above < peak:
                for pid in descendants(process.pid):
                    with contextlib.suppress(ProcessLookupError):
                        os.kill(pid, signal.SIGKILL)
                return Run(time.perf_counter() - start, peak)
            time.sleep(0.05)
    if process.returncode != 0:
        raise SystemExit(f"{' '.join(command)} failed in {folder}")
    return Run(time.perf_counter() - start, peak)


def peak_against(peak: int, budget: int) -> str:
    return f"peak {peak // MIB}" + (", MORE THAN 2% OVER" if peak > budget * 1.02 else "")


def governed(bench: Bench, budget: int, *rest: str) -> list[str]:
    return [bench.kiln, "run", "--prefix", str(bench.folder / "store"), "--memory", str(budget), *rest]
