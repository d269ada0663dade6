import pytest
from harness import BUILD, DRIVER_DEADLINE, KILN, by_name, needs_cuda_header, wait_until, write_tree
from slurm_lab import needs_slurm, slurm_lab

pytestmark = needs_slurm
# In place of ssh: runs the command here, but node4 never answers.
SSH = '#!/bin/sh\n[ "$1" = node4 ] && exec sleep 100\nexec sh -c "$2"\n'


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    write_tree(
        folder,
        {
            "node.yaml": "requires:\n  commands: "
            f"[{{name: fan, run: 'test ! -e {folder}/broken-$SLURMD_NODENAME'}}]\n",
            "health": f"#!/bin/sh\n[ -e {folder}/enabled ] || exit 0\nexport SLURM_CONF={folder}/slurm.conf\n"
            f"exec {KILN} validate {folder}/node.yaml --drain --resume-after 2\n",
        },
    )
    with slurm_lab(folder, health_program=folder / "health") as started:
        yield started


def reason(lab, node):
    return lab.run("sinfo", "-h", "-n", node, "-o", "%E").stdout.strip()


def drain(lab, node, why):
    lab.run("scontrol", "update", f"NodeName={node}", "State=DRAIN", f"Reason={why}")


def test_fleet_run(site, lab):
    lab.attach(site)
    assert [node["status"] for node in site.json("fleet run", "--partition", "p")["nodes"]] == ["probed"] * 4
    write_tree(site.root, {"ssh": SSH})
    drain(lab, "node[3-4]", "maintenance")
    profile = site.profile({"commands": [{"name": "fan", "run": "test $SLURMD_NODENAME != node2"}]})
    result = site.json(
        "fleet run",
        profile,
        "--nodes",
        "node[1-4]",
        "--ssh-command",
        "./ssh",
        "--deadline",
        "15s",
        "--facts-dir",
        "facts",
        code=1,
    )
    lab.run("scontrol", "update", "NodeName=node[3-4]", "State=UNDRAIN")
    assert [(node["via"], node["status"]) for node in result["nodes"]] == [
        ("srun", "passed"),
        ("srun", "failed"),
        ("ssh", "passed"),
        ("ssh", "unreachable"),
    ]
    assert [group["hostlist"] for group in site.json("fleet compare", "facts")["groups"]] == ["node[1-3]"]


def test_fleet_run_takes_the_whole_node(site, lab):
    lab.attach(site)
    whole = 'test $SLURM_GPUS_ON_NODE = 1 -a $SLURM_CPUS_PER_TASK = 2'
    [node] = site.json("fleet run", site.profile({"commands": [whole]}), "--nodes", "node4")["nodes"]
    assert (node["via"], node["status"]) == ("srun", "passed")


def test_fleet_pairs_through_srun(site, lab):
    lab.attach(site)
    result = site.json("fleet pairs", "--partition", "p", "--load-time", "0.05s", "--min-bandwidth", "1MiB")
    assert len({(pair["from"], pair["to"]) for pair in result["pairs"]}) == 12
    wait_until(lambda: not lab.run("squeue", "-h").stdout)


@needs_cuda_header
def test_a_gpu_that_hangs_drains_the_node_with_its_address(site, lab):
    lab.attach(site).env |= {"SLURMD_NODENAME": "node1", "LD_LIBRARY_PATH": str(BUILD / "fakes")}
    arguments = site.profile({"cuda": {"devices": 2}}), "--drain", "--resume-after=1"
    site.run("validate", *arguments, DRIVER_DEADLINE, code=1, env={"FAKE_NVML": "hang"})
    assert reason(lab, "node1").startswith("kiln: gpus.answer: 0000:3c:00.0: the GPU driver hung")
    site.run("validate", *arguments)
    assert reason(lab, "node1") == "none"


def test_unknown_drains_nothing_and_resuming_is_opt_in(site, lab):
    lab.attach(site).env["SLURMD_NODENAME"] = "node1"
    site.run("validate", site.profile({"mounts": [{"path": "/proc", "free_inodes": 1}]}), "--drain", code=1)
    assert reason(lab, "node1") == "none"
    site.run("validate", site.profile({"daemons": ["nope"]}), "--drain", code=1)
    good = site.profile({"cpus": 1})
    site.run("validate", good, "--drain")
    assert reason(lab, "node1") == "kiln: daemon nope: expected running, found not running"
    site.run("validate", good, "--drain", "--resume-after", 2)
    site.run("validate", site.profile({"daemons": ["nope"]}), "--drain", "--resume-after", 2, code=1)
    site.run("validate", site.profile({"cpus": 1}), "--drain", "--resume-after", 2)
    assert reason(lab, "node1").endswith("(passed 1 of 2)")
    site.run("validate", good, "--drain", "--resume-after", 2)
    assert reason(lab, "node1") == "none"


def test_deep_waits_for_an_idle_node(site, lab):
    lab.attach(site).env["SLURMD_NODENAME"] = "node1"
    lab.run("sbatch", "-w", "node1", "--wrap", "sleep 100")
    wait_until(lambda: lab.run("squeue", "-h", "-t", "R").stdout)
    profile = site.profile({"cpus": 1})
    assert "1 job" in by_name(site.json("validate", profile, "--deep")["findings"])["deep checks"]["found"]
    assert "deep checks" not in by_name(site.json("validate", profile, "--deep", "--force")["findings"])
    lab.cancel_jobs()


def test_as_the_health_check_program(lab):
    drain(lab, "node[3-4]", "new cables")
    write_tree(lab.folder, {"broken-node2": "", "broken-node3": "", "enabled": ""})
    wait_until(lambda: reason(lab, "node2").startswith("kiln: command fan"))
    (lab.folder / "broken-node2").unlink()
    wait_until(lambda: reason(lab, "node2") == "none")
    assert [reason(lab, node) for node in ("node1", "node3", "node4")] == ["none", "new cables", "new cables"]
