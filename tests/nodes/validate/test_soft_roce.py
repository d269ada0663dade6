import json
import os

import pytest
from guest import LAB, exit_codes, needs_guest, run_in_guest
from harness import by_name, write_tree

SCRIPT = """
modprobe -d $KERNEL -a dummy crc32_generic rdma_rxe
ip link set lo up; ip link add d0 type dummy; ip address add 192.0.2.1/24 dev d0; ip link set d0 up
rdma link add rxe0 type rxe netdev d0
chmod 666 /dev/infiniband/*
# A copy that an ordinary user can reach, wherever the checkout is.
cp -rL $(dirname $KILN)/{kiln,libexec,share} profile.yaml /dev/shm
validate() (cd /dev/shm; HOME=/ "$@" ./kiln validate profile.yaml --deep --force --json --probe-timeout 60s)
$KILN probe --json --probe-timeout 60s >facts.json
validate env >good.json; echo exit good $?
(ulimit -l 64; validate setpriv --reuid 65534 --regid 65534 --clear-groups) >memlock.json
echo exit memlock $?
$KILN test gloo-allreduce --prefix prefix --json --probe-timeout 60s >gloo.json; echo exit gloo $?
ip link set d0 down
validate env >down.json; echo exit down $?
"""


@needs_guest
@pytest.mark.skipif(not os.path.exists("/usr/include/gloo/allreduce.h"), reason="no libgloo-dev")
def test_real_verbs_and_two_numa_nodes(site):
    site.run("build", "gloo-allreduce")
    site.profile({"numa_nodes": "==2", "numa_memory": "600MiB", "ibverbs": {"active_ports": 1}})
    log = run_in_guest(site.root, SCRIPT)
    assert exit_codes(log) == {"good": 0, "memlock": 1, "gloo": 0, "down": 1}, log

    def load(name):
        return json.loads((site.root / f"{name}.json").read_text())

    def failures(name):
        return {one["name"]: one["found"] for one in load(name)["findings"] if one["status"] != "passed"}

    [port] = load("facts")["ibverbs"]["devices"][0]["ports"]
    assert (port["state"], port["link_layer"]) == ("active", "Ethernet")
    assert {"loopback rxe0:1", "bandwidth of NUMA node 1"} <= set(by_name(load("good")["findings"]))
    assert failures("memlock") == {
        "memlock for loopback rxe0:1": "cannot register 2 MiB with a memlock limit of 64 KiB"
    }
    assert failures("down") == {"ibverbs.active_ports": "0 (rxe0:1 is down, disabled)"}
    assert by_name(load("gloo")["results"][0]["tests"])["sums-over-verbs"]["status"] == "passed"


MORE = """
# On a busy host, a ping that waits for the other virtual CPU takes 20 times as long, and kiln adds a round.
echo 0 >/sys/devices/system/cpu/cpu1/online
modprobe -d $KERNEL -a dummy crc32_generic crc32c_generic rdma_rxe siw rdma_ucm
ip link set lo up; ip link add d0 type dummy; ip address add 192.0.2.1/24 dev d0; ip link set d0 up
rdma link add siw0 type siw netdev d0
slowly="--json --probe-timeout 60s"
$KILN validate profile.yaml --deep --force $slowly >iwarp.json; echo exit iwarp $?
reach="--nodes n1,n2,n3 --via ssh --ssh-command ./ssh"
pairs() { $KILN fleet pairs $reach --min-bandwidth 1KiB --json; }
pairs >iwarp-pairs.json; echo exit iwarp-pairs $?
rdma link delete siw0; rdma link add rxe0 type rxe netdev d0
pairs >roce-pairs.json; echo exit roce-pairs $?
echo 'NVRM: Xid (PCI:0000:9b:00): 79, written by a program' >/dev/kmsg
$KILN validate profile.yaml $slowly >roce.json; echo exit roce $?
"""


@needs_guest
@pytest.mark.skipif(not any(LAB.glob("kernel/lib/modules/*/siw.ko")), reason="no Soft-iWARP")
def test_soft_iwarp_pairs_over_rdma_and_the_real_kernel_log(site):
    site.profile({"kernel_log": "clean", "ibverbs": {"active_ports": 1, "health": "clean"}})
    write_tree(site.root, {"ssh": '#!/bin/sh\nexec sh -c "$2 --probe-timeout 60s"\n'})
    log = run_in_guest(site.root, MORE)
    assert exit_codes(log) == dict.fromkeys(["iwarp", "iwarp-pairs", "roce-pairs", "roce"], 0), log
    loopback = by_name(json.loads((site.root / "iwarp.json").read_text())["findings"])["loopback siw0:1"]
    assert loopback["status"] == "passed" and loopback["found"].endswith("iB/s")
    for name, device in ("iwarp", "siw0:1"), ("roce", "rxe0:1"):
        pairs = json.loads((site.root / f"{name}-pairs.json").read_text())["pairs"]
        assert [(pair["from_device"], pair["bandwidth"] > 0) for pair in pairs] == [(device, True)] * 6
