import subprocess
from pathlib import Path

import pytest
from harness import by_name

pytestmark = pytest.mark.skipif(not Path("/usr/include/torch/library.h").exists(), reason="no libtorch-dev")


def statuses(record):
    return {
        f"{result['module']} {test['name']}": test for result in record["results"] for test in result["tests"]
    }


def test_the_stack_builds_trains_and_loads(stack):
    record = stack.json("test", "pytorch-stack/1.0", "--tier", "model")
    tests = statuses(record)
    for name in "transformer-trains", "ranks-match", "bf16-trains", "collectives-catches-wrong-number":
        assert tests[f"stack-tests/1.0 {name}"]["status"] == "passed"
    version = record["versions"]["PyTorch/system"]
    assert version[0].isdigit()
    assert f"With PyTorch/system {version}" in Path(record["report_dir"], "report.md").read_text()
    script = """eval "$(/usr/share/lmod/lmod/libexec/lmod bash load pytorch-stack/1.0)"
        pip --version >/dev/null && torchrun --no_python true &&
        python -c 'import torch, stack_ops as s; print(round(s.swiglu(*torch.ones(2, 1)).item(), 4))'"""
    env = {**stack.env, "MODULEPATH": str(stack.prefix / "modules/all")}
    assert subprocess.check_output(["bash", "-c", script], env=env) == b"0.7311\n"


@pytest.mark.skipif(not Path("/usr/local/cuda/bin/nvcc").exists(), reason="no CUDA toolkit")
def test_the_cuda_variant_builds_without_a_gpu(stack):
    record = stack.json(
        "build",
        "pytorch-stack/1.0-CUDA",
        "--cuda-compute-capabilities",
        "8.0,9.0",
        env={"CUDA_VISIBLE_DEVICES": ""},
    )
    tests = by_name(by_name(record["results"], "module")["stack-ops/1.0-CUDA"]["tests"])
    assert tests["kernels-have-requested-capabilities"]["status"] == "passed"
    assert tests["kernels-match-reference-on-gpu"]["status"] == "skipped"
    assert "cuda.devices" in tests["kernels-match-reference-on-gpu"]["reason"]
