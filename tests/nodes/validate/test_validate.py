import os
import shutil
import socket
import subprocess
import xml.etree.ElementTree as ElementTree

import pytest
from harness import BUILD, DRIVER_DEADLINE, PROBE_TIMEOUT, ROOT, by_name, needs_cuda_header, needs_root

FAKES = {"LD_LIBRARY_PATH": str(BUILD / "fakes")}


def findings(site, *args, code, **options):
    return by_name(site.json("validate", *args, code=code, **options)["findings"])


@needs_cuda_header
def test_a_node_passes_what_it_taught_until_it_wears(site):
    site.run("validate", "--learn", "--output", "good.yaml", env=FAKES)
    site.run("lint", "good.yaml")
    passed = findings(site, "good.yaml", code=0, env=FAKES)
    assert {"total_memory", "cpu.cores", "mount /", "ibverbs.rate", "cuda.ecc_errors"} <= set(passed)
    worn = findings(site, "good.yaml", code=1, env={**FAKES, "FAKE_NVML": "worn"})
    assert {name: one["found"] for name, one in worn.items() if one["status"] == "failed"} == {
        "cuda.ecc_errors": "3 on GPU 1",
        "cuda.pcie_width": "8 on GPU 1",
        "gpus.classes": "1 (0000:3c:00.0: pcie_width 8)",
        "gpus.ecc": "0000:3c:00.0: uncorrected errors (3)",
        "gpus.pcie_link": "0000:3c:00.0: a narrow link (8 of 16 lanes)",
    }
    hung = findings(site, "good.yaml", DRIVER_DEADLINE, code=1, env={**FAKES, "FAKE_CUDA": "hang"})
    assert {one["status"] for name, one in hung.items() if name.startswith("cuda.")} == {"unknown"}
    assert (hung["ibverbs.rate"]["status"], hung["gpus.answer"]["status"]) == ("passed", "failed")


def test_saved_facts_pass_their_own_profile(site):
    (site.root / "facts.json").write_text(site.run("probe", "--json").stdout)
    site.run("validate", "--learn", "--facts", "facts.json", "--output", "good.yaml")
    site.run("validate", "good.yaml", "--facts", "facts.json")
    found = findings(site, site.profile({"commands": ["true"]}), "--facts", "facts.json", code=1)
    assert found["command true"]["status"] == "unknown"


def test_the_shipped_profiles_are_clean(site):
    assert site.json("lint", *ROOT.glob("recipes/profiles/*.yaml")) == {
        "schema": 1,
        "files": 3,
        "failed": 0,
        "problems": [],
    }


def test_each_kind_of_check_can_pass_and_fail(site):
    # kiln calls a daemon missing only if it can see root's processes. A user namespace has none of those.
    if os.stat("/proc/1").st_uid != 0:
        site.wrap = ["unshare", "-r"]
    conf = site.root / "conf"
    conf.write_text("a=1\nb=2\n")
    shutil.copy("/bin/sleep", site.root / "a-long-daemon-name")
    with socket.create_server(("127.0.0.1", 0)) as server, subprocess.Popen(
        [site.root / "a-long-daemon-name", "100"]
    ) as daemon:
        good = {
            "kernel": "3.10",
            "load": "<=9999",
            "swap": "<=9TiB",
            "limits": {"open_files": 16},
            "mounts": [{"path": "/proc/", "type": "proc", "options": ["rw"]}, {"path": "/", "free": "0%"}],
            "network": ["lo"],
            "daemons": ["a-long-daemon-name"],
            "listening": [server.getsockname()[1]],
            "processes": [{"name": "no-such-*", "running": False}],
            "files": [{"path": str(conf), "matches": "^b=2$", "lacks": "c=", "age": "<1h"}],
            "commands": [{"run": "echo hi; exit 3", "exit_code": 3, "contains": "hi"}],
        }
        bad = {
            "kernel": "99",
            "load": "<0",
            "swap": "9TiB",
            "limits": {"open_files": "<16"},
            "mounts": [str(site.root), {"path": "/", "free": "101%"}],
            "network": ["nope0"],
            "daemons": ["nope"],
            "listening": [0],
            "processes": [{"name": "a-long-*", "memory": "<1KiB"}],
            "files": ["/nope", {"path": str(conf), "lacks": "^b"}],
            "commands": ["false", "sleep 100", {"run": "echo hi", "contains": "ho"}],
        }
        try:
            passed = findings(site, site.profile(good), code=0)
            failed = findings(site, site.profile(bad), PROBE_TIMEOUT, code=1)
        finally:
            daemon.kill()
    assert len(passed) == 12 and len(failed) == 15
    assert {one["status"] for one in failed.values()} == {"failed"}
    site.run("validate", site.profile({"daemons": ["nope"]}, warn=["daemon *"]))


def test_junit_and_prometheus(site):
    profile = site.profile({"cpus": 1, "commands": ['echo "a\\b"; false']})
    [suite] = ElementTree.fromstring(site.run("validate", profile, "--format", "junit", code=1).stdout)
    assert (suite.get("tests"), suite.get("failures")) == ("2", "1")
    lines = site.run("validate", profile, "--format", "prometheus", code=1).stdout.splitlines()
    assert 'kiln_validation_ok{profile="node"} 0' in lines
    assert r'kiln_check_status{profile="node",check="command echo \"a\\b\"; false"} 2' in lines


def test_slow_memory_fails(site):
    found = findings(site, site.profile({"cpus": 1}, memory_bandwidth="999TiB/s"), "--deep", code=1)
    assert found["bandwidth of NUMA node 0"]["status"] == "failed"


@pytest.mark.slow
def test_the_deadline_cuts_tests_short(site):
    profile = site.profile({}, tests=[{"name": "slow", "run": "sleep 600"}])
    assert findings(site, profile, "--deep", DRIVER_DEADLINE, code=1)["test slow"]["status"] == "unknown"


# Mounts a FUSE filesystem that takes each request and never answers, which even SIGKILL cannot interrupt.
BLOCKED = """
import ctypes, os, struct, subprocess, sys, threading
fuse = os.open("/dev/fuse", os.O_RDWR)
os.mkdir("blocked")
options = f"fd={fuse},rootmode=40000,user_id=0,group_id=0".encode()
assert ctypes.CDLL(None).mount(b"x", b"blocked", b"fuse", 0, options) == 0
unique = os.read(fuse, 1 << 20)[8:16]
os.write(fuse, struct.pack("Ii8sIIIIHHI", 40, 0, unique, 7, 22, 0, 0, 0, 0, 4096))
threading.Thread(target=lambda: [os.read(fuse, 1 << 20) for _ in range(99)], daemon=True).start()
subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4k", "full", os.environ["TMPDIR"]], check=True)
open(os.environ["TMPDIR"] + "/fill", "w").write("x" * 4096)
for run in range(3):
    code = subprocess.run(sys.argv[1:], stdout=None if run == 2 else subprocess.DEVNULL).returncode
os._exit(code)
"""


@needs_root
@pytest.mark.skipif(not os.path.exists("/dev/fuse"), reason="no FUSE")
def test_a_blocked_mount_and_a_full_tmp_fail_nothing_else_and_probes_do_not_pile_up(site):
    site.wrap = ["unshare", "-m", "/usr/bin/python3", "-c", BLOCKED]
    profile = site.profile({"cpus": 1, "mounts": ["/", f"{site.root}/blocked"], "commands": ["echo hi"]})
    found = findings(site, profile, PROBE_TIMEOUT, code=1, env={"TMPDIR": str(site.recipes)})
    assert [one["status"] for one in found.values()] == ["passed", "passed", "failed", "passed"]
    assert "an earlier probe" in found[f"mount {site.root}/blocked"]["found"]
