import json
import os
import shutil
import subprocess
from pathlib import Path

import jsonschema
import pytest
from harness import by_name, write_tree

THEIRS = """easyblock = 'PythonBundle'
name = 'theirs'
version = '2'
homepage = 'javascript:alert(1)'
description = 'Uses <script>alert(1)</script>'
toolchain = SYSTEM
exts_list = [('Py_YAML', '5.3'), (name, version)]
"""


@pytest.fixture
def store(site):
    site.recipe("zlib", "1.2.11", homepage="https://zlib.example/a b")
    site.recipe("make", dependencies=["zlib"])
    site.recipe(
        "app", builddependencies=["make"], tests=[{"name": "t", "run": f"test ! -e {site.root}/broken"}]
    )
    site.recipe("c++bundle", exts_list=[site.extension("zlib", "1.2.8")])
    site.recipe("top", dependencies=["app", "c++bundle"])
    site.run("build", "top", site.recipe("alone"))
    write_tree(site.prefix, {"modules/all/theirs/2.lua": 'depends_on("alone/1.0")\n'})
    devel = 'depends_on("make-1.0-easybuild-devel")\n'
    write_tree(
        site.tree("theirs/2") / "easybuild", {"theirs-2.eb": THEIRS, "theirs-2-easybuild-devel": devel}
    )
    return site


def test_list_takes_patterns_and_says_what_depends_on_some_software(store):
    assert store.installed("a*", "THEIR") == ["alone/1.0", "app/1.0", "theirs/2"]
    assert by_name(store.json("list")["modules"], "module")["theirs/2"]["installed_by"] == "easybuild"
    users = store.json("list", "--depends-on", "zlib")["modules"]
    assert {user["module"]: user["through"] for user in users} == {
        "make/1.0": "zlib/1.2.11",
        "app/1.0": "make/1.0",
        "theirs/2": "make/1.0",
        "c++bundle/1.0": "its extension zlib/1.2.8",
        "top/1.0": "c++bundle/1.0",
    }
    assert store.installed("--depends-on", "zlib/1.2.8") == ["c++bundle/1.0", "top/1.0"]
    assert store.installed("--depends-on", "zlib/1.2.1") == []
    store.run("remove", "make")
    assert store.installed("--depends-on", "make") == ["app/1.0", "top/1.0"]


def test_the_sbom_has_extensions_and_every_reference_resolves(store):
    sbom = json.loads(store.run("sbom").stdout)
    components = by_name(sbom["components"], "bom-ref")
    assert [part["purl"] for part in components["theirs/2"]["components"]] == [
        "pkg:pypi/py-yaml@5.3",
        "pkg:pypi/theirs@2",
    ]
    assert components["c++bundle/1.0"]["purl"] == "pkg:generic/c%2B%2Bbundle@1.0"
    parts = {part["bom-ref"] for one in components.values() for part in one.get("components", [])}
    assert {ref for edge in sbom["dependencies"] for ref in [edge["ref"], *edge["dependsOn"]]} == {
        *components,
        *parts,
    }
    assert [one["name"] for one in json.loads(store.run("sbom", "app").stdout)["components"]] == [
        "app",
        "make",
        "zlib",
    ]


def test_the_sbom_is_valid_against_cyclonedxs_schema(store):
    folder = Path(os.environ.get("CYCLONEDX_SCHEMAS", "/nonexistent"))
    if not folder.is_dir():
        pytest.skip("CYCLONEDX_SCHEMAS does not name the schema folder of CycloneDX's specification")
    schemas = {file.name: json.loads(file.read_text()) for file in folder.glob("*.schema.json")}
    known = {f"http://cyclonedx.org/schema/{name}": schema for name, schema in schemas.items()}
    resolver = jsonschema.RefResolver.from_schema(schemas["bom-1.6.schema.json"], store=known)
    store.run("remove", "make")
    jsonschema.validate(
        json.loads(store.run("sbom").stdout), schemas["bom-1.6.schema.json"], resolver=resolver
    )


def test_the_catalogue_has_the_last_test_and_keeps_text_as_text(store):
    page = store.run("catalogue").stdout
    assert "Tests: 1 passed" in page and "module load theirs/2" in page and "Py_YAML 5.3" in page
    assert "<script>alert" not in page and "javascript:" not in page
    (store.root / "broken").touch()
    store.run("test", "app", code=1)
    assert "Tests: 1 failed" in store.run("catalogue").stdout
    store.run("build", "app", "--rebuild", "--tier=none")
    assert "Tests:" not in store.run("catalogue").stdout


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")
def test_the_catalogue_is_searchable_in_a_browser(store):
    store.run("catalogue", "--output", "page.html")
    browser = [
        "chromium",
        "--headless",
        "--no-sandbox",
        f"--user-data-dir={store.root}/profile",
        "--dump-dom",
    ]
    command = ["unshare", "-rn", *browser, f"file://{store.root}/page.html?q=py_yaml"]
    page = subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL, timeout=120)
    assert ">1 module<" in page and page.count("<section>") == 1


@pytest.fixture
def mended(site):
    """app was built while mid had zl/1.2. Now mid has zl/1.3."""
    site.recipe("zl", "1.2")
    site.recipe("zl", "1.3")
    site.recipe("mid", builddependencies=["zl/1.2"])
    site.recipe("app", builddependencies=["mid"])
    site.run("build", "app")
    site.run("build", "--rebuild", site.recipe("mid", builddependencies=["zl/1.3"]))
    return site


def test_an_audit_goes_by_what_an_install_was_built_on(mended):
    mended.run("build", mended.recipe("top", dependencies=["app"]))
    for gone in ["zl/1.2"], ["mid", "zl/1.3"]:
        mended.run("remove", *gone)
        assert mended.installed("--depends-on", "zl<1.3") == ["app/1.0", "top/1.0"]
        edges = by_name(json.loads(mended.run("sbom", "app").stdout)["dependencies"], "ref")
        assert edges["app/1.0"]["dependsOn"] == ["mid/1.0", "zl/1.2"]


def test_an_older_install_whose_dependencies_have_changed_is_not_examined(mended):
    for file in mended.prefix.glob("software/*/*/.kiln/install.json"):
        record = json.loads(file.read_text())
        del record["built_on"]
        file.write_text(json.dumps(record))
    assert list(mended.json("list", "--depends-on", "zl<1.3", code=1)["unexamined"]) == ["app/1.0"]


def test_what_was_built_on_a_bundle_that_has_changed_is_not_examined(site):
    site.recipe("mid", exts_list=[site.extension("zl", "1.2")])
    site.run("build", site.recipe("app", builddependencies=["mid"]))
    assert site.installed("--depends-on", "zl>1.2") == []
    site.run("build", "--rebuild", site.recipe("mid", exts_list=[site.extension("zl", "1.3")]))
    assert list(site.json("list", "--depends-on", "zl<1.3", code=1)["unexamined"]) == ["app/1.0"]
