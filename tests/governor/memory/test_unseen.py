"""Neither a paused program nor its parent can tell, and signals reach a command as without kiln."""
import os
import pty
import signal
import subprocess

import pytest
from harness import KILN, needs_programs, process_status, processes_below, wait_until, write_tree
from stand_in import Gate, install_compiler, objects_in, run_until_sampled

UNSEEN = ["run", "--summary", "none", "--exit-code", "command"]
# It is the older job, so the other is paused, once that is asleep in its system call.
PRESSURE = """import os, time
held = b"x" * (20 << 20)
open("older", "w")
while not os.path.exists("large"): time.sleep(0.01)
def sleeper(key): return open(f"/proc/{os.readlink('sleeper')}/status").read().split(key)[1].split()[0]
while sleeper("State:") != "S": time.sleep(0.01)
held = [b"x" * (1 << 20) for _ in range(90)]
while int(sleeper("RssAnon:")) > 10 << 10: time.sleep(0.01)
del held
open("parked", "w")
print(sum(map(len, iter(lambda: os.read(0, 1 << 16), b""))))
"""
SLEEPER = """import ctypes, os, time
os.symlink(str(os.getpid()), "sleeper")
while not os.path.exists("older"): time.sleep(0.01)
data, libc = b"x" * (60 << 20), ctypes.CDLL(None)
epoll = libc.epoll_create1(0)
open("large", "w")
"""
CALLS = {
    "write": ("assert os.write(1, data) == 60 << 20", 60 << 20),
    "writev": ("assert os.writev(1, [b'', data, b'ab']) == 2 + (60 << 20)", 2 + (60 << 20)),
    "epoll": ("while not os.path.exists('parked'): assert libc.epoll_wait(epoll, bytes(64), 1, 500) == 0", 0),
}


@pytest.mark.parametrize("name", CALLS)
def test_a_pause_cuts_no_system_call_short(site, name):
    call, length = CALLS[name]
    write_tree(site.root, {"pressure.py": PRESSURE, "sleeper.py": SLEEPER + call})
    script = "mkfifo pipe; python3 pressure.py <pipe >count & python3 sleeper.py >pipe && wait $!"
    assert site.json("run", "--memory", "180M", "--", "bash", "-c", script)["memory"]["pauses"] > 0
    assert int((site.root / "count").read_text()) == length


def test_a_call_that_cannot_be_completed_ends_the_build_even_if_the_script_would_go_on(site):
    call = "import socket; a, b = socket.socketpair(); a.send(b'x'); b.recv(2, socket.MSG_WAITALL)"
    call += "; open('on', 'w')"
    write_tree(site.root, {"pressure.py": PRESSURE, "sleeper.py": SLEEPER + call})
    script = "python3 pressure.py </dev/null & python3 sleeper.py; true"
    [result] = site.json("run", "--memory", "180M", "--", "bash", "-c", script, code=4)["results"]
    assert "cut short a system call" in result["reason"] and not (site.root / "on").exists()


@pytest.mark.parametrize(
    "parent",
    [
        "bash -c 'set -m; {}; exit $?'",
        pytest.param("script -qec '{}' /dev/null", marks=needs_programs("script")),
    ],
)
def test_a_parent_sees_no_stop(site, parent):
    gate = Gate(site.root)
    rule = parent.format(f"{install_compiler(site.root, 'work')} -c heavy.c -o $@").replace("$?", "$$?")
    write_tree(site.root, {"heavy.c": f"100 100 {gate}", "Makefile": f"all: a.o b.o\n%.o:\n\t{rule}\n"})
    with gate.shut_until_a_job_makes_way():
        assert site.json("run", "--memory", "160M", "--", "make", "-rj2")["memory"]["pauses"] > 0
    assert objects_in(site.root) == [2]


def test_the_advice_has_room_for_both_ends_of_a_pipe(site):
    hold = "import os; held = b'x' * (60 << 20)\n"
    ends = {
        "first.py": hold + "print(flush=True); open('measured').read()",
        "last.py": hold + "input(); os.system('./docker; : >measured')",
    }
    write_tree(site.root, ends)
    pipe = "mkfifo measured; /usr/bin/python3 first.py | /usr/bin/python3 last.py"
    least = run_until_sampled(site, "--", "sh", "-c", pipe)["memory"]["least"]
    write_tree(site.root, {"write.py": "held = b'x' * (60 << 20)\nfor _ in range(9999): print(held[:999])"})
    write_tree(site.root, {"read.py": "import sys; held = b'x' * (60 << 20)\nfor _ in sys.stdin: pass"})
    site.run(
        "run", "--memory", least, "--", "sh", "-c", "/usr/bin/python3 write.py | /usr/bin/python3 read.py"
    )


def test_a_reader_that_outlives_its_shell_finishes(site):
    site.run(*UNSEEN, "--", "bash", "-c", "sleep 600 & exec > >(sleep 0.3; cat >log); seq 3")
    assert (site.root / "log").read_text() == "1\n2\n3\n"


def wait_for_sleep_below(kiln):
    """Until the command has started `sleep`, and kiln has begun to pass signals on."""
    wait_until(lambda: "sleep" in (name for name, _, _ in processes_below(kiln.pid)))
    wait_until(lambda: int(process_status(kiln.pid)["SigCgt"], 16) >> (signal.SIGUSR1 - 1) & 1)


def test_a_batch_system_s_warning_reaches_the_command(site):
    script = "trap 'exit 5' USR1; sleep 600 & wait"
    with site.start(*UNSEEN, "--", "sh", "-c", script) as process:
        wait_for_sleep_below(process)
        process.send_signal(signal.SIGUSR1)
        process.communicate()
    assert process.returncode == 5


@pytest.mark.parametrize(
    "trap, code", [("", -signal.SIGINT), ("trap 'sleep 1.5; exit 9' INT;", 9), ("trap 'exit 0' INT;", 0)]
)
def test_ctrl_c_is_left_to_the_command(site, trap, code):
    master, slave = pty.openpty()
    command = ["setsid", "--ctty", KILN, *UNSEEN, "--", "bash", "-c", f"{trap} sleep 600; :"]
    with subprocess.Popen(command, cwd=site.root, env=site.env, stdin=slave) as process:
        wait_for_sleep_below(process)
        os.write(master, b"\x03")
    assert process.returncode == code
