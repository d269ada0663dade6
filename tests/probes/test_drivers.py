from pathlib import Path

import pytest
from harness import BUILD, PROBE_TIMEOUT, needs_cuda_header

STUB = Path("/usr/local/cuda/lib64/stubs/libcuda.so")


def probe(site, **faults):
    limit = [PROBE_TIMEOUT] if "hang" in faults.values() else []
    return site.json("probe", *limit, env={"LD_LIBRARY_PATH": str(BUILD / "fakes"), **faults})


def test_verbs_ports(site):
    verbs = probe(site)["ibverbs"]
    assert verbs["state"] == "present" and verbs["devices"][0]["firmware"] == "20.31.1014"
    assert [
        (port["state"], port["rate_gbps"], port["link_layer"]) for port in verbs["devices"][0]["ports"]
    ] == [("active", 200, "InfiniBand"), ("down", 50, "Ethernet")]


@pytest.mark.parametrize(
    "fault, state, reason",
    [
        ("empty", "absent", "no device"),
        ("no-kernel", "absent", "kernel"),
        ("no-open", "failed", "will not open"),
        ("hang", "failed", "hung"),
        ("crash", "failed", "crashed"),
    ],
)
def test_verbs_faults_are_told_from_absence(site, fault, state, reason):
    facts = probe(site, FAKE_VERBS=fault)
    assert facts["ibverbs"]["state"] == state and reason in facts["ibverbs"]["reason"]
    assert facts["cpu"]["threads"] >= 1


@needs_cuda_header
def test_gpus(site):
    cuda = probe(site)["cuda"]
    assert (cuda["state"], cuda["driver"], len(cuda["devices"])) == ("present", "12.4", 2)
    gpu = cuda["devices"][1]
    assert (gpu["name"], gpu["memory"], gpu["compute_capability"], gpu["pci_bus_id"]) == (
        "NVIDIA A100-SXM4-80GB",
        80 << 30,
        "8.0",
        "0000:3c:00.0",
    )


@needs_cuda_header
@pytest.mark.parametrize(
    "fault, state, reason",
    [
        ("100", "absent", "no GPU"),
        ("34", "failed", "stub"),
        ("803", "failed", "different driver"),
        ("lost-gpu", "failed", "GPU 1"),
        ("hang", "failed", "hung"),
        ("crash", "failed", "crashed"),
    ],
)
def test_cuda_faults_are_told_from_absence(site, fault, state, reason):
    facts = probe(site, FAKE_CUDA=fault)
    assert facts["cuda"]["state"] == state and reason in facts["cuda"]["reason"]
    assert facts["ibverbs"]["state"] == "present"


@pytest.mark.skipif(not STUB.exists(), reason="no CUDA toolkit")
def test_the_toolkits_own_stub(site):
    (site.root / "libcuda.so.1").symlink_to(STUB)
    cuda = site.json("probe", env={"LD_LIBRARY_PATH": str(site.root)})["cuda"]
    assert cuda["state"] == "failed" and "stub" in cuda["reason"] and cuda["driver"] is None
