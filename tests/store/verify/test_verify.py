import json
import os
import subprocess
from pathlib import Path

import pytest
from harness import by_name, write_tree

NVCC = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda")) / "bin/nvcc"
SOURCES = {"main.c": "int f(void); int main(void) { return f(); }", "f.c": "int f(void) { return 0; }"}


def findings(site, *words, code):
    return {
        name: (finding["status"], finding["found"])
        for name, finding in by_name(site.json("verify", *words, code=code)["findings"]).items()
    }


def build_linked(site, flags="", code=0):
    site.recipe(
        "lib",
        files=SOURCES,
        build_cmd="cc -shared -fPIC f.c -o libf.so",
        maxparallel=1,
        files_to_copy=[[["libf.so"], "lib"]],
    )
    site.recipe(
        "app",
        files=SOURCES,
        dependencies=["lib"],
        build_cmd=f"cc main.c -o app -lf {flags}",
        maxparallel=1,
        files_to_copy=[[["app"], "bin"], "f.c"],
        postinstallcmds=["ln -s app %(installdir)s/bin/link"],
    )
    site.run("build", "app", code=code)
    return site.tree("app/1.0")


def test_changed_missing_and_new_files(site):
    tree = build_linked(site)
    assert {status for status, _ in findings(site, code=0).values()} == {"passed"}
    write_tree(tree, {"extra": "", "__pycache__/x.pyc": ""})
    assert findings(site, "app", code=0)["files"] == ("warning", "extra is new")
    (tree / "f.c").write_text(SOURCES["f.c"].replace("0", "1"))
    (tree / "bin/link").unlink()
    assert findings(site, "app", code=1)["files"] == ("failed", "bin/link is missing, f.c has changed")


def test_a_library_that_is_gone(site):
    build_linked(site)
    (site.tree("lib/1.0") / "lib/libf.so").unlink()
    assert findings(site, "app", code=1)["libraries"] == ("failed", "bin/app lacks libf.so")


@pytest.mark.parametrize("tag", ["enable", "disable"])
def test_a_stubs_folder_in_the_run_path(site, tag):
    flags = f"-Wl,--{tag}-new-dtags,-rpath,/opt/ok:/opt/cuda/lib64/stubs"
    assert not build_linked(site, flags, code=1).exists()
    program = build_linked(site) / "bin/app"
    subprocess.run(["cc", "main.c", "f.c", flags, "-o", program], cwd=site.recipes / "app-src", check=True)
    assert findings(site, "app", code=1)["rpath"] == ("failed", "bin/app has /opt/cuda/lib64/stubs")


@pytest.mark.parametrize(
    "built, here, status",
    [
        ("skylake_avx512", "haswell", "failed"),
        ("haswell", "icelake", "passed"),
        ("zen3", "icelake", "failed"),
    ],
)
def test_an_install_from_a_newer_cpu(site, built, here, status):
    record = build_linked(site) / ".kiln/install.json"
    record.write_text(json.dumps({**json.loads(record.read_text()), "microarchitecture": built}))
    facts = site.json("probe")
    facts["cpu"]["microarchitecture"] = here
    (site.root / "facts.json").write_text(json.dumps(facts))
    assert findings(site, "app", "--facts", "facts.json", code=int(status == "failed"))["cpu"] == (
        status,
        here,
    )


@pytest.mark.skipif(not NVCC.exists(), reason="no nvcc")
def test_gpu_code_for_each_capability(site):
    write_tree(
        site.root,
        {"k.cu": "__global__ void k(float *x) { *x = 1; }\nvoid run(float *x) { k<<<1, 1>>>(x); }\n"},
    )
    subprocess.run(
        [
            NVCC,
            "-shared",
            "-Xcompiler=-fPIC",
            "-gencode=arch=compute_80,code=sm_80",
            "-gencode=arch=compute_90,code=compute_90",
            "k.cu",
            "-o",
            "libk.so",
        ],
        cwd=site.root,
        check=True,
    )
    site.recipe(
        "k",
        postinstallcmds=[f"cp {site.root}/libk.so %(installdir)s"],
        cuda_compute_capabilities=["7.5", "8.0"],
    )
    site.run("build", "k")
    assert findings(site, code=1)["gpu code"] == ("failed", "libk.so has none for 7.5")
    assert findings(site, "--cuda-compute-capabilities", "8.0,8.6", code=0)["gpu code"] == (
        "passed",
        "in 1 file",
    )
    assert findings(site, "--cuda-compute-capabilities", "10.0", code=0)["gpu code"] == (
        "warning",
        "libk.so has only PTX for 10.0",
    )


def test_a_lost_execute_bit_and_a_dependencys_module_that_is_empty_or_gone(site):
    (build_linked(site) / "bin/app").chmod(0o644)
    module = site.prefix / "modules/all/lib/1.0.lua"
    module.write_text("")
    found = findings(site, "app", code=1)
    assert (found["files"][1], found["module"][1]) == (
        "bin/app has changed",
        "the module file of lib/1.0 is damaged",
    )
    module.unlink()
    assert findings(site, "app", code=1)["module"] == ("failed", "lib/1.0 has no module file")


def test_a_program_needs_its_loader(site):
    loader = site.root / "ld.so"

    def recipe(folder, *commands, **keys):
        return site.recipe(
            "app",
            files=SOURCES,
            build_cmd=f"cc main.c f.c -o app -Wl,--dynamic-linker={loader}",
            maxparallel=1,
            files_to_copy=[[["app"], folder]],
            postinstallcmds=["mkdir -p %(installdir)s/bin; touch %(installdir)s/bin/note", *commands],
            **keys,
        )

    link = "ln -s ../libexec/app %(installdir)s/bin/"
    for words, keys in (["bin"], {}), (["libexec", link], {}), (["opt"], {"modextrapaths": {"PATH": "opt"}}):
        assert f"app needs the loader {loader}" in site.run("build", recipe(*words, **keys), code=1).stdout
    site.run("build", recipe("examples"))
    assert findings(site, code=0)["interpreters"][0] == "warning"
    loader.touch()
    site.run("build", recipe("bin"), "--rebuild")
    assert "interpreters" not in findings(site, code=0)
    loader.unlink()
    assert findings(site, code=1)["interpreters"] == ("failed", f"bin/app needs the loader {loader}")
