"""recipes/toolchain: its plan, a slice from real sources, and the whole of it where it is built."""

import os
import re
import subprocess

import pytest
import yaml
from guest import exit_codes, needs_guest, run_in_guest
from harness import BUILD, LMOD, ROOT, by_name, module_load, needs_namespaces, write_tree

SOURCES = BUILD / "sources"
WHOLE = os.environ.get("KILN_TOOLCHAIN_PREFIX")


def test_kiln_alone_can_build_the_plan_and_knows_every_source_by_its_checksum(site):
    steps = site.json("plan", "hpc-toolchain", "--rules", ROOT / "scripts/quick-toolchain.yaml")["steps"]
    assert {step["recipe"] for step in steps} == set(map(str, (ROOT / "recipes/toolchain").glob("*.yaml")))
    for step in steps[:-1]:
        recipe = site.json("show", step["recipe"])
        assert not step["unsupported"]
        assert recipe.get("tests") or recipe["easyblock"] == "Toolchain"
        for file in (file for one in [recipe, *recipe["parts"]] for file in one["files"]):
            assert file["role"] == "patch" or (file["urls"] and file["checksums"])


@needs_namespaces
@pytest.mark.skipif(
    not (SOURCES / "f/flex/flex-2.6.4.tar.gz").exists(), reason="scripts/test brings the sources"
)
@pytest.mark.slow
def test_a_slice_builds_from_real_sources(site):
    flags = "--filter-deps=Bison", f"--sourcepath={SOURCES}", "--offline", "--sandbox", "-j8", "--memory=3GiB"
    runs = [
        site.json("build", *names, *flags)
        for names in (["M4/1.4.19", "zlib/1.2.13"], ["flex/2.6.4", "zlib/1.2.13"])
    ]
    results = by_name(site.json("report", *(run["report_dir"] for run in runs))["results"], "module")
    assert set(results) == {"M4/1.4.19", "flex/2.6.4", "zlib/1.2.13"}
    assert {test["status"] for result in results.values() for test in result["tests"]} == {"passed"}
    assert module_load(site, "flex/2.6.4", "command -v m4") == f"{site.tree('M4/1.4.19')}/bin/m4\n"
    site.run("verify")


def test_a_library_from_the_system_is_noticed(tmp_path):
    write_tree(tmp_path, {"main.c": "int zlibVersion(); int main() { return !zlibVersion(); }", "z.c": ""})
    subprocess.run(
        "cc main.c -lz -o main && cc -shared z.c -o libz.so.1", shell=True, cwd=tmp_path, check=True
    )
    check = ROOT / "recipes/toolchain/src/toolchain-own-libraries"
    environment = {"PATH": "/usr/bin", "EBROOTDEMO": str(tmp_path)}
    found = subprocess.run(check, env=environment, capture_output=True, text=True)
    assert found.returncode == 1 and re.search(r"/main uses /.*libz.so.1", found.stdout)
    assert subprocess.run(check, env=environment | {"LD_LIBRARY_PATH": str(tmp_path)}).returncode == 0


@needs_guest
@pytest.mark.skipif(not WHOLE, reason="KILN_TOOLCHAIN_PREFIX names no prefix with hpc-toolchain")
def test_mpi_sums_over_soft_roce_and_never_over_tcp(tmp_path):
    recipe = yaml.safe_load(next((ROOT / "recipes/toolchain").glob("hpc-toolchain-*")).read_text())
    command = by_name(recipe["tests"])["allreduce-over-verbs"]["run"]
    log = run_in_guest(
        tmp_path,
        f"""
        set +x; eval "$(MODULEPATH={WHOLE}/modules/all {LMOD} bash load hpc-toolchain)"
        hostname guest
        export UCX_UD_ETH_DGID_CHECK=n  # with it, UCX timed out on Soft-RoCE
        modprobe -d $KERNEL -a dummy crc32_generic rdma_rxe
        ip link set lo up; ip link add d0 type dummy; ip address add 192.0.2.1/24 dev d0; ip link set d0 up
        {command}; echo exit without-adapter $?
        rdma link add rxe0 type rxe netdev d0
        {command}; echo exit with-adapter $?
        echo exit packets $(cat /sys/class/infiniband/rxe0/ports/1/hw_counters/sent_pkts)
        """,
    )
    codes = exit_codes(log)
    assert codes["without-adapter"] != 0 and codes["with-adapter"] == 0, log
    assert "the sums over 2 ranks are exact" in log
    assert codes["packets"] > 2 * 2**21 / 4096  # the longest vector, each way
