"""The memory governor on many slots, and its cost where memory is plentiful."""
import json
import os
import shutil
import subprocess
from pathlib import Path

from .common import Bench, faster, shown, within
from .memory import MIB, governed, measure, peak_against

PYTORCH_PEAKS = Path(__file__).resolve().parents[2] / "recipes/PyTorch/PyTorch-1.13.1-peaks.json"
PYTORCH_JOBS, PYTORCH_CHOSEN = 1310, 6
SLOTS = 64

# It takes its whole peak at once. Its time counts in slices, so that a pause is no progress.
SLEEPER = """#include <stdio.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>
static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}
int main(int argc, char** argv) {
  long kib, ms;
  if (fscanf(fopen(argv[2], "r"), "%ld %ld", &kib, &ms) != 2) return 1;
  double last = now(), left = ms;
  char* memory = mmap(0, kib << 10, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(memory, kib << 10, MADV_HUGEPAGE);
  for (long at = 0; at < kib << 10; at += 4096) memory[at] = 1;
  for (;;) {
    const double slice = now() - last;
    last += slice;
    if ((left -= slice < 60 ? slice : 60) <= 0) return fopen(argv[4], "w") == NULL;
    usleep((left < 50 ? left : 50) * 1000);
  }
}
"""


def write_project(bench: Bench, sources: list[str], compiler: str) -> None:
    names = [f"f{i:04}" for i in range(len(sources))]
    for name, text in zip(names, sources):
        (bench.folder / f"{name}.cpp").write_text(text)
    (bench.folder / "Makefile").write_text(
        f"all: {'.o '.join(names)}.o\n%.o: %.cpp\n\t{compiler} -c $< -o $@\n"
    )


def write_sleepers(bench: Bench, jobs: list[tuple[int, float]]) -> None:
    """Each job is its bytes and its seconds."""
    subprocess.run(
        ["gcc", "-xc", "-", "-o", "g++"], input=SLEEPER, text=True, cwd=bench.folder, check=True
    )
    write_project(
        bench, [f"{max(size >> 10, 4)} {seconds * 1000:.0f}" for size, seconds in jobs], "./g++"
    )


def clean(bench: Bench) -> None:
    for file in bench.folder.glob("*.o"):
        file.unlink()


def pytorch_jobs() -> list[tuple[int, float]]:
    """At a sixteenth of the memory and an eighth of the time, in the order of the files' names."""
    history = json.loads(PYTORCH_PEAKS.read_text())
    seconds = dict(history["seconds"])
    jobs = [(size // 16, seconds[name] / 8) for name, size in history["peaks"]]
    # The recording has six of the heaviest files, and a random sample that stands for all others.
    heaviest = sorted(range(len(jobs)), key=jobs.__getitem__)[-PYTORCH_CHOSEN:]
    sample = [index for index in range(len(jobs)) if index not in heaviest]
    others = PYTORCH_JOBS - PYTORCH_CHOSEN
    return [jobs[i] for i in sorted(heaviest + [sample[i * len(sample) // others] for i in range(others)])]


def recorded_pytorch(bench: Bench) -> None:
    jobs = pytorch_jobs()
    write_sleepers(bench, jobs)
    budget = measure(bench.folder, ["make", f"-j{SLOTS}"]).peak // 2
    bounds = {
        "total work": sum(time for _, time in jobs) / SLOTS,
        "memory-time": sum(size * time for size, time in jobs) / budget,
        "the longest job": max(time for _, time in jobs),
    }
    bound = max(bounds, key=lambda name: bounds[name])
    # kiln has the slots. It can choose only among the jobs that make offers it.
    for offer in f"-j{SLOTS}", f"-j{4 * SLOTS}":
        shutil.rmtree(bench.folder / "store", ignore_errors=True)
        for when, target in ("at first sight", 1.25), ("with history", 1.08):
            clean(bench)
            run = measure(bench.folder, governed(bench, budget, "-j", str(SLOTS), "--", "make", offer))
            work = f"`make {offer}` in {budget // MIB} MiB ({peak_against(run.peak, budget)}), {when}"
            within(work, run.seconds, f"the bound from {bound}", bounds[bound], target)


def many_slots(bench: Bench) -> None:
    heavy, light, budget = 400, 12, 2048
    write_sleepers(bench, [(heavy * MIB, 1) if i % 50 == 25 else (light * MIB, 0.3) for i in range(400)])
    safe = budget // (heavy + 3)  # in some order, that many heavy jobs run together
    peer = measure(bench.folder, ["make", f"-j{safe}"]).seconds
    runs = []
    for _ in range(3):
        clean(bench)
        shutil.rmtree(bench.folder / "store", ignore_errors=True)
        runs.append(measure(bench.folder, governed(bench, budget * MIB, "--", "make", f"-j{SLOTS}")))
    peak = max(run.peak for run in runs)
    faster(
        f"{SLOTS} slots, 400 sleeping jobs, 2% heavy, in {budget} MiB ({peak_against(peak, budget * MIB)})",
        sorted(run.seconds for run in runs)[1],
        f"`make -j{safe}`, safe in any order",
        peer,
        5,
    )


def small_files(bench: Bench) -> None:
    write_project(bench, [f"int f{i}(int x) {{ return x * {i}; }}\n" for i in range(500)], "g++ -O2")
    make = ["make", f"-j{len(os.sched_getaffinity(0))}"]
    ours, theirs = bench.medians(
        [[bench.kiln, "run", "--prefix", "store", "--", *make], make], 9, lambda: clean(bench)
    )
    within(
        f"Plenty of memory, 500 one-line files ({shown(theirs / 500)} each)",
        ours,
        f"`{' '.join(make)}`",
        theirs,
        1.03,
    )
