"""Plans over a small collection of .eb files."""
import pytest
from harness import by_name


def toolchain(text):
    name, version = text.split("/")
    return {"toolchain": {"name": name, "version": version}, "label": f"-{name}-{version}"}


@pytest.fixture
def collection(site):
    for gcc, year in (("12.3", "2023a"), ("13.3", "2024a")):
        site.easyconfig("GCCcore", gcc)
        site.easyconfig("GCC", gcc, dependencies=[("GCCcore", gcc)])
        site.easyconfig("gompi", year, dependencies=[("GCC", gcc)])
        site.easyconfig("gfbf", year, dependencies=[("GCC", gcc)])
        site.easyconfig("foss", year, dependencies=[("GCC", gcc)])
    site.easyconfig("zlib", **toolchain("GCCcore/13.3"))
    site.easyconfig("zlib")
    site.easyconfig("numbers", **toolchain("gfbf/2024a"), dependencies=[("zlib", "1.0")])
    site.easyconfig("both", **toolchain("GCC/13.3"))
    site.easyconfig("both", **toolchain("gompi/2024a"))
    site.recipe("tool", "2.0")
    site.easyconfig(
        "app",
        **toolchain("foss/2024a"),
        builddependencies=[("tool", "2.0", "", True)],
        dependencies=[("numbers", "1.0"), ("both", "1.0")],
        description="Solves heat equations.",
    )
    return site


def modules(site, *words):
    return {step["module"] for step in site.json("plan", *words)["steps"]}


def test_the_flags_that_change_a_plan(collection):
    assert "zlib/1.0-GCCcore-13.3" not in modules(collection, "app", "--filter-deps", "other,zlib=:2")
    assert "zlib/1.0-GCCcore-12.3" in modules(collection, "app", "--try-toolchain", "foss,2023a")
    assert modules(collection, "numbers", "--try-toolchain", "system") == {"numbers/1.0", "zlib/1.0"}


def test_a_file_in_a_collection_brings_the_collection(site):
    for name, needs in (("app", [("zlib", "1.0")]), ("zlib", [])):
        folder = site.root / "collection" / name[0] / name
        folder.mkdir(parents=True)
        site.easyconfig(name, dependencies=needs).rename(folder / f"{name}-1.0.eb")
    assert modules(site, "collection/a/app/app-1.0.eb") == {"app/1.0", "zlib/1.0"}


def test_tree_graph_and_why(collection):
    tree = collection.run("plan", "app", "--format", "tree").stdout
    assert tree.startswith("app/1.0-foss-2024a\n  tool/2.0 (to build with)\n  foss/2024a\n    GCC/13.3\n")
    assert "GCC/13.3 (see above)" in tree
    assert (
        '"app/1.0-foss-2024a" -> "tool/2.0" [style=dashed];'
        in collection.run("plan", "app", "--format", "dot").stdout
    )
    (why,) = collection.json("plan", "app", "--why", "zlib")["why"]
    assert why["chain"] == ["app/1.0-foss-2024a", "numbers/1.0-gfbf-2024a", "zlib/1.0-GCCcore-13.3"]
    assert "did you mean 'zlib'" in collection.run("plan", "app", "--why", "zlb", code=2).stderr


def test_search_finds_names_before_descriptions(collection):
    collection.easyconfig("heat")
    assert [found["module"] for found in collection.json("search", "HEAT")["recipes"]] == [
        "heat/1.0",
        "app/1.0-foss-2024a",
    ]
    assert [found["module"] for found in collection.json("search", "both", "gompi")["recipes"]] == [
        "both/1.0-gompi-2024a"
    ]


def test_check_lists_everything_that_stands_in_the_way(site):
    site.easyconfig("special", easyblock=None, osdependencies=["no-such-package"])
    site.easyconfig("aliased", modaltsoftname="b", toolchainopts={"loop": True})
    site.easyconfig("CUDA", easyblock=None)
    site.easyconfig("scientific", easyblock="PythonBundle", exts_list=[("TensorFlow", "2.0")])
    site.easyconfig(
        "app",
        text="dependencies = [(x, '1.0') for x in ('special', 'aliased', 'CUDA', 'scientific')]\n"
        "dependencies += [('vendor/3', EXTERNAL_MODULE)]",
    )
    assert site.json("lint", site.recipes)["failed"] == 0
    findings = by_name(site.json("check", "app", code=3)["findings"])
    failed = {name for name, finding in findings.items() if finding["status"] == "failed"}
    assert failed >= {
        "support for the easyblock EB_special",
        "support for the parameter 'modaltsoftname'",
        "eula",
        "support for the toolchain option 'loop'",
        "support for the easyblock EB_TensorFlow for extensions",
        "external module vendor/3",
    }
    assert any("no-such-package" in name for name in failed)
    assert (
        by_name(site.json("check", "CUDA", "--accept-eula-for", "CU.*", code=3)["findings"])["eula"]["status"]
        == "passed"
    )
