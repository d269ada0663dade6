"""`fleet pairs` between network namespaces."""

import contextlib
import subprocess

from harness import needs_root, write_tree

pytestmark = needs_root
# Every link is limited, or the result would be that of the CPUs.
FABRIC = """
mount -t tmpfs none /run
ip link add switch type bridge
ip link set switch up
for i in $(seq 16); do
  ip netns add n$i
  ip link add port$i type veth peer name eth0 netns n$i
  ip link set port$i master switch up
  ip -n n$i address add 192.0.2.$i/24 dev eth0
  ip -n n$i link set eth0 up
  tc -n n$i qdisc add dev eth0 root tbf rate 100mbit burst 64kb latency 20ms
done
tc -n n5 qdisc replace dev eth0 root tbf rate 45mbit burst 64kb latency 20ms
tc qdisc add dev port12 root tbf rate 20mbit burst 64kb latency 20ms
echo ready
exec cat
"""
SSH = '#!/bin/sh\nprintf "Welcome"\nexec ip netns exec "$1" sh -c "$2"\n'


@contextlib.contextmanager
def fabric(site):
    command = ["unshare", "-nm", "sh", "-ec", FABRIC]
    with subprocess.Popen(command, env=site.env, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline() == b"ready\n"
        # What is measured is the links, and not how long the agents wait for a CPU.
        site.wrap = ["nice", "-n-19", "nsenter", f"--target={holder.pid}", "--net", "--mount"]
        yield "--via", "ssh", "--ssh-command", write_tree(site.root, {"ssh": SSH}) / "ssh"


def test_two_slow_links_of_sixteen_are_named(site):
    with fabric(site) as reach:
        result = site.json("fleet pairs", "--nodes", "n[1-17]", *reach, code=1)
        suspects = [(end["host"], end["device"]) for end in result["suspects"]]
        assert suspects == [("n5", "eth0"), ("n12", "eth0")]
        assert [end["host"] for end in result["untested"]] == ["n17"] and result["rounds"] <= 6
        assert max(pair["bandwidth"] for pair in result["pairs"] if pair["to"] == "n12") < 20e6 / 8 * 1.2
        assert all(pair["latency"] > 0 for pair in result["pairs"])

        floor = "--load-time", "0.1s", "--min-bandwidth", "1GiB"
        text = site.run("fleet", "pairs", "--nodes", "n[1-2]", *reach, *floor, code=1).stdout
        assert text.count("too few good ends to tell") == 2
