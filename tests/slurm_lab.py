"""A real Slurm with four nodes on loopback, in a network and a mount namespace of its own."""
import contextlib
import os
import shutil
import subprocess

import pytest

from harness import SYSTEM_PATH, wait_until

NODES = ["node1", "node2", "node3", "node4"]

needs_slurm = pytest.mark.skipif(
    os.geteuid() != 0 or not all(shutil.which(name, path=SYSTEM_PATH)
                                 for name in ("munged", "slurmctld", "slurmd", "sbatch", "ip")),
    reason="needs root, iproute2, munge and Slurm")

# The host's cgroups and munge socket are hidden. With only lo, glibc does not resolve 127.0.0.1.
NAMESPACE = """
mount -t tmpfs -o ro none /sys/fs/cgroup
mount -t tmpfs -o mode=755 none /run
mkdir /run/munge
ip link set lo up
ip link add lab0 type veth peer name lab1
ip address add 192.0.2.1/24 dev lab0
ip link set lab0 up
echo ready
exec cat
"""

CONFIG = """\
ClusterName=lab
SlurmUser=root
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=16817
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool/%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/%n.pid
SlurmdLogFile={folder}/%n.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
DefMemPerCPU=200
KillWait=5
JobAcctGatherType=jobacct_gather/linux
JobAcctGatherFrequency=task=1
JobAcctGatherParams=OverMemoryKill
GresTypes=gpu
NodeName=DEFAULT CPUs=2 RealMemory=1000
NodeName=node[1-3] NodeHostname=localhost NodeAddr=127.0.0.1 Port=[17001-17003]
NodeName=node4 NodeHostname=localhost NodeAddr=127.0.0.1 Port=17004 Gres=gpu:1
PartitionName=p Nodes=ALL Default=YES State=UP
"""


class Lab:
    """`enter` goes before a command that is to reach this Slurm, and `env` into its environment."""

    def __init__(self, folder, holder):
        self.folder = folder
        self.env = {"PATH": SYSTEM_PATH, "SLURM_CONF": str(folder / "slurm.conf")}
        # Each program replaces the last, so signals reach the command. nsenter alone would move it to /.
        self.enter = ["/bin/sh", "-c", f'exec /usr/bin/nsenter -t {holder} -n -m /usr/bin/env -C "$PWD" "$@"',
                      "enter"]

    def run(self, *argv, check=True):
        done = subprocess.run([*self.enter, *map(str, argv)], env=self.env, cwd=self.folder, text=True,
                              stdin=subprocess.DEVNULL, capture_output=True, timeout=120)
        assert done.returncode == 0 or not check, done.stdout + done.stderr
        return done

    def attach(self, site):
        """Makes a Site run kiln inside the lab."""
        site.wrap = self.enter
        site.env.update(self.env)
        return site

    def cancel_jobs(self):
        self.run("scancel", "--partition=p")
        wait_until(lambda: not self.run("squeue", "--noheader").stdout)

    @contextlib.contextmanager
    def daemon(self, name, *argv):
        with open(self.folder / f"{name}.out", "w") as log:
            process = subprocess.Popen([*self.enter, *argv], env=self.env, cwd=self.folder,
                                       stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        try:
            yield
        finally:
            process.terminate()
            try:
                process.wait(timeout=120)
            finally:
                process.kill()


@contextlib.contextmanager
def slurm_lab(folder, health_program=None):
    """Nodes node1 to node4, of 2 CPUs and 1000 MiB each, in partition p. Slurm believes that node4 has a
    GPU. The health program runs every 5 s and gets neither PATH nor SLURM_CONF."""
    for name in ["state", *(f"spool/{node}" for node in NODES)]:
        (folder / name).mkdir(parents=True)
    health = f"HealthCheckProgram={health_program}\nHealthCheckInterval=5\n" if health_program else ""
    (folder / "slurm.conf").write_text(CONFIG.format(folder=folder) + health)
    (folder / "gres.conf").write_text("NodeName=node4 Name=gpu File=/dev/zero\n")
    # Without this line slurmd does not start. It makes no cgroups.
    (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")

    with contextlib.ExitStack() as stack:
        holder = stack.enter_context(subprocess.Popen(
            ["unshare", "-n", "-m", "sh", "-ec", NAMESPACE], env={"PATH": SYSTEM_PATH}, text=True,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        assert holder.stdout.readline() == "ready\n", "cannot make the lab's namespaces"
        lab = Lab(folder, holder.pid)
        lab.run("mungekey", "--create", "--keyfile=/run/munge/key")
        stack.enter_context(lab.daemon("munged", "munged", "--foreground", "--key-file=/run/munge/key",
                                       "--pid-file=/run/munge/pid", "--seed-file=/run/munge/seed"))
        wait_until(lambda: lab.run("munge", "--no-input", check=False).returncode == 0)
        stack.enter_context(lab.daemon("slurmctld", "slurmctld", "-D", "-c"))
        wait_until(lambda: lab.run("scontrol", "ping", check=False).returncode == 0)
        for node in NODES:
            stack.enter_context(lab.daemon(node, "slurmd", "-D", "-N", node))

        def registered():
            states = lab.run("sinfo", "--noheader", "--Node", "--format=%T").stdout.split()
            return all(state in ("idle", "drained") for state in states)

        wait_until(registered)
        stack.callback(lab.cancel_jobs)
        yield lab
