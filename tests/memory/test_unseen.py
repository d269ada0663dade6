"""Neither a paused program nor its parent can tell, and signals reach a command as without kiln."""
import os
import pty
import shutil
import signal
import subprocess
import time

import pytest
from harness import KILN, wait_until, write_tree
from stand_in import install_compiler, objects_in

UNSEEN = ["run", "--summary", "none", "--exit-code", "command"]
# It is the older job, so the other is paused, once that is asleep in its system call.
PRESSURE = """import os, sys, time
held = b"x" * (20 << 20)
open("older", "w")
while not os.path.exists("asleep"): time.sleep(0.01)
time.sleep(0.3)
held = [b"x" * (1 << 20) for _ in range(90)]
time.sleep(0.5)
del held
time.sleep(0.3)
print(sum(map(len, iter(lambda: os.read(0, 1 << 16), b""))))
"""
SLEEPER = """import ctypes, os, select, signal, time
while not os.path.exists("older"): time.sleep(0.01)
time.sleep(0.2)
data, libc = b"x" * (60 << 20), ctypes.CDLL(None)
open("asleep", "w")
"""
CALLS = {
    "write": ("assert os.write(1, data) == 60 << 20", 60 << 20),
    "writev": ("assert os.writev(1, [b'', data, b'ab']) == 2 + (60 << 20)", 2 + (60 << 20)),
    "epoll": ("assert libc.epoll_wait(libc.epoll_create1(0), bytes(64), 1, 1000) == 0", 0),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_pause_cuts_no_system_call_short(site, name):
    call, length = CALLS[name]
    write_tree(site.root, {"pressure.py": PRESSURE, "sleeper.py": SLEEPER + call})
    script = "set -o pipefail; /usr/bin/python3 sleeper.py | /usr/bin/python3 pressure.py >count"
    assert site.json("run", "--memory", "180M", "--", "bash", "-c", script)["memory"]["pauses"] > 0
    assert int((site.root / "count").read_text()) == length


@pytest.mark.parametrize("parent", ["bash -c 'set -m; {}; exit $?'", "script -qec '{}' /dev/null"])
def test_a_parent_sees_no_stop(site, parent):
    if not shutil.which(parent.split()[0]):
        pytest.skip("script is not installed")
    rule = parent.format(f"{install_compiler(site.root, 'work')} -c heavy.c -o $@").replace("$?", "$$?")
    write_tree(site.root, {"heavy.c": "100 500", "Makefile": f"all: a.o b.o\n%.o:\n\t{rule}\n"})
    assert site.json("run", "--memory", "160M", "--", "timeout", "60", "make", "-rj2")["memory"]["pauses"] > 0
    assert objects_in(site.root) == [2]


def test_the_advice_has_room_for_both_ends_of_a_pipe(site):
    write_tree(site.root, {"hold.py": "import time; held = b'x' * (60 << 20); time.sleep(1)"})
    pipe = "/usr/bin/python3 hold.py | /usr/bin/python3 hold.py"
    least = site.json("run", "--", "sh", "-c", pipe)["memory"]["least"]
    write_tree(site.root, {"write.py": "held = b'x' * (60 << 20)\nfor _ in range(9999): print(held[:999])"})
    write_tree(site.root, {"read.py": "import sys; held = b'x' * (60 << 20)\nfor _ in sys.stdin: pass"})
    site.run(
        "run", "--memory", least, "--", "sh", "-c", "/usr/bin/python3 write.py | /usr/bin/python3 read.py"
    )


def test_a_reader_that_outlives_its_shell_finishes(site):
    site.run(*UNSEEN, "--", "bash", "-c", "sleep 600 & exec > >(sleep 0.3; cat >log); seq 3")
    assert (site.root / "log").read_text() == "1\n2\n3\n"


def test_a_batch_system_s_warning_reaches_the_command(site):
    script = "trap 'exit 5' USR1; touch ready; sleep 600 & wait"
    with site.start(*UNSEEN, "--", "sh", "-c", script) as process:
        wait_until((site.root / "ready").exists)
        process.send_signal(signal.SIGUSR1)
        process.communicate()
    assert process.returncode == 5


@pytest.mark.parametrize(
    "trap, code", [("", -signal.SIGINT), ("trap 'sleep 1.5; exit 9' INT;", 9), ("trap 'exit 0' INT;", 0)]
)
def test_ctrl_c_is_left_to_the_command(site, trap, code):
    master, slave = pty.openpty()
    command = ["setsid", "--ctty", KILN, *UNSEEN, "--", "bash", "-c", f"{trap} touch ready; sleep 600; :"]
    with subprocess.Popen(command, cwd=site.root, env=site.env, stdin=slave) as process:
        wait_until((site.root / "ready").exists)
        time.sleep(0.2)
        os.write(master, b"\x03")
    assert process.returncode == code
