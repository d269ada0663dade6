"""The time and memory that a diagnosis of a very large log takes."""
import json
import random
import statistics
import subprocess
import time
from pathlib import Path

from .common import Bench, row, within

LOG_BYTES = 10**9
PATTERNS = [
    "virtual memory exhausted", "CUDA out of memory", "Detected [1-9][0-9]* oom.kill",
    "Killed signal terminated", "No space left", "DUE TO TIME LIMIT", "undefined reference to",
    "internal compiler error", ":[0-9]+:[0-9]+: (fatal )?error:", "Hunk #[0-9]+ FAILED",
]
WORDS = "grid solver halo sparse dense timer flux mesh reduce stencil memory error config kernel".split()
BUILD = """[{n}/90000] Building CXX object src/{a}/CMakeFiles/{a}.dir/{b}_{n}.cpp.o
/opt/gcc/bin/g++ -DNDEBUG -I/scratch/app/include -I/scratch/app/src/{a} -O3 -std=c++17 -fPIC -Wall \
-Werror=return-type -MD -MF {b}_{n}.cpp.o.d -o {b}_{n}.cpp.o -c /scratch/app/src/{a}/{b}_{n}.cpp
"""
WARNING = """/scratch/app/src/{a}/{b}.cpp: In function 'void app::{a}::update(int)':
/scratch/app/src/{a}/{b}.cpp:{n}:10: warning: unused variable '{b}' [-Wunused-variable]
{n:5} |   double {b} = 1e-12;
      |          ^~~
"""
TEST = "tests/test_{a}.py::test_{b}[{n}] PASSED                          [ 42%]\n"
TRAINING = "step {n} | loss 4.{n} | lr 3.0e-04 | 438 ms/step\n"
ENDING = b"virtual memory exhausted: Cannot allocate memory\nninja: build stopped: subcommand failed.\n"


def write_log(path: Path) -> None:
    chance = random.Random(1)
    kinds = chance.choices([BUILD, WARNING, TEST, TRAINING], weights=[5, 1, 2, 2], k=50000)
    block = "".join(kind.format(a=chance.choice(WORDS), b=chance.choice(WORDS), n=n)
                    for n, kind in enumerate(kinds)).encode()
    with path.open("wb") as log:
        while log.tell() < LOG_BYTES:
            log.write(block)
        log.write(ENDING)


def timed(command: list[str]) -> tuple[float, int, str]:
    """Seconds, peak bytes and output. It goes to a pipe: given /dev/null, grep stops at the first match."""
    start = time.perf_counter()
    done = subprocess.run(["/usr/bin/time", "-f", "%M", *command], check=True, capture_output=True, text=True)
    return time.perf_counter() - start, int(done.stderr.split()[-1]) * 1024, done.stdout


def large_log(bench: Bench) -> None:
    log = bench.folder / "large.log"
    write_log(log)
    ours, theirs = [], []
    for _ in range(3):
        ours.append(timed([bench.kiln, "diagnose", "--json", str(log)]))
        theirs.append(timed(["env", "LC_ALL=C", "grep", "-cE", "|".join(PATTERNS), str(log)]))
    if json.loads(ours[0][2])["cause"] != "oom-host":
        raise SystemExit("kiln diagnose missed the cause at the end of the log")
    within("`diagnose`, 1 GB log", statistics.median(run[0] for run in ours),
           "`grep -cE`, ten patterns", statistics.median(run[0] for run in theirs), 3)
    peak_mb = max(run[1] for run in ours) / 1e6
    row("`diagnose`, 1 GB log: peak memory", f"{peak_mb:.0f} MB", "", "",
        f"under 50 MB: {'met' if peak_mb < 50 else 'MISSED'}")
