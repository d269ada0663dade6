import json
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from harness import wait_until, write_tree

MIB = 1 << 20
# A compiler whose source says how much memory to hold, and for how long.
COMPILER = """#!/usr/bin/python3 -IS
import os, sys, time
source, output = sys.argv[2], sys.argv[4]
mib, seconds = open(source).read().split()
open(output, "w").write("partial")
print("compiling", source, flush=True)
if os.path.exists(source + ".kill"):
    if not open(source + ".kill").read():
        os.remove(source + ".kill")
    os.kill(os.getpid(), 9)
held = [b"x" * (1 << 20) for _ in range(int(mib))]
time.sleep(float(seconds))
open(output, "w").write("whole")
"""
MAKEFILE = "all: $(patsubst %.c,%.o,$(wildcard *.c))\n%.o: %.c\n\t@./g++ -c $< -o $@\n"


def project(heavy=0, light=0, mib=150):
    return {
        "g++": COMPILER,
        "Makefile": MAKEFILE,
        **{f"heavy{i}.c": f"{mib} 0.4" for i in range(heavy)},
        **{f"light{i}.c": "2 0.1" for i in range(light)},
    }


def recipe(site, name="a", version="1.0", **sizes):
    site.recipe(name, version, files=project(**sizes), files_to_copy=[[["*.o"], "lib"]])


def resident_below(pid):
    """The test's own measure of a process tree."""
    stats = {}
    for entry in filter(str.isdigit, os.listdir("/proc")):
        try:
            stats[int(entry)] = Path(f"/proc/{entry}/stat").read_text().rsplit(")", 1)[1].split()
        except (OSError, IndexError):
            pass

    def size(parent):
        own = int(stats[parent][21]) * 4096 if parent in stats else 0
        return own + sum(size(child) for child, fields in stats.items() if int(fields[1]) == parent)

    return size(pid)


def test_heavy_jobs_are_rerun_unseen_and_the_next_version_needs_no_rerun(site):
    recipe(site, heavy=4, light=8)
    record = site.json("build", "a", "-j8", "--memory", "300M")
    assert record["memory"]["reruns"] and record["peak_memory"] <= 300 * MIB
    assert [file.read_text() for file in site.tree("a/1.0").glob("lib/*.o")] == ["whole"] * 12
    log = Path(
        next(step for step in record["results"][0]["steps"] if step["name"] == "build")["log"]
    ).read_text()
    assert log.count("compiling") == 12 and "Error" not in log
    assert "heavy" in record["memory"]["heaviest"][0]["file"]
    recipe(site, version="2.0", heavy=4, light=8)
    assert site.json("build", "a/2.0", "-j8", "--memory", "300M")["memory"]["reruns"] == []


def test_recipes_share_one_budget_side_by_side(site):
    recipe(site, "a", heavy=2, light=2)
    recipe(site, "b", heavy=2, light=2)
    peak = 0
    with site.start("build", "a", "b", "-j8", "--memory", "300M", "--report-dir", "out") as process:
        while process.poll() is None:
            peak = max(peak, resident_below(process.pid))
            time.sleep(0.01)
    assert process.returncode == 0 and 150 * MIB < peak <= 300 * MIB
    a, b = [
        result["steps"][2] for result in json.loads((site.root / "out/report.json").read_text())["results"]
    ]
    assert a["started"] < b["started"] + b["seconds"] and b["started"] < a["started"] + a["seconds"]


def test_commands_that_fit_only_alone_take_turns(site):
    hold = "python3 -c 'import time; x = b\"x\" * (150 << 20); time.sleep(1)'"
    for name in "ab":
        site.recipe(name, tests=[{"name": "hold", "run": hold}])
    assert len(site.json("build", "a", "b", "-j2", "--memory", "250M")["memory"]["reruns"]) == 1


def test_a_job_waits_for_an_ungoverned_neighbour(site):
    write_tree(
        site.root, {**project(heavy=1), "gen.py": "import time; x = b'x' * (150 << 20); time.sleep(2)"}
    )
    memory = site.json("run", "--memory", "250M", "--", "sh", "-c", "python3 gen.py & sleep 0.5; make; wait")[
        "memory"
    ]
    assert memory["ungoverned_process"] == "python3" and memory["ungoverned_peak"] > 150 * MIB
    assert (site.root / "heavy0.o").read_text() == "whole"


def test_one_job_over_the_budget_stops_the_build_and_then_preflight(site):
    recipe(site, heavy=1, light=2, mib=400)
    [result] = site.json("build", "a", "--memory", "200M", code=4)["results"]
    assert "heavy0.c" in result["reason"] and "200 MiB" in result["reason"]
    assert "fewer jobs cannot help" in result["failure"]["advice"] and "--mem=" in result["failure"]["advice"]
    assert "heavy0.c" in site.run("build", "a", "--memory", "200M", code=3).stdout
    site.run("build", "a", "--memory", "200M", "--ignore-memory-history", code=4)
    resumed = site.run("build", "a", "--memory", "600M", "--resume")
    assert "unpack is done already" in resumed.stderr
    site.run("check", "a", "--memory", "300M", code=3)


def test_a_killed_job_runs_again_and_sigkill_alone_is_not_out_of_memory(site):
    write_tree(site.root, {**project(light=1), "light0.c.kill": ""})
    assert site.json("run", "--", "make")["memory"]["reruns"][0]["reason"] == "killed"
    write_tree(site.root, {"light1.c": "1 0", "light1.c.kill": "always"})
    assert site.json("run", "--", "make", code=1)["results"][0]["cause"] == "killed"
    assert not (site.root / "light1.o").exists()


@pytest.mark.skipif(not os.access("/dev/shm", os.W_OK), reason="no /dev/shm")
def test_a_build_folder_in_ram_counts(site):
    site.recipe("a", postinstallcmds=["head -c 80M /dev/zero > big; sleep 20"])
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        [result] = site.json("build", "a", "--buildpath", folder, "--memory", "60M", code=4)["results"]
    assert "--buildpath" in result["failure"]["advice"]


def test_a_budget_below_the_stated_largest_job_is_refused(site):
    site.recipe("a", largest_job="1.5GiB")
    record = site.json("build", "a", "--memory", "1GiB", code=3)
    assert record["results"][0]["cause"] == "oom-host"
    [finding] = record["findings"]
    assert "1.5 GiB" in finding["found"] and "--mem=2G" in finding["advice"]
    site.run("check", "a", "--memory", "1.5GiB")
    site.run("build", "a", "--memory", "1GiB", "--ignore-memory-history")


def test_an_interrupted_build_resumes_at_its_step(site):
    site.recipe(
        "a",
        files=project(light=1),
        files_to_copy=[[["*.o"], "lib"]],
        tests=[{"name": "t", "run": f"test -e {site.root}/seen || {{ touch {site.root}/seen; sleep 100; }}"}],
    )
    with site.start("build", "a") as process:
        wait_until((site.root / "seen").exists)
        process.terminate()
    steps = site.json("build", "a", "--resume")["results"][0]["steps"]
    assert [step["name"] for step in steps] == ["fetch", "sanity", "test t", "module"]


def test_pipes_and_exit_codes_of_real_compilers_are_unchanged(site):
    (site.root / "a.c").write_text("int main(void) { return 0; }\n")
    site.run("run", "-j1", "--", "sh", "-c", "gcc -E a.c | gcc -xc -fsanitize=address - -o a && ./a")
    assert site.json("run", "--", "gcc", "-c", "missing.c", code=1)["status"] == "failed"


@pytest.mark.skipif(not shutil.which("clang"), reason="clang is not installed")
def test_large_compilers_wait_without_their_memory(site):
    write_tree(site.root, {"Makefile": "all: $(patsubst %.c,%.o,$(wildcard *.c))\n"})
    write_tree(site.root, {f"f{i}.c": "int f;\n" for i in range(16)})
    site.run("run", "--memory", "250M", "--", "make", "-j16", "CC=clang")
    assert len(list(site.root.glob("*.o"))) == 16


def test_a_build_tool_that_polls_does_not_put_off_the_verdict(site):
    tool = """import subprocess, time
held = b"x" * (40 << 20)
make = subprocess.Popen("make")
while make.poll() is None:
    time.sleep(0.1)
    sum(range(100000))
"""
    write_tree(site.root, {**project(heavy=1, mib=260), "tool.py": tool})
    site.run("run", "--memory", "200M", "--", "python3", "tool.py", code=4)


def test_an_error_that_quotes_sigkill_is_not_a_kill(site):
    (site.root / "k.c").write_text("int main(void) { return SIGKILL; }\n")
    assert site.json("run", "--", "gcc", "-c", "k.c", code=1)["memory"]["reruns"] == []


C = "int main(void) { return 0; }\n"
CMAKE = "cmake_minimum_required(VERSION 3.20)\nproject(p C CXX Fortran)\nadd_executable(p a.c b.cpp c.f90)\n"
TOOLS = {
    "cmake": ("cmake -S . -B out && cmake --build out", ["a.c", "b.cpp", "c.f90", "out/p"]),
    "ninja": ("cmake -S . -B out -G Ninja && ninja -C out", ["a.c", "b.cpp", "out/p"]),
    "meson": ("meson setup out && meson compile -C out", ["a.c", "out/p"]),
    "python3": ("python3 setup.py build -b out", ["a.c"]),
    "/usr/local/cuda/bin/nvcc": ("mkdir out && /usr/local/cuda/bin/nvcc -c d.cu -o out/d.o", ["d.cu"]),
}


@pytest.mark.parametrize("tool", TOOLS)
def test_every_build_tool_is_governed_and_records_no_launcher(site, tool):
    if not shutil.which(tool) or not shutil.which("gfortran"):
        pytest.skip(f"{tool} or gfortran is not installed")
    write_tree(
        site.root,
        {
            "a.c": C,
            "b.cpp": "int b;\n",
            "c.f90": "subroutine c\nend\n",
            "d.cu": "__global__ void d() {}\n",
            "CMakeLists.txt": CMAKE,
            "meson.build": "project('p', 'c')\nexecutable('p', 'a.c')\n",
            "setup.py": "from setuptools import *\n"
            "setup(name='p', ext_modules=[Extension('p', ['a.c'])], packages=[])\n",
        },
    )
    command, jobs = TOOLS[tool]
    site.run("run", "--", "sh", "-c", command)
    [history] = (site.prefix / ".kiln/memory/run").iterdir()
    assert set(jobs) <= {file for file, _ in json.loads(history.read_text())["peaks"]}
    assert subprocess.run(["grep", "-rliE", "kiln-launcher|kiln_governor", site.root / "out"]).returncode == 1


def test_an_installed_compiler_wrapper_names_the_real_compiler(site):
    site.recipe(
        "mpi",
        files={"a.c": C, "Makefile": "mpicc: a\n\techo exec `command -v $(CC)` > $@\n"},
        files_to_copy=[[["mpicc", "a"], "bin"]],
    )
    assert site.json("build", "mpi")["memory"]["jobs"] == 1
    assert (site.tree("mpi/1.0") / "bin/mpicc").read_text() == "exec /usr/bin/cc\n"
    assert subprocess.run(["grep", "-rl", "launcher", site.tree("mpi/1.0")]).returncode == 1
