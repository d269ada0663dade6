import pytest
from harness import ROOT, write_tree


def write(site, text):
    return write_tree(site.recipes, {"r.yaml": "name: Demo\nversion: 1.10\n" + text}) / "r.yaml"


def test_show_resolves_constants_and_templates(site):
    shown = site.json("show", write(site, """constants: {FLAGS: "-DV=%(version_major)s"}
source_urls: GITHUB_LOWER_SOURCE
sources: [SOURCE_TAR_GZ, "SOURCE_ZIP"]
configopts: FLAGS
osdependencies: [OS_PKG_IBVERBS_DEV]
"""))
    assert shown["version"] == "1.10" and shown["configopts"] == "-DV=1"
    assert shown["sources"] == ["Demo-1.10.tar.gz", "SOURCE_ZIP"]
    assert shown["source_urls"] == ["https://github.com/demo/demo/archive"]
    assert sorted(shown["osdependencies"][0]) == ["libibverbs-dev", "libibverbs-devel", "rdma-core-devel"]


def test_a_site_adds_constants(site):
    write_tree(site.recipes, {"constants.yaml": "SITE_MIRROR: file:///mirror\n"})
    assert site.json("show", write(site, "source_urls: [SITE_MIRROR]"))["source_urls"] == ["file:///mirror"]


@pytest.mark.parametrize("text, message", [
    ("soruces: []", "unknown key 'soruces'; did you mean 'sources'?"),
    ("osdependencies: [OS_PKG_IBVERB_DEV]", "did you mean 'OS_PKG_IBVERBS_DEV'?"),
    ("configopts: x%(versoin)s", "did you mean 'version'?"),
    ("easyblock: CmakeMake", "did you mean 'CMakeMake'?"),
    ("requires: {cuda: {device: 1}}", "did you mean 'devices'?"),
    ("requires: {memory: lots}", "not a size"),
    ("largest_job: 2048", "takes a size"),
    ("tests: [{name: a, run: b, tier: big}]", "unit or model"),
    ("files_to_copy: [a]", "is for MakeCp"),
    ("checksums: [abc]", "more checksums"),
    ('modextravars: {A: "a\\nb"}', "newline"),
])
def test_lint_names_file_line_and_cause(site, text, message):
    file = write(site, text)
    result = site.json("lint", file, code=2)
    assert (result["files"], result["failed"]) == (1, 1)
    [problem] = result["problems"]
    assert (problem["file"], problem["line"]) == (str(file), 3) and message in problem["message"]


def test_the_shipped_recipes_are_clean(site):
    result = site.json("lint", ROOT / "recipes")
    assert result["files"] >= 7 and result["failed"] == 0
