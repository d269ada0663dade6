"""Whatever starts a job, and whatever it is called, the governor sees it."""
import json
import shutil
import socket
import subprocess

import pytest
from harness import KILN, SYSTEM_PATH, needs_namespaces, needs_programs, write_tree
from stand_in import MIB, Gate, objects_in, run_until_sampled, write_project


def history_of(site):
    [file] = (site.prefix / ".kiln/memory/run").iterdir()
    return json.loads(file.read_text())


# With no parking, only admission and reruns can keep the budget.
@pytest.mark.parametrize(
    "command, compiler",
    [
        ("make -j4", {"through": "env -i"}),
        ("make -j4", {"name": "x86_64-linux-gnu-xg++-14"}),
        ("make -j4", {"kind": "static"}),
        ("./build-gcc", {}),
        ("python3 setup.py", {}),
        (f"{KILN} run --prefix inner -- make -j4", {}),
        pytest.param("unshare -rn make -j4", {}, marks=needs_namespaces),
    ],
    ids=["no environment", "bootstrap", "static", "script", "system", "nested", "no network"],
)
def test_compilers_ask_for_admission(site, command, compiler):
    write_project(site, heavy=4, **compiler)
    write_tree(
        site.root, {"build-gcc": "#!/bin/sh\nmake -j4\n", "setup.py": "import os; os.system('make -j4')"}
    )
    site.run("run", "--memory", "270M", "--park-dir", "none", "--", *command.split())
    assert objects_in(site.root) == [4]
    assert {f"heavy{i}.c" for i in range(4)} <= dict(history_of(site)["peaks"]).keys()


@pytest.mark.parametrize("kind", ["dynamic", "static"])
def test_a_program_of_any_name_is_paused_and_from_then_on_admitted(site, kind):
    gate = Gate(site.root)
    write_project(site, "generate", kind, heavy=4, gate=gate)
    with gate.shut_until_a_job_makes_way():
        assert site.json("run", "--memory", "170M", "--", "make", "-j4")["memory"]["pauses"] > 0
    assert objects_in(site.root) == [4] and history_of(site)["programs"] == ["generate"]
    again = site.json("run", "--memory", "170M", "--", "make", "-B", "-j4")
    assert again["memory"]["pauses"] == 0 and again["peak_memory"] < 120 * MIB


def test_the_threads_of_one_job_take_turns(site):
    gate = Gate(site.root)
    write_project(site, "cicc", heavy=3, gate=gate)
    write_tree(
        site.root, {"nvcc": "#!/bin/sh\nfor i in 0 1 2; do bin/cicc -c heavy$i.c -o $i.o & done; wait\n"}
    )
    with gate.shut_until_a_job_makes_way():
        [job] = site.json("run", "--memory", "170M", "--", "./nvcc", "-c", "all.cu")["memory"]["heaviest"]
    assert objects_in(site.root) == [3] and job["file"] == "all.cu" and job["peak"] > 100 * MIB


@needs_programs("sccache")
def test_the_compiles_of_a_server_that_was_already_running_are_governed(site):
    gate = Gate(site.root)
    write_project(site, "work", heavy=1, gate=gate)
    assembler = f'#!/bin/sh\nbin/work -c heavy0.c -o /dev/null 2>/dev/null\nexec {shutil.which("as")} "$@"\n'
    write_tree(site.root, {"bin/as": assembler, **{f"{name}.cpp": f"int {name};" for name in "abc"}})
    with socket.create_server(("127.0.0.1", 0)) as probe:
        site.env["SCCACHE_SERVER_PORT"] = str(probe.getsockname()[1])
    site.env["PATH"] = f"{site.root}/bin:/usr/bin:/bin"
    subprocess.run(["sccache", "--start-server"], env=site.env, check=True)
    try:
        compiles = "for name in a b c; do sccache /usr/bin/g++ -c $name.cpp -o $name.o & done; wait"
        with gate.shut_until_a_job_makes_way():
            record = site.json("run", "--memory", "200M", "--", "sh", "-c", compiles)
    finally:
        subprocess.run(["sccache", "--stop-server"], env=site.env, check=True)
    assert record["peak_memory"] > 100 * MIB and record["memory"]["pauses"] > 0
    assert len(list(site.root.glob("?.o"))) == 3


def test_a_client_of_a_service_is_named_when_it_starts(site):
    [warning] = run_until_sampled(site, "--", "./docker", "build")["memory"]["warnings"]
    assert warning.startswith("docker hands its work to a service")


@needs_programs("clang")
def test_large_compilers_wait_without_their_memory(site):
    write_tree(site.root, {"Makefile": "all: $(patsubst %.c,%.o,$(wildcard *.c))\n"})
    write_tree(site.root, {f"f{i}.c": "int f;\n" for i in range(16)})
    site.run("run", "--memory", "250M", "--", "make", "-j16", "CC=clang")
    assert len(list(site.root.glob("*.o"))) == 16


@pytest.mark.slow
def test_a_link_gets_its_linker_past_a_queue_of_any_length(site):
    write_project(site)
    # It waits until make has started all the others.
    link = """#!/bin/sh
        until [ $({ cat /proc/$PPID/task/$PPID/children; find . -name '*.o'; } | wc -w) -gt 900 ]; do
          sleep 0.1
        done
        bin/g++ -c quick.c -o linked.o"""
    rules = "all: link $(shell seq -f %g.o 900)\nlink: ; ./gcc a b\n%.o: ; @bin/g++ -c quick.c -o $@\n"
    write_tree(site.root, {"Makefile": rules, "gcc": link, "quick.c": "0 0"})
    assert site.json("run", "-j1", "--", "make", "-rj")["memory"]["jobs"] >= 901
    assert objects_in(site.root) == [901]


@needs_programs("ccache", "clang")
def test_a_cache_under_a_compilers_name_takes_no_slot_of_its_own(site):
    write_tree(site.root, {"a.c": C})
    (site.root / "clang").symlink_to(shutil.which("ccache"))
    site.run("run", "--", "./clang", "-c", "a.c", "-o", "a.o")
    assert site.json("run", "--", "./clang", "-c", "a.c", "-o", "a.o")["memory"]["jobs"] == 0


@pytest.mark.parametrize("budget, slots", [("300M", ""), ("3G", "+")])
def test_rustc_gets_no_more_threads_in_a_tight_budget(site, budget, slots):
    write_tree(site.root, {"rustc": "#!/bin/sh\ndd iflag=nonblock bs=1 count=1 <&3 >slots; true\n"})
    cargo = "mkfifo p; exec 3<>p 4>p; printf + >&4; CARGO_MAKEFLAGS='-j --jobserver-auth=3,4' ./rustc a b"
    site.run("run", "--memory", budget, "--", "sh", "-c", cargo)
    assert (site.root / "slots").read_text() == slots


C = "int main(void) { return 0; }\n"
CMAKE = "cmake_minimum_required(VERSION 3.20)\nproject(p C CXX Fortran)\nadd_executable(p a.c b.cpp c.f90)\n"
TOOLS = {
    "cmake": ("cmake -S . -B out && cmake --build out", ["a.c", "b.cpp", "c.f90", "out/p"]),
    "ninja": ("cmake -S . -B out -G Ninja && ninja -C out", ["a.c", "b.cpp", "out/p"]),
    "meson": ("meson setup out && meson compile -C out", ["a.c", "out/p"]),
    "python3": ("python3 setup.py build -b out", ["a.c"]),
    "scons": ("scons -Q", ["a.c", "out/p"]),
    "ccache": ("mkdir out && ccache gcc -c a.c -o out/a.o", ["a.c"]),
    "gcc": ("mkdir out && gcc -flto=auto -O1 a.c -o out/p", ["a.c", "/tmp/cc?.ltrans0.ltrans.o"]),
    "/usr/local/cuda/bin/nvcc": ("mkdir out && /usr/local/cuda/bin/nvcc -c d.cu -o out/d.o", ["d.cu"]),
}


@pytest.mark.parametrize("tool", TOOLS)
def test_every_build_tool_is_governed_and_records_no_launcher(site, tool):
    if not all(shutil.which(name, path=SYSTEM_PATH) for name in (tool, "gfortran")):
        pytest.skip(f"{tool} or gfortran is not installed")
    write_tree(
        site.root,
        {
            "a.c": C,
            "b.cpp": "int b;\n",
            "c.f90": "subroutine c\nend\n",
            "d.cu": "__global__ void d() {}\n",
            "CMakeLists.txt": CMAKE,
            "SConstruct": "Program('out/p', 'a.c')\n",
            "meson.build": "project('p', 'c')\nexecutable('p', 'a.c')\n",
            "setup.py": "from setuptools import *\n"
            "setup(name='p', ext_modules=[Extension('p', ['a.c'])], packages=[])\n",
        },
    )
    command, jobs = TOOLS[tool]
    site.run("run", "--", "sh", "-c", command)
    assert set(jobs) <= dict(history_of(site)["peaks"]).keys()
    assert subprocess.run(["grep", "-rliE", "kiln-launcher|kiln-governor", site.root / "out"]).returncode == 1


def test_an_installed_compiler_wrapper_names_the_real_compiler(site):
    site.recipe(
        "mpi",
        files={"a.c": C, "Makefile": "mpicc: a\n\techo exec `command -v $(CC)` > $@\n"},
        files_to_copy=[[["mpicc", "a"], "bin"]],
    )
    assert site.json("build", "mpi")["memory"]["jobs"] == 2  # a compile and a link
    assert (site.tree("mpi/1.0") / "bin/mpicc").read_text() == "exec /usr/bin/cc\n"
    assert subprocess.run(["grep", "-rl", "launcher", site.tree("mpi/1.0")]).returncode == 1
