"""Code that nvcc made for one capability (9.0a) or one family (10.0f) fits no other GPU."""

import os
import subprocess
from pathlib import Path

import pytest
from harness import by_name

NVCC = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda")) / "bin/nvcc"


@pytest.mark.skipif(not NVCC.exists(), reason="no nvcc")
@pytest.mark.parametrize(
    "target, statuses",
    [
        ("90", {"9.0": "passed", "10.0": "warning"}),
        ("90a", {"9.0": "passed", "9.0a": "passed", "10.0": "failed"}),
        ("100a", {"10.0": "passed", "10.3": "failed"}),
        ("100f", {"10.0": "passed", "10.3": "passed", "12.0": "failed"}),
    ],
)
def test_how_far_code_reaches(site, target, statuses):
    if f"compute_{target.rstrip('af')}" not in subprocess.getoutput(f"{NVCC} --list-gpu-arch").split():
        pytest.skip("this nvcc is too old")
    (site.root / "k.cu").write_text("__global__ void k(float *x) { *x = 1; }\n")
    code = f"-gencode=arch=compute_{target},code=[sm_{target},compute_{target}]"
    subprocess.check_call([NVCC, "-shared", "-Xcompiler=-fPIC", code, "k.cu", "-o", "k.so"], cwd=site.root)
    site.recipe("k", postinstallcmds=[f"cp {site.root}/k.so %(installdir)s"])
    site.run("build", "k")
    for capability, status in statuses.items():
        result = site.json("verify", "--cuda-compute-capabilities", capability, code=int(status == "failed"))
        assert by_name(result["findings"])["gpu code"]["status"] == status, capability
