"""A source, a patch or a file to copy that a recipe lists, and that does not reach the install."""
import pytest
from harness import write_tree

BOTH = ["a-1.0.tar.gz", "more-1.0.tar.gz"]
PATCH = "--- a/bin/a\n+++ b/bin/a\n@@ -1 +1 @@\n-old\n+new\n"


@pytest.fixture(autouse=True)
def sources(site):
    site.source("a", "1.0", {"bin/a": "old\n", "lib/x": "", "sub/bin/a": "other\n", "Makefile": "all:\n"})
    site.source("more", "1.0", {"bin/more": ""})
    write_tree(site.recipes, {"a.patch": PATCH})


def warnings(site):
    return [one["name"] for one in site.json("build", "a")["findings"] if one["status"] == "warning"]


def test_a_bundles_own_patch_must_reach_something(site):
    keys = {"sources": ["a-1.0.tar.gz"], "patches": ["a.patch"], "exts_list": [site.extension("e")]}
    assert "a.patch cannot reach" in site.run("lint", site.recipe("a", **keys), code=2).stdout
    site.recipe("a", postinstallcmds=["true"], **keys)
    assert "patch a.patch" in warnings(site)
    site.run("lint", site.recipe("a", instead_of_step={"install": "cp -r bin %(installdir)s"}, **keys))
    easyconfig = site.easyconfig("b", patches=["a.patch"])
    assert "a.patch cannot reach" in site.run("lint", easyconfig, code=2).stdout


@pytest.mark.parametrize(
    "keys",
    [
        {"sources": BOTH},
        {"sources": ["a-1.0.tar.gz", "a.patch"]},
        {"sources": ["a-1.0.tar.gz"], "patches": [["a.patch", 1]], "start_dir": "sub"},
    ],
)
def test_tarball_fails_for_what_it_is_certain_to_leave_out(site, keys):
    site.recipe("a", easyblock="Tarball", **keys)
    assert "cannot reach the install" in site.run("build", "a", code=1).stdout


@pytest.mark.parametrize("command, warns", [("true", True), ("cp -r %(builddir)s/m* %(installdir)s", False)])
def test_a_command_may_take_a_second_archive(site, command, warns):
    site.recipe("a", easyblock="Tarball", sources=BOTH, postinstallcmds=[command])
    assert ("more-1.0.tar.gz" in warnings(site)) == warns


def test_an_archive_may_unpack_over_the_first(site):
    (site.recipes / "b.tar.gz").write_bytes((site.recipes / "a-1.0.tar.gz").read_bytes())
    site.recipe("a", easyblock="Tarball", sources=["a-1.0.tar.gz", "b.tar.gz"])
    assert "b.tar.gz" not in warnings(site)


def test_an_easyconfig_only_warns(site):
    checks = {"files": ["bin/a"], "dirs": []}
    site.easyconfig("a", easyblock="Tarball", sources=BOTH, sanity_check_paths=checks)
    assert "more-1.0.tar.gz" in warnings(site)


@pytest.mark.parametrize("before", ["", "patch -p1 <../a.patch &&"])
def test_a_patch_among_the_sources_needs_a_command(site, before):
    keys = {"sources": ["a-1.0.tar.gz", "a.patch"], "files_to_copy": ["bin"], "prebuildopts": before}
    site.recipe("a", easyblock="MakeCp", **keys)
    assert ("source a.patch" in warnings(site)) == (not before)


@pytest.mark.parametrize(
    "files, outcome",
    [
        ([[["bin/a", "sub/bin/a"], "bin"]], "fails"),
        (["bin", "sub/bin"], "warns"),
        ([[["bin/*", "sub/bin/a"], "bin"]], "warns"),
        ([[["bin/a", "bin/*", ["sub/bin/a", "b"]], "bin"]], "passes"),
    ],
)
def test_files_to_copy_replace_no_file_unnoticed(site, files, outcome):
    site.recipe("a", easyblock="MakeCp", sources=["a-1.0.tar.gz"], files_to_copy=files)
    if outcome == "fails":
        assert "sub/bin/a replaces bin/a" in site.run("build", "a", code=1).stdout
    else:
        assert ("files_to_copy" in warnings(site)) == (outcome == "warns")
