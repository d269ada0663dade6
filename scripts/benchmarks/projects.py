"""The memory governor on real projects from Debian's sources, beside the fastest fixed -j that fits."""
import hashlib
import os
import shutil
import statistics
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .common import Bench, faster, row, within
from .memory import MIB, Run, governed, measure, peak_against

ROUNDS = 3
CARGO_SOURCES = """[source.crates-io]
replace-with = "debian"
[source.debian]
directory = "/usr/share/cargo/registry"
"""


@dataclass
class Project:
    title: str
    package: str
    configure: str
    build: str  # -jN follows
    products: str  # a glob


PROJECTS = [
    Project(
        "yaml-cpp (CMake, Ninja)",
        "yaml-cpp",
        "cmake -B out -G Ninja -DCMAKE_BUILD_TYPE=Release -DYAML_CPP_BUILD_TESTS=OFF",
        "ninja -C out",
        "out/**/*.[oa]",
    ),
    Project(
        "hexyl (cargo)",
        "rust-hexyl",
        f"rm -f Cargo.lock; mkdir -p .cargo; printf '{CARGO_SOURCES}' >.cargo/config.toml",
        "env PATH=/usr/bin CARGO_INCREMENTAL=0 cargo build --offline --target-dir out",
        "out/debug/hexyl",
    ),
    Project(
        "Ninja (make, `-flto=auto`)",
        "ninja-build",
        "cmake -B out -DCMAKE_BUILD_TYPE=Release -DBUILD_TESTING=OFF -DCMAKE_CXX_FLAGS=-flto=auto",
        "make -C out",
        "out/ninja",
    ),
]


class Builds:
    """Each starts from a fresh copy of one configured tree, at one path, and with no memory history."""

    def __init__(self, bench: Bench, project: Project, source: Path):
        self.bench, self.project, self.tree = bench, project, bench.folder / project.package
        self.configured = bench.folder / f"{project.package}.configured"
        self.digests: set[str] = set()
        shutil.copytree(source, self.tree, symlinks=True)
        subprocess.run(project.configure, shell=True, cwd=self.tree, check=True, stdout=subprocess.DEVNULL)
        self.tree.rename(self.configured)

    def run(self, jobs: int, budget: int = 0, give_up_above: int = 0) -> Run:
        for folder in self.tree, self.bench.folder / "store":
            shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(self.configured, self.tree, symlinks=True)
        kiln = governed(self.bench, budget, "--") if budget else []
        run = measure(self.tree, [*kiln, *self.project.build.split(), f"-j{jobs}"], give_up_above)
        if not 0 < give_up_above < run.peak:
            products = sorted(self.tree.glob(self.project.products))
            if not products:
                raise SystemExit(f"{self.project.title} made no {self.project.products}")
            self.digests.add(hashlib.sha256(b"".join(map(Path.read_bytes, products))).hexdigest())
        return run


def compare(builds: Builds) -> None:
    fixed = {jobs: [builds.run(jobs)] for jobs in (8, 1)}
    # One job at a time is the largest job, with the build tool beside it.
    budgets = {"half of `-j8`": fixed[8][0].peak // 2, "1.2× the largest job": fixed[1][0].peak * 6 // 5}
    for jobs in range(2, len(os.sched_getaffinity(0)) + 2):
        if (run := builds.run(jobs, give_up_above=max(budgets.values()))).peak > max(budgets.values()):
            break
        fixed[jobs] = [run]
    del fixed[8]
    ours: dict[int, list[Run]] = {budget: [] for budget in budgets.values() if budget > fixed[1][0].peak}
    rivals = {jobs for jobs in fixed if jobs > 1 and fixed[jobs][0].peak <= max(budgets.values())} or {1}
    for turn in range(ROUNDS):
        for budget, runs in ours.items():
            runs.append(builds.run(8, budget))
        for jobs in rivals if turn > 0 else ():
            fixed[jobs].append(builds.run(jobs))

    def seconds(runs: list[Run]) -> float:
        return statistics.median(run.seconds for run in runs)

    def spread(runs: list[Run]) -> str:
        return ", ".join(f"{run.seconds:.0f}" for run in runs) + " s"

    for name, budget in budgets.items():
        work = f"{builds.project.title} in {budget // MIB} MiB, {name}"
        if budget not in ours:
            row(work, "not run", f"`-j1` takes {fixed[1][0].peak // MIB} MiB", "", "nothing fits")
            continue
        fitting = [jobs for jobs, runs in fixed.items() if max(run.peak for run in runs) <= budget] or [1]
        best = min(fitting, key=lambda jobs: seconds(fixed[jobs]))
        work += f" ({peak_against(max(run.peak for run in ours[budget]), budget)})"
        work += f"; {spread(ours[budget])} against {spread(fixed[best])}"
        work += "" if len(builds.digests) == 1 else "; THE FILES DIFFER"
        if fitting == [1]:
            faster(work, seconds(ours[budget]), "`-j1`, all that fits", seconds(fixed[1]), 1.3)
        else:
            within(work, seconds(ours[budget]), f"`-j{best}`", seconds(fixed[best]), 1.1)


def real_projects(bench: Bench) -> None:
    for project in PROJECTS:
        found = (
            [path for path in bench.sources.glob(f"{project.package}-*") if path.is_dir()]
            if bench.sources
            else []
        )
        if found:
            compare(Builds(bench, project, found[0]))
        else:
            row(project.title, f"skipped: no {project.package} in --sources", "", "", "")
