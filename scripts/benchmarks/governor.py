"""The memory governor beside fixed job counts."""
import os
import shutil
import subprocess
import time
from pathlib import Path

from .common import Bench, faster, row, shown, within

MIB = 1 << 20
HEAVY = """#include <array>
#include <regex>
#include <utility>
template <int N> struct Table { static constexpr std::array<long, 8> values{N, N, N, N}; };
template <int Row, int... N> long row(std::integer_sequence<int, N...>) {
  return std::array{sizeof(Table<Row * 1000 + N>::values)...}.size();
}
template <int... Row> long all(std::integer_sequence<int, Row...>) {
  return (row<Row>(std::make_integer_sequence<int, 1000>()) + ...);
}
long f(const char* text) {
  return all(std::make_integer_sequence<int, 100>()) + std::regex_match(text, std::regex(text));
}
"""
LIGHT = """#include <map>
#include <string>
int f(const char* k) { std::map<std::string, int> m; return m[k]++; }
"""
SLEEPER = """#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
int main(int argc, char** argv) {
  long mib, ms;
  if (fscanf(fopen(argv[2], "r"), "%ld %ld", &mib, &ms) != 2) return 1;
  for (long i = 0; i < mib; ++i) memset(malloc(1 << 20), 1, 1 << 20);
  usleep(ms * 1000);
  return fopen(argv[4], "w") == NULL;
}
"""


def write_project(bench: Bench, sources: list[str], compiler: str) -> None:
    names = [f"f{i:03}" for i in range(len(sources))]
    for name, text in zip(names, sources):
        (bench.folder / f"{name}.cpp").write_text(text)
    (bench.folder / "Makefile").write_text(
        f"all: {'.o '.join(names)}.o\n%.o: %.cpp\n\t{compiler} -c $< -o $@\n"
    )
    (bench.folder / "build.ninja").write_text(
        f"rule cc\n  command = {compiler} -c $in -o $out\n"
        + "".join(f"build {n}.o: cc {n}.cpp\n" for n in names)
    )


def clean(bench: Bench) -> None:
    for file in bench.folder.glob("*.o"):
        file.unlink()


def tree_size(root: int) -> int:
    """The sum of the resident sizes of a process and its descendants, measured apart from kiln."""
    children: dict[int, list[int]] = {}
    pages = {}
    for pid in (int(name) for name in os.listdir("/proc") if name.isdigit()):
        try:
            fields = Path(f"/proc/{pid}/stat").read_bytes().rsplit(b")", 1)[1].split()
        except (OSError, IndexError):
            continue
        children.setdefault(int(fields[1]), []).append(pid)
        pages[pid] = int(fields[21])
    tree = [root]
    for pid in tree:
        tree += children.get(pid, [])
    return sum(pages.get(pid, 0) for pid in tree) * os.sysconf("SC_PAGE_SIZE")


def measure(bench: Bench, command: list[str], give_up_above: int = 0) -> tuple[float, int]:
    """Seconds and peak bytes of a clean build."""
    clean(bench)
    start, peak = time.perf_counter(), 0
    with subprocess.Popen(
        command,
        cwd=bench.folder,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as process:
        while process.poll() is None:
            peak = max(peak, tree_size(process.pid))
            if 0 < give_up_above < peak:
                os.killpg(process.pid, 15)
                return time.perf_counter() - start, peak
            time.sleep(0.05)
    if process.returncode != 0:
        raise SystemExit(f"{' '.join(command)} failed")
    return time.perf_counter() - start, peak


def governed(bench: Bench, budget: int, *command: str) -> list[str]:
    return [bench.kiln, "run", "--prefix", "store", "--memory", str(budget), "--", *command]


def real_compiler(bench: Bench) -> None:
    write_project(bench, [HEAVY if i in (0, 1, 2) else LIGHT for i in range(60)], "g++ -std=c++20 -O1")
    one_heavy = measure(bench, ["make", "f000.o"])[1]
    budget = one_heavy * 3 // 2 // MIB * MIB
    work = f"g++, 3 files of {one_heavy // MIB} MiB among 60, in {budget // MIB} MiB"
    fixed = {}
    for jobs in range(1, 9):
        seconds, peak = measure(bench, ["make", f"-j{jobs}"], give_up_above=budget)
        if peak > budget:
            break
        fixed[jobs] = seconds
    best = min(fixed, key=lambda jobs: fixed[jobs])
    for tool in "ninja", "make":
        shutil.rmtree(bench.folder / "store", ignore_errors=True)
        plain = measure(bench, [tool, "-j8"])[1]
        first, peak = measure(bench, governed(bench, budget, tool, "-j8"))
        row(
            work,
            f"finishes, peak {peak // MIB} MiB",
            f"`{tool} -j8`: peak {plain // MIB} MiB",
            f"{peak / budget:.2f}× the budget",
            f"within it: {'met' if peak <= budget < plain else 'MISSED'}",
        )
    peer = f"`make -j{best}`, the fastest that fits"
    within("The same, first run", first, peer, fixed[best], 1.15)
    faster(
        "The same, with history",
        measure(bench, governed(bench, budget, "make", "-j8"))[0],
        peer,
        fixed[best],
        1,
    )


def many_slots(bench: Bench) -> None:
    subprocess.run(
        ["gcc", "-xc", "-", "-o", "sleeping-g++"], input=SLEEPER, text=True, cwd=bench.folder, check=True
    )
    heavy, light, budget = 400, 12, 2048
    write_project(
        bench, [f"{heavy} 1000" if i % 50 == 25 else f"{light} 300" for i in range(400)], "./sleeping-g++"
    )
    safe = budget // (heavy + 3)  # in some order, that many heavy jobs run together
    peer = measure(bench, ["make", f"-j{safe}"])[0]
    seconds, peak = measure(bench, governed(bench, budget * MIB, "make", "-j64"))
    faster(
        f"64 slots, 400 sleeping jobs, 2% heavy, in {budget} MiB (peak {peak // MIB})",
        seconds,
        f"`make -j{safe}`, safe in any order",
        peer,
        3,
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
        1.05,
    )
