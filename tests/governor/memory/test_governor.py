"""The budget holds, and the build finishes or says why it cannot."""
import json
import os
import signal
import tempfile
import time
from pathlib import Path

import pytest
from harness import processes_below, wait_until, write_tree
from stand_in import MIB, Gate, install_compiler, objects_in, project, run_until_sampled, write_project

needs_shm = pytest.mark.skipif(not os.access("/dev/shm", os.W_OK), reason="no /dev/shm")


def recipe(site, name="a", version="1.0", keys=(), **sizes):
    files = project(install_compiler(site.root), **sizes)
    site.recipe(name, version, files=files, files_to_copy=[[["*.o"], "lib"]], **dict(keys))


@pytest.mark.parametrize("parking, evictions", [([], "pauses"), (["--park-dir", "none"], "reruns")])
def test_heavy_jobs_make_way_unseen_and_the_next_version_knows_them(site, parking, evictions):
    gate = Gate(site.root)
    recipe(site, heavy=4, light=8, gate=gate)
    with gate.shut_until_a_job_makes_way():
        record = site.json("build", "a", "-j8", "--memory", "200M", *parking)
    assert [key for key in ("pauses", "reruns") if record["memory"][key]] == [evictions]
    assert objects_in(site.tree("a/1.0") / "lib") == [4, 8]
    [step] = [step for step in record["results"][0]["steps"] if step["name"] == "build"]
    log = Path(step["log"]).read_text()
    assert log.count("compiling") == 12 and "Error" not in log
    assert "heavy" in record["memory"]["heaviest"][0]["file"]

    recipe(site, version="2.0", heavy=4, light=8)
    record = site.json("build", "a/2.0", "-j8", "--memory", "200M", *parking)
    assert not record["memory"][evictions] and record["peak_memory"] <= 200 * MIB


def test_a_recipe_ships_its_peaks_which_guide_a_first_build_and_refuse_none(site):
    peaks = [[f"a-src/heavy{i}.c", 102 * MIB] for i in range(3)] + [["a-src/gone.c", 900 * MIB]]
    (site.recipes / "peaks.json").write_text(json.dumps({"schema": 1, "peaks": peaks}))
    recipe(site, heavy=3, keys={"job_peaks": "peaks.json"})
    assert site.json("build", "a", "-j8", "--memory", "200M")["memory"]["pauses"] == 0
    (site.recipes / "peaks.json").unlink()
    assert "peaks.json: no such file" in site.run("lint", site.recipes, code=2).stdout
    assert "job peaks" in site.run("check", "a", "--rebuild").stdout


def test_the_advised_budgets_are_enough_to_finish_and_never_to_wait(site):
    write_project(site, heavy=3, light=2)
    advice = site.json("run", "--memory", "180M", "--", "make", "-j2")["memory"]
    assert 100 * MIB < advice["least"] < 130 * MIB and 200 * MIB < advice["enough"] < 290 * MIB
    site.run("run", "--memory", advice["least"], "--", "make", "-B", "-j3")
    ran = site.run("run", "--memory", advice["enough"], "--prefix", "other", "--", "make", "-B", "-j2")
    assert "0 pauses, 0 reruns" in ran.stdout and "This work fits in 1" in ran.stdout


def test_recipes_share_one_budget_side_by_side(site):
    gate = Gate(site.root)
    for name in "ab":
        recipe(site, name, heavy=2, light=2, gate=gate)
    last = most = 0
    with site.start("build", "a", "b", "-j8", "--memory", "200M", "--report-dir", "out") as process:
        while process.poll() is None:
            names, _, sizes = zip(*processes_below(process.pid))
            # One reading is not of one instant, and may count memory both before and after it has moved.
            most, last = max(most, min(last, sum(sizes))), sum(sizes)
            if most > 100 * MIB and names.count("make") >= 2:
                gate.open()
            time.sleep(0.01)
    assert process.returncode == 0 and 100 * MIB < most <= 200 * MIB
    a, b = [
        result["steps"][2] for result in json.loads((site.root / "out/report.json").read_text())["results"]
    ]
    assert a["started"] < b["started"] + b["seconds"] and b["started"] < a["started"] + a["seconds"]


@pytest.mark.parametrize("key", ["tests", "postinstallcmds"])
def test_steps_that_fit_only_alone_take_turns_and_run_once(site, key):
    gate = Gate(site.root)
    write_tree(site.root, {"hold.c": f"120 0 {gate}"})
    for name in "ab":
        script = f"""cd {site.root}; echo >>{name}.runs; until [ -e a.runs -a -e b.runs ]; do sleep 0.05; done
            {install_compiler(site.root, name)} -c hold.c -o {name}.o"""
        site.recipe(name, **{key: [{"name": "hold", "run": script} if key == "tests" else script]})
    with gate.shut_until_a_job_makes_way():
        memory = site.json("build", "a", "b", "-j2", "--memory", "200M")["memory"]
    assert memory["pauses"] > 0 and objects_in(site.root) == [2]
    assert [(site.root / f"{name}.runs").read_text() for name in "ab"] == ["\n", "\n"]


def test_what_can_neither_run_again_nor_move_fails_with_the_reason(site):
    write_project(site, "generate", heavy=3, mib=170, gate=Gate(site.root))
    write_tree(site.root, {"Makefile": (site.root / "Makefile").read_text() + "\t@echo >>runs\n"})
    [result] = site.json("run", "--memory", "200M", "--park-dir", "none", "--", "make", "-j3", code=4)[
        "results"
    ]
    assert "neither run again safely nor move to a disk (--park-dir is none)" in result["reason"]
    assert "fewer jobs cannot help" not in result["failure"]["advice"]


@needs_shm
def test_a_parking_folder_in_ram_is_named_at_the_start(site):
    ran = site.run("run", "--park-dir", "/dev/shm", "--", "sh", "-c", "echo first >&2")
    assert ran.stderr.index("/dev/shm is no writable folder on a disk") < ran.stderr.index("first")


@pytest.mark.slow
def test_the_ends_of_a_long_pipe_that_do_not_fit_together_fail_and_do_not_hang(site):
    hold = "import sys; held = b'x' * (60 << 20)\n"
    write_tree(
        site.root,
        {"write.py": hold + "while True: print(held[:999])", "read.py": hold + "for _ in sys.stdin: 0"},
    )
    pipe = "python3 write.py | python3 read.py"
    [result] = site.json("run", "--memory", "110M", "--", "sh", "-c", pipe, code=4)["results"]
    assert "wait for each other" in result["reason"]


@pytest.mark.slow
@pytest.mark.parametrize("nap", [0.001, 0], ids=["polls", "spins"])
def test_a_job_that_waits_busily_for_a_smaller_one_than_kiln_expects_goes_on(site, nap):
    hold = "import os, time; held = b'x' * (100 << 20); os.system('./docker')\n"
    wait = f"open('ready', 'w')\nwhile 'answer' not in os.listdir(): {nap} and time.sleep({nap})"
    write_tree(site.root, {"hold.py": hold, "wait.py": hold + wait, "answer.py": "open('answer', 'w')"})
    script = "python3 hold.py; python3 wait.py & until [ -e ready ]; do sleep 0.1; done"
    script += "; python3 answer.py; wait"
    assert run_until_sampled(site, "--memory", "170M", "--", "sh", "-c", script)["memory"]["pauses"] == 0


def test_the_folders_of_a_kiln_that_was_killed_go_with_the_next_and_those_of_a_live_one_stay(site):
    def folders_of(name):
        """Its TMPDIR, and the governor's folder."""
        wait_until(lambda: (site.root / name).exists())
        return [Path(line) for line in (site.root / name).read_text().split()]

    for name in "killed", "alive":
        launcher = "grep -aom1 '/[a-z/]*/kiln-governor-[[:alnum:]]*' /proc/$$/environ | head -1"
        tell = f"{{ echo $TMPDIR; {launcher}; }} >told; mv told {site.root}/{name}; sleep 600"
        site.recipe(name, postinstallcmds=[tell])
    site.recipe("next", postinstallcmds=["true"])
    with site.start("build", "alive") as alive, site.start("build", "killed") as killed:
        try:
            kept, left = folders_of("alive"), folders_of("killed")
            killed.kill()
            killed.wait()
            site.run("build", "next")
            assert [folder.is_dir() for folder in kept + left] == [True, True, False, False]
        finally:
            killed.kill()
            alive.terminate()


def test_one_job_over_the_budget_stops_the_build_and_then_preflight(site):
    gate = Gate(site.root)
    recipe(site, heavy=1, light=2, mib=400, gate=gate)
    [result] = site.json("build", "a", "--memory", "200M", code=4)["results"]
    assert "heavy0.c" in result["reason"] and "200 MiB" in result["reason"]
    assert "fewer jobs cannot help" in result["failure"]["advice"] and "--mem=" in result["failure"]["advice"]
    assert "heavy0.c needed more than 200 MiB" in site.run("build", "a", "--memory", "200M", code=3).stdout
    site.run("build", "a", "--memory", "200M", "--ignore-memory-history", code=4)
    gate.open()
    resumed = site.run("build", "a", "--memory", "600M", "--resume")
    assert "unpack is done already" in resumed.stderr
    site.run("check", "a", "--memory", "300M", code=3)


def test_a_killed_job_runs_again_and_sigkill_alone_is_not_out_of_memory(site):
    write_project(site, light=1)
    write_tree(site.root, {"light0.c.kill": ""})
    assert site.json("run", "--", "make")["memory"]["reruns"][0]["reason"] == "killed"
    write_tree(site.root, {"light1.c": "1 0", "light1.c.kill": "always"})
    assert site.json("run", "--", "make", code=1)["results"][0]["cause"] == "killed"
    assert not (site.root / "light1.o").exists()


def test_an_error_that_quotes_sigkill_is_not_a_kill(site):
    (site.root / "k.c").write_text("int main(void) { return SIGKILL; }\n")
    assert site.json("run", "--", "gcc", "-c", "k.c", code=1)["memory"]["reruns"] == []


def test_a_build_tool_that_polls_does_not_put_off_the_verdict(site):
    tool = """import subprocess, time
held = b"x" * (40 << 20)
make = subprocess.Popen("make")
while make.poll() is None:
    time.sleep(0.1)
    sum(range(100000))
"""
    write_project(site, heavy=1, mib=260, gate=Gate(site.root))
    write_tree(site.root, {"tool.py": tool})
    site.run("run", "--memory", "200M", "--", "python3", "tool.py", code=4)


@needs_shm
def test_a_build_folder_or_temporary_files_in_ram_count(site):
    site.recipe("a", postinstallcmds=["head -c 80M /dev/zero > big; sleep 600"])
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        [result] = site.json("build", "a", "--buildpath", folder, "--memory", "60M", code=4)["results"]
        assert "--buildpath" in result["failure"]["advice"]
        # The failed build's file is still there, and is not this run's.
        site.run("run", "--memory", "60M", "--", "sleep", "0.3", env={"TMPDIR": folder})
        fill = ["sh", "-c", "head -c 80M /dev/zero >$TMPDIR/big; sleep 600"]
        [result] = site.json("run", "--memory", "60M", "--", *fill, env={"TMPDIR": folder}, code=4)["results"]
        assert "TMPDIR" in result["failure"]["advice"]


SIZES = {
    "a mapped file": ("m = mmap.mmap(big.fileno(), 0, prot=mmap.PROT_READ); m.find(b'x')", 0),
    "forks that share": ("x = b'x' * (60 << 20); os.fork() and os.fork() and os.fork()", 60),
    "forks that write": (
        "x = bytearray(b'x') * (30 << 20); os.fork() and os.fork(); x[::4096] = bytes(7680)",
        90,
    ),
    "shared memory": ("m = mmap.mmap(-1, 60 << 20); os.fork(); m[::4096] = bytes(15360)", 60),
}
# The first pipe ends when every fork has its memory, and the second when the first process has exited.
HOLD_TOGETHER = """import mmap, os
big, first, filled, measured = open("big"), os.getpid(), os.pipe(), os.pipe()
{}
os.close(filled[1])
if os.getpid() == first:
    os.read(filled[0], 1)
    os.system("./docker")
else:
    os.close(measured[1])
    os.read(measured[0], 1)
"""


@pytest.mark.parametrize("kind", SIZES)
def test_sizes_are_what_the_kernel_could_not_drop(site, kind):
    code, mib = SIZES[kind]
    with open(site.root / "big", "wb") as big:
        big.truncate(200 * MIB)
    script = HOLD_TOGETHER.format(code)
    peak = run_until_sampled(site, "--memory", "150M", "--", "python3", "-ISc", script)["peak_memory"]
    assert mib * MIB < peak < (mib + 35) * MIB


@pytest.mark.slow
def test_ctrl_z_stops_every_process_and_the_time_counts_against_no_timeout(site):
    gate = Gate(site.root)
    write_tree(site.root, {"hold.c": f"1 0 {gate}"})
    script = f"cd {site.root}; {install_compiler(site.root)} -c hold.c -o hold.o"
    site.recipe("a", tests=[{"name": "hold", "run": script, "timeout": "5s"}])
    with site.start("build", "a", process_group=0) as process:
        wait_until((site.root / "hold.o").exists)
        process.send_signal(signal.SIGTSTP)
        assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
        gate.open()
        time.sleep(5)
        states = {name: state for name, state, _ in processes_below(process.pid) if name != "kiln-keeper"}
        process.send_signal(signal.SIGCONT)
        process.communicate()
    assert set(states.values()) - {"Z"} == {"T"} and "g++" in states
    assert process.returncode == 0 and objects_in(site.root) == [1]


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
        files=project(install_compiler(site.root), light=1),
        files_to_copy=[[["*.o"], "lib"]],
        tests=[{"name": "t", "run": f"test -e {site.root}/seen || {{ touch {site.root}/seen; sleep 100; }}"}],
    )
    with site.start("build", "a") as process:
        wait_until((site.root / "seen").exists)
        process.terminate()
    steps = site.json("build", "a", "--resume")["results"][0]["steps"]
    assert [step["name"] for step in steps] == ["fetch", "sanity", "test t", "module"]
