"""NVIDIA's GPUs, through the fake driver and the fake NVML."""

import os
import subprocess

import pytest
from harness import BUILD, DRIVER_DEADLINE, PROBE_TIMEOUT, by_name, needs_cuda_header

pytestmark = needs_cuda_header
FIRST, SECOND = "0000:3b:00.0", "0000:3c:00.0"
HEALTHY = {"gpus": {"devices": "==2", "health": "clean"}}


def fakes(nvml="", cuda=""):
    fakes = {"FAKE_VERBS": "empty", "FAKE_NVML": nvml, "FAKE_CUDA": cuda}
    return {"LD_LIBRARY_PATH": str(BUILD / "fakes"), **fakes}


def troubles(site, profile, *args, code, **faults):
    found = site.json("validate", profile, *args, code=code, env=fakes(**faults))["findings"]
    return {one["name"]: (one["status"], one["device"]) for one in found if one["status"] != "passed"}


@pytest.mark.parametrize(
    "fault, check",
    [
        ("remap-failed", "gpus.remapping"),
        ("remap-pending", "gpus.remapping"),
        ("sram", "gpus.remapping"),
        ("wants-reset", "gpus.answer"),
        ("link-down", "gpus.fabric"),
        ("fabric-starting", "gpus.fabric"),
        ("fabric-unhealthy", "gpus.fabric"),
        ("older fabric-degraded", "gpus.fabric"),
        ("older bad-route", "gpus.fabric"),
        ("older brake", "gpus.clocks"),
        ("hot", "gpus.clocks"),
    ],
)
def test_a_fault_fails_its_gpu_and_is_not_learned(site, fault, check):
    assert troubles(site, site.profile(HEALTHY), code=1, nvml=fault) == {check: ("failed", SECOND)}
    assert SECOND in site.run("validate", "--learn", "--output", "new.yaml", code=3, env=fakes(fault)).stderr
    assert not (site.root / "new.yaml").exists()
    site.run("validate", "--learn", "--force", "--output", "new.yaml", env=fakes(fault))
    assert check in troubles(site, "new.yaml", code=1, nvml=fault)


@pytest.mark.parametrize("state", ["idle", "link-asleep", "older", "mig"])
def test_these_are_no_faults(site, state):
    site.run("validate", "--learn", "--output", "good.yaml", env=fakes())
    assert set(troubles(site, "good.yaml", code=0, nvml=state)) <= {"kernel_log", "load_per_cpu"}


def test_mig_instances_are_parts_of_one_gpu(site):
    gpus = site.json("probe", env=fakes("mig"))["gpus"]
    assert [(gpu["vendor"], gpu["architecture"], gpu["address"], gpu["partitions"]) for gpu in gpus] == [
        ("nvidia", "sm_80", FIRST, 1),
        ("nvidia", "sm_80", SECOND, 3),
    ]
    assert troubles(site, site.profile(HEALTHY), code=0, nvml="mig") == {}


def test_link_errors_count_only_when_they_grow(site):
    profile = site.profile(HEALTHY)
    assert troubles(site, profile, code=0) == {}
    assert troubles(site, profile, code=1, nvml="link-errors") == {"gpus.error_growth": ("failed", SECOND)}
    assert troubles(site, profile, code=0, nvml="link-errors") == {}


@pytest.mark.parametrize("fault", ["lost", "hang"])
def test_a_gpu_that_is_lost_or_hangs_fails_with_its_address(site, fault):
    profile = site.profile({"cuda": {"devices": 2}})
    found = troubles(site, profile, DRIVER_DEADLINE, code=1, nvml=fault)
    assert found["gpus.answer"] == ("failed", SECOND)


def test_gpus_that_only_nvml_sees_fail(site):
    assert troubles(site, site.profile(HEALTHY), code=1, cuda="100")["gpus.answer"][0] == "failed"


def test_a_bandwidth_that_nothing_could_measure_is_no_pass(site):
    profile = site.profile({"cpus": 1}, rdma_bandwidth="1GiB/s")
    assert troubles(site, profile, *DEEP, code=1, cuda="deep") == {"rdma_bandwidth": ("unknown", "")}


@pytest.mark.slow
def test_a_slow_start_fails_nothing(site):
    profile = site.profile(HEALTHY)
    assert troubles(site, profile, PROBE_TIMEOUT, code=0, cuda="slow") == {}
    # This one is still getting on when the time is up.
    cut_short = troubles(site, profile, DRIVER_DEADLINE, code=1, nvml="slow-start")
    assert {status for status, _ in cut_short.values()} == {"unknown"}


def test_prometheus_gets_values(site):
    profile = site.profile({"cpus": 1})
    lines = site.run("validate", profile, "--format", "prometheus", env=fakes("hot")).stdout.splitlines()
    assert f'kiln_gpu_temperature_celsius{{device="{SECOND}"}} 91' in lines
    assert f'kiln_errors{{device="{FIRST}",counter="nvlink_recoveries"}} 84' in lines
    series = [line.rsplit(" ", 1)[0] for line in lines if not line.startswith("#")]
    assert len(series) == len(set(series))


DEEP = "--deep", "--load-time", "0.1s"


@pytest.mark.parametrize(
    "faults, failures",
    [
        ({"cuda": "bad-memory"}, {"kernel on GPU 1": SECOND}),
        ({"cuda": "bad-sums"}, {"load on GPU 1": SECOND}),
        ({"cuda": "bad-host-link"}, {"copies between GPU 1 and the host": SECOND}),
        (
            {"cuda": "bad-peer-link"},
            {
                "copies to GPU 0 from others": f"{SECOND}, {FIRST}",
                "copies to GPU 1 from others": f"{FIRST}, {SECOND}",
            },
        ),
        ({"cuda": "deep", "nvml": "brake"}, {"load on GPU 1": SECOND}),
        ({"cuda": "deep", "nvml": "idle"}, {"PCIe link of GPU 1": SECOND}),
    ],
)
def test_faults_that_show_only_under_load(site, faults, failures):
    profile = site.profile({"cuda": {"devices": 2}}, gpu_host_bandwidth="1MiB/s")
    found = troubles(site, profile, *DEEP, code=1, **faults)
    assert found == {name: ("failed", device) for name, device in failures.items()}


def test_a_profile_that_allows_narrow_slots_allows_them_under_load(site):
    profile = site.profile({"cuda": {"devices": 2}}, warn=["gpus.pcie_link"])
    found = troubles(site, profile, *DEEP, code=0, cuda="deep", nvml="idle")
    assert found == {"PCIe link of GPU 1": ("warning", SECOND)}


def test_copies_are_timed_once_for_a_card_with_many_instances(site):
    profile = site.profile({"cuda": {"devices": 4}})
    result = site.json("validate", profile, *DEEP, "--with-facts", env=fakes("mig", "deep-mig"))
    measured = [gauge["name"] for gauge in result["facts"]["measured"]]
    assert measured.count("gpu_host_bandwidth") == measured.count("gpu_peer_bandwidth") == 2
    assert measured.count("gpu_flops") == 4


def test_a_healthy_node_under_load(site):
    profile = site.profile({"cuda": {"devices": 2}}, tests=[{"name": "kiln", "run": "kiln --version"}])
    result = site.json("validate", profile, *DEEP, "--with-facts", env=fakes(cuda="deep"))
    found = by_name(result["findings"])
    assert {one["status"] for one in found.values()} == {"passed"} and "test kiln" in found
    assert found["load on GPU 0"]["found"].endswith("at 1410 MHz, at most 40 °C")
    measured = [gauge["name"] for gauge in result["facts"]["measured"]]
    for kind in "host_bandwidth", "peer_bandwidth", "flops":
        assert measured.count(f"gpu_{kind}") == 2
    assert "gpu_peer_bandwidth: " in site.run("validate", "--learn", *DEEP, env=fakes(cuda="deep")).stdout


@pytest.mark.skipif(not os.path.exists("/usr/local/cuda/bin/ptxas"), reason="no CUDA toolkit")
def test_the_kernels_assemble(site):
    environment = fakes(cuda="deep") | {"FAKE_CUDA_KERNELS": str(site.root)}
    site.run("validate", site.profile({"cpus": 1}), *DEEP, env=environment)
    for name in "fill", "multiply":
        subprocess.run(["/usr/local/cuda/bin/ptxas", "-arch=sm_80", f"{name}.ptx"], cwd=site.root, check=True)
        assert name.encode() in (site.root / "elf.o").read_bytes()
