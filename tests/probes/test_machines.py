import json
import os
import subprocess

import pytest
from harness import SHARED, by_name, needs_shared, write_tree

MACHINES = SHARED / "machines"
GIB = 1 << 30


@needs_shared
def test_topologies_agree_with_hwloc_calc(site):
    files = sorted(MACHINES.glob("topologies/*.xml"))
    assert files
    for file in files:
        facts = site.json("probe", "--topology", file)
        found = {
            "package": facts["cpu"]["packages"],
            "core": facts["cpu"]["cores"],
            "pu": facts["cpu"]["threads"],
            "numa": len(facts["numa_nodes"]),
        }
        for kind, count in found.items():
            answer = subprocess.run(
                ["hwloc-calc", "-i", file, "-N", kind, "all"], capture_output=True, text=True
            )
            assert count == (int(answer.stdout) if answer.stdout.strip() else None), (file, kind)


@needs_shared
def test_gpus_and_adapters_are_placed(site):
    facts = site.json("probe", "--topology", MACHINES / "topologies/power8gpudistances.xml")
    assert [gpu["numa_nodes"] for gpu in facts["cuda"]["devices"]] == [[0], [0], [1], [1]]
    facts = site.json("probe", "--topology", MACHINES / "topologies/32em64t-2n8c2t-pci-normalio.xml")
    assert by_name(facts["locality"])["mlx5_0"]["numa_nodes"] == [1]


@needs_shared
def test_microarchitectures(site):
    files = sorted(MACHINES.glob("cpuinfo/linux-*"))
    assert files
    for file in files:
        root = write_tree(site.root / file.name, {"proc/cpuinfo": file.read_text()})
        assert site.json("probe", "--sysroot", root)["cpu"]["microarchitecture"] == file.name.split("-")[-1]


@needs_shared
def test_every_archspec_x86_name_is_found_from_its_own_flags(site):
    table = json.loads((MACHINES / "microarchitectures.json").read_text())["microarchitectures"]

    def lineage(name):
        return {name}.union(*(lineage(parent) for parent in table[name]["from"]))

    for name, entry in table.items():
        if "x86_64" in lineage(name) and entry["vendor"] != "generic":
            flags = " ".join(flag for each in lineage(name) for flag in table[each]["features"])
            root = write_tree(
                site.root / name, {"proc/cpuinfo": f"vendor_id : {entry['vendor']}\nflags : {flags}\n"}
            )
            assert site.json("probe", "--sysroot", root)["cpu"]["microarchitecture"] == name


V2 = {
    "proc/self/cgroup": "0::/job/step\n",
    "sys/fs/cgroup/job/memory.max": str(4 * GIB),
    "sys/fs/cgroup/job/step/memory.max": "max",
}
V1 = {
    "proc/self/cgroup": "4:memory:/job\n0::/\n",
    "sys/fs/cgroup/memory/job/memory.limit_in_bytes": str(2 * GIB),
    "sys/fs/cgroup/memory/memory.limit_in_bytes": "9223372036854771712",
}


@pytest.mark.parametrize(
    "files, env, limit, source",
    [
        ({}, {"SLURM_MEM_PER_NODE": "0"}, 16, "physical"),
        (V2, {}, 4, "cgroup-v2"),
        (V1, {}, 2, "cgroup-v1"),
        (V2, {"SLURM_MEM_PER_NODE": "3072"}, 3, "slurm"),
        (V1, {"SLURM_MEM_PER_NODE": "3072"}, 2, "cgroup-v1"),
        ({}, {"SLURM_MEM_PER_CPU": "1024", "SLURM_JOB_CPUS_PER_NODE": "6(x2),3"}, 6, "slurm"),
    ],
)
def test_the_tightest_memory_limit_and_its_source(site, files, env, limit, source):
    root = write_tree(site.root / "node", {"proc/meminfo": "MemTotal: 16777216 kB\n", **files})
    memory = site.json("probe", "--sysroot", root, env=env)["memory"]
    assert (memory["total"], memory["limit"], memory["limit_source"]) == (16 * GIB, limit * GIB, source)


def test_little_endian_power(site):
    root = write_tree(
        site.root / "node", {"proc/cpuinfo": "cpu : POWER9\n", "proc/sys/kernel/arch": "ppc64le"}
    )
    assert site.json("probe", "--sysroot", root)["cpu"]["microarchitecture"] == "power9le"


def test_an_empty_root_is_unknown_not_this_machine(site):
    facts = site.json("probe", "--sysroot", site.recipes)
    assert (
        facts["cpu"]["cores"] is None
        and facts["memory"]["total"] is None
        and facts["cuda"]["toolkit"] is None
    )


def test_affinity_limits_what_may_be_used_not_the_machine(site):
    cpu = site.json("probe", preexec_fn=lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]))[
        "cpu"
    ]
    assert (cpu["usable"], cpu["threads"]) == (1, os.cpu_count())


def test_a_bad_topology_file_is_an_error(site):
    assert "missing.xml" in site.run("probe", "--topology", "missing.xml", code=2).stderr
    assert "not an hwloc topology" in site.run("probe", "--topology", site.recipe("a"), code=2).stderr
