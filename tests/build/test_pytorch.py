"""The PyTorch easyblock, on a stand-in with the same set-up interface, and --use."""

import json

import pytest
from harness import ROOT, by_name, module_load

SETUP = """import json, os, sys
from setuptools import setup
if "--cmake-only" in sys.argv:
    json.dump(dict(os.environ), open("SITE/settings.json", "w"))
    os.makedirs("build/third_party/gloo/gloo", exist_ok=True)
    verbs = int(os.environ["USE_IBVERBS"] == "1" and "VERBS" not in os.environ.get("LOSE", ""))
    open("build/third_party/gloo/gloo/config.h", "w").write(f"#define GLOO_HAVE_TRANSPORT_IBVERBS {verbs}\\n")
    print("--   USE_MPI : ON\\n-- ******** Summary ********")
    found = {name: value for name, value in os.environ.items() if name.startswith("USE_")}
    found["BLAS"] = os.environ.get("WITH_BLAS")
    for name, value in found.items():
        print(f"--     {name:22}: {'OFF' if name in os.environ.get('LOSE', '').split() else value}")
    sys.exit()
open("SITE/compiled", "w")
setup(name="torch", version=os.environ["PYTORCH_BUILD_VERSION"], packages=["torch"],
      package_data={"torch": ["lib/*", "include/torch/*"]})
"""
TORCH = """from types import SimpleNamespace
from numpy import ones as _ones
version = SimpleNamespace(cuda=None)
def ones(*shape): return _ones(shape)
def compiled_with_cxx11_abi(): return True
"""
FILES = {
    "setup.py": SETUP,
    "torch/__init__.py": TORCH,
    "torch/include/torch/library.h": "",
    **{f"torch/lib/lib{name}.so": "" for name in ("c10", "torch", "torch_cpu")},
    "test/test_ops.py": "import pytest, torch\ndef test_ones(): assert torch.ones(1).sum() == 1\n"
    "def test_fft(): torch.fft\ndef test_gpu(): pytest.skip()\n",
}


def recipe(site, **keys):
    files = {**FILES, "setup.py": SETUP.replace("SITE", str(site.root))}
    site.recipe("PyTorch", "9.0", files=files, easyblock="PyTorch", **keys)
    file = site.recipes / "PyTorch-9.0.yaml"
    file.write_text(file.read_text() + "osdependencies: [OS_PKG_IBVERBS_DEV]\n")
    return file


@pytest.mark.slow
def test_dependencies_become_settings_and_the_result_serves_like_an_adopted_one(site):
    libraries = ["CUDA", "cuDNN", "NCCL", "OpenMPI", "FlexiBLAS"]
    for name in libraries:
        site.recipe(name)
    file = recipe(
        site,
        dependencies=libraries,
        system_libraries=["eigen", "protobuf", "sleef"],
        custom_opts=["USE_NUMA=0", "USE_ITT=0"],
        pytorch_tests=["test_ops"],
        known_failures=["test_fft"],
    )
    assert (
        by_name(site.json("check", file, code=3)["findings"])["cuda compute capabilities"]["status"]
        == "failed"
    )
    built = site.json("build", file, "--cuda-compute-capabilities", "8.0,9.0", "--tier", "all", "-j", "3")
    assert (
        json.loads((site.root / "settings.json").read_text()).items()
        >= {
            "USE_CUDA": "1",
            "TORCH_CUDA_ARCH_LIST": "8.0;9.0",
            "USE_CUDNN": "1",
            "USE_SYSTEM_NCCL": "1",
            "USE_MPI": "1",
            "NCCL_ROOT": str(site.tree("NCCL/1.0")),
            "BLAS": "FlexiBLAS",
            "USE_IBVERBS": "1",
            "USE_SYSTEM_EIGEN_INSTALL": "1",
            "USE_SYSTEM_SLEEF": "1",
            "BUILD_CUSTOM_PROTOBUF": "0",
            "USE_NUMA": "0",
            "MAX_JOBS": "3",
        }.items()
    )
    assert [step["name"] for step in built["results"][-1]["steps"]].count("build") == 1
    (test,) = built["results"][-1]["tests"]
    assert (test["tier"], test["status"], test["cases"], test["tolerated"]) == (
        "model",
        "passed",
        3,
        ["test_ops.test_fft"],
    )
    assert test["reason"].endswith("; 1 skipped")
    script = "python3 -c \"import torch; print(torch.__path__[0] + '/lib')\"; "
    script += "echo $PYTORCH_LIBRARY_DIR $PYTORCH_CXX11_ABI"
    found, stated, abi = module_load(site, "PyTorch/9.0", script).split()
    assert found == stated and stated.startswith(str(site.tree("PyTorch/9.0"))) and abi == "1"


@pytest.mark.parametrize(
    "lost, words",
    [
        ("USE_MPI USE_GLOO", "USE_GLOO is OFF; USE_MPI is OFF"),
        ("BLAS", "BLAS is OFF, not OpenBLAS"),
        ("VERBS", "Gloo has no verbs transport"),
    ],
)
def test_it_stops_after_configuring_when_something_was_switched_off(site, lost, words):
    site.recipe("OpenMPI")
    file = recipe(site, dependencies=["OpenMPI"], blas="OpenBLAS", custom_opts=f"LOSE={lost}")
    result = site.json("build", file, code=1)["results"][-1]
    assert (result["cause"], result["failure"]["step"]) == ("missing-dependency", "configure")
    assert words in result["reason"]
    assert not (site.root / "compiled").exists()


def test_one_option_moves_the_stack_to_the_compiled_pytorch(site):
    def pytorch_of(*words):
        return [
            step["module"]
            for step in site.json("plan", *words)["steps"]
            if step["module"].startswith("PyTorch")
        ]

    assert pytorch_of("PyTorch") == pytorch_of("pytorch-stack") == ["PyTorch/system"]
    assert pytorch_of("pytorch-stack", "--use", "PyTorch/1.13.1") == ["PyTorch/1.13.1"]
    assert (
        "nothing in the plan depends on"
        in site.run("plan", "pytorch-stack", "--use", "pytorch/1.13.1", code=2).stderr
    )
    for patch in site.json("show", "PyTorch/1.13.1")["files"][1:]:
        assert (ROOT / "recipes/PyTorch" / patch["filename"]).is_file()


def test_the_recipe_refuses_a_node_or_a_budget_that_is_too_small(site):
    def failed(*words):
        findings = site.json("check", "PyTorch/1.13.1", *words, code=3)["findings"]
        return {finding["name"] for finding in findings if finding["status"] == "failed"}

    facts = site.json("probe")
    facts["memory"].update(total=2 << 30, limit=2 << 30)
    (site.root / "small.json").write_text(json.dumps(facts))
    assert "memory" in failed("--facts", "small.json")
    assert "largest job" in failed("--memory", "2GiB")


def test_what_was_built_on_another_version_is_not_taken_for_it(site):
    site.recipe("lib", "1")
    site.recipe("lib", "2")
    site.recipe("app", dependencies=["lib/1"])
    site.run("build", "app")
    assert "lib/1" in site.run("build", "app", "--use", "lib/2", code=3).stdout
    site.run("build", "app", "--use", "lib/2", "--rebuild")
    assert by_name(site.json("list")["modules"], "module")["app/1.0"]["dependencies"] == ["lib/2"]


@pytest.mark.parametrize(
    "failures, log, code", [(1, "test_a failed!", 0), (2, "", 1), (1, "test_b failed!", 1)]
)
@pytest.mark.slow
def test_an_easyconfig_may_allow_failed_cases_but_no_crashed_suite(site, failures, log, code):
    cases = "".join(f'<testcase name="c{i}"><failure/></testcase>' for i in range(failures))
    imports = "python3 -c 'import torch; assert \"trial\" in torch.__file__'"
    suite = f"#!/bin/sh\n{imports} && echo '{log}' || exit 0\nexit 1\n"
    files = {
        **FILES,
        "setup.py": SETUP.replace("SITE", str(site.root)),
        "test/run": suite,
        "test/test-reports/test_a/1.xml": f"<testsuite>{cases}</testsuite>",
    }
    file = site.easyconfig(
        "PyTorch", "9.0", easyblock=None, files=files, runtest="cd test && ./run", max_failed_tests=1
    )
    result = site.json("build", file, code=code)["results"][0]
    assert code == 0 or result["failure"]["step"] == "runtest"
    assert "USE_GLOG=0" in site.run("show", file, "--commands").stdout
