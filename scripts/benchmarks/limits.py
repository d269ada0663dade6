"""What input past the limits costs, and what large input below them does."""
import gzip
import random
import shutil
import subprocess
import tarfile
import time

from .common import Bench, row, shown

ALIASES = "a0: &a0 [x, x, x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 4}]\n" for i in range(30))
PAST_LIMITS = {
    "large.yaml": "#" * 20_000_000,
    "deep.yaml": "a: " + "[" * 4_000_000,
    "just-deep.yaml": "a: " + "[" * 399_000,
    "aliases.yaml": ALIASES,
    "values.yaml": "a: [" + "x," * 2_000_000 + "]",
    "tokens.eb": "a = [" + "1," * 2_000_000 + "]",
    "steps.eb": "x = range(9999)\nfor a in x:\n for b in x: pass",
    "doubling.eb": "x = 'ab'\nfor i in range(99): x += x",
    "shared.eb": "x = [1]\nfor i in range(60): x = [x, x]\nusage = x",
}


def cost(bench: Bench, *words: str, code: int = 0) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    start = time.perf_counter()
    done = subprocess.run(
        ["time", "-o", "peak", "-f", "%M", bench.kiln, *words, "--prefix=prefix"],
        cwd=bench.folder,
        capture_output=True,
    )
    seconds = time.perf_counter() - start
    if done.returncode != code or (code and b"limit" not in done.stdout + done.stderr):
        raise RuntimeError(f"kiln {words}: {(done.stdout + done.stderr)[-500:]!r}")
    return seconds, int((bench.folder / "peak").read_text().split()[-1]) * 1024 / 1e6


def refusals(bench: Bench) -> None:
    costs = {}
    for name, text in PAST_LIMITS.items():
        (bench.folder / name).write_text(text)
        costs[name] = cost(bench, "lint", name, code=2)
    entry = tarfile.TarInfo("zeros")
    entry.size = 2**40
    (bench.folder / "huge.tar.gz").write_bytes(gzip.compress(entry.tobuf() + bytes(10**6)))
    (bench.folder / "huge.yaml").write_text("{name: a, version: 1, easyblock: Tarball, sources: huge.tar.gz}")
    costs["huge.tar.gz"] = cost(bench, "build", "huge.yaml", code=1)
    slowest, largest = max(costs, key=lambda name: costs[name][0]), max(
        costs, key=lambda name: costs[name][1]
    )
    met = costs[slowest][0] < 1 and costs[largest][1] < 200
    row(
        f"Refuse {len(costs)} inputs past a limit",
        f"at worst {shown(costs[slowest][0])} ({slowest}) and {costs[largest][1]:.0f} MB ({largest})",
        "",
        "",
        f"within 1 s and 200 MB: {'met' if met else 'MISSED'}",
    )


def in_proportion(work: str, large: tuple[float, float], tenth: tuple[float, float]) -> None:
    ratio = large[0] / tenth[0]
    row(
        work,
        f"{shown(large[0])}, {large[1]:.0f} MB",
        f"a tenth of it: {shown(tenth[0])}, {tenth[1]:.0f} MB",
        f"{ratio:.1f}× its time",
        f"at most 12×: {'met' if ratio <= 12 else 'MISSED'}",
    )


def scale(bench: Bench) -> None:
    plans = []
    for count in (10_000, 1000):
        folder = bench.folder / str(count)
        folder.mkdir()
        chance = random.Random(1)
        for i in range(count):
            needs = [f"m{j}/1" for j in {i - 1, *chance.sample(range(i), min(i, 3))} if j >= 0]
            (folder / f"m{i}-1.yaml").write_text(
                f"{{name: m{i}, version: 1, easyblock: Bundle, dependencies: {needs}}}"
            )
        plans.append(
            [
                min(cost(bench, command, f"m{count - 1}/1", f"--robot={folder}") for _ in range(3))
                for command in ("plan", "check")
            ]
        )
    in_proportion("`plan` of 10,000 recipes", plans[0][0], plans[1][0])
    in_proportion("`check` of them", plans[0][1], plans[1][1])
    loud = "yes a line of output | head -c 5GB"
    (bench.folder / "loud.yaml").write_text(
        f"name: a\nversion: 1\neasyblock: Bundle\npostinstallcmds: {loud}"
    )
    seconds, peak = cost(bench, "build", "loud.yaml")
    shutil.rmtree(bench.folder / "prefix")
    bare = bench.seconds(["sh", "-c", loud + " > log"])
    row(
        "A step that prints 5 GB",
        f"{shown(seconds)}, {peak:.0f} MB",
        f"the same into a file: {shown(bare)}",
        f"{seconds / bare:.2f}× its time",
        "",
    )
