import os
import shutil
from pathlib import Path

import pytest
from harness import module_load, tarball, write_tree

MAIN = '#include <stdio.h>\nint main(void) { puts("hi"); }\n'
CONFIGURE = """#!/bin/sh
printf 'all:\\n\\tgcc main.c -o demo\\ninstall:\\n\\tinstall -D demo %s/bin/demo\\n' "${1#*=}" > Makefile
"""
PROJECTS = {
    "make": {"configure": CONFIGURE, "main.c": MAIN},
    "cmake": {
        "CMakeLists.txt": "cmake_minimum_required(VERSION 3.10)\nproject(demo VERSION 1.2 LANGUAGES C)\n"
        "add_executable(demo main.c)\ninstall(TARGETS demo)\n",
        "pyproject.toml": "[tool.black]\n",
        "main.c": MAIN,
    },
    "meson": {
        "meson.build": "project('demo', 'c')\nexecutable('demo', 'main.c', install: true)\n",
        "main.c": MAIN,
    },
    "python3": {
        "pyproject.toml": '[project]\nname = "demo"\nversion = "1.2"\ndescription = "Says: hi # there"\n'
        '[project.scripts]\ndemo = "greeter:main"\n',
        "src/greeter/__init__.py": "def main(): print('hi')\n",
    },
    "cargo": {
        "Cargo.toml": '[package]\nname = "demo"\nversion = "1.2.0"\n',
        "src/main.rs": 'fn main() { println!("hi"); }',
    },
}


def publish(folder, name, top, files):
    data, digest = tarball({f"{top}/{path}": text for path, text in files.items()})
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(data)
    return digest


@pytest.mark.parametrize("tool", PROJECTS)
def test_a_first_recipe_builds(site, tool):
    if not shutil.which(tool, path="/usr/bin"):
        pytest.skip(f"{tool} is not installed")
    publish(site.root / "downloads", "demo-1.2.tar.gz", "demo-1.2", PROJECTS[tool])
    recipe = site.json("new", "downloads/demo-1.2.tar.gz")["recipe"]
    assert recipe == str(site.root / "demo-1.2.yaml")
    site.run("build", recipe)
    assert module_load(site, "demo/1.2", "demo") == "hi\n"
    assert "exists" in site.run("new", "downloads/demo-1.2.tar.gz", code=2).stderr


def test_a_recipe_for_a_tags_archive_can_be_bumped(site):
    for version in "1.2", "1.10":
        publish(
            site.root / "tags", f"v{version}.tar.gz", f"demo-{version}", {**PROJECTS["make"], "v": version}
        )
    first = site.json("new", f"file://{site.root}/tags/v1.2.tar.gz")["recipe"]
    site.run("build", "--offline", site.json("bump", first, "1.10")["recipe"])
    assert site.installed() == ["demo/1.10"]
    publish(site.root, "data-1.tar.gz", "data-1", {"README": ""})
    assert "has no configure" in site.run("new", "data-1.tar.gz", code=2).stderr


EASYCONFIG = """# Since 1.2 it needs demo-1.2.tar.gz
easyblock = 'ConfigureMake'
name = 'demo'
version = '{version}'  # not 1.2.1
homepage = 'https://example.org/1.2'
description = 'A demo'
toolchain = SYSTEM
source_urls = ['file://{root}/upstream/{version}/']
sources = ['demo-{version}.tar.gz']
patches = ['demo-1.2_fix.patch']
checksums = [
    {{'demo-{version}.tar.gz': '{digest}'}},
    {{'demo-1.2_fix.patch': '{patch}'}},
]
""".replace(
    "\n", "\r\n"
)


def test_bump_changes_only_the_version_and_the_checksums_of_an_easyconfig(site):
    texts = {}
    for version in "1.2", "1.3":
        digest = publish(site.root / "upstream" / version, f"demo-{version}.tar.gz", "demo", {"v": version})
        texts[version] = EASYCONFIG.format(
            version=version, root=site.root, digest=digest, patch="a" * 64
        ).encode()
    (site.recipes / "demo-1.2.eb").write_bytes(texts["1.2"])
    made = site.json("bump", "demo", "1.3")
    assert Path(made["recipe"]) == site.recipes / "demo-1.3.eb" and "patch" in made["notes"][0]
    assert Path(made["recipe"]).read_bytes() == texts["1.3"]
    assert "cannot get demo-1.4.tar.gz" in site.run("bump", "demo", "1.4", code=2).stderr
    assert not (site.recipes / "demo-1.4.eb").exists()


def test_bump_adds_a_checksum_and_refuses_sources_that_would_stay_the_old_ones(site):
    digest = publish(site.recipes, "a-2.tar.gz", "a-2", {"f": ""})
    write_tree(
        site.recipes, {"a-1.yaml": "name: a\nversion: 1 # one\neasyblock: Tarball\nsources: [SOURCE_TAR_GZ]"}
    )
    assert Path(site.json("bump", "a", "2")["recipe"]).read_text().endswith(f"{digest}'}}]\n")
    site.recipe("b", easyblock="Tarball", sources=["latest.tar.gz"])
    assert "would build the old ones" in site.run("bump", "b", "2", code=2).stderr


def test_an_offline_build_finds_what_bump_has_kept_under_a_taken_name(site):
    digests = [publish(site.root / v, "a.tar.gz", "a", {"bin/a": v}) for v in ("1.0", "1.1")]
    keys = {"source_urls": [f"file://{site.root}/%(version)s"], "checksums": digests[:1]}
    site.recipe("a", easyblock="Tarball", sources=["a.tar.gz"], **keys)
    site.run("fetch", "a")
    assert site.json("bump", "a", "1.1")["notes"] == []
    site.run("build", "a/1.1", "--offline")
    assert site.tree("a/1.1/bin/a").read_text() == "1.1"


def test_bump_names_the_lines_that_keep_the_old_version(site):
    site.source("a", "1.0.1", {"f": ""})
    text = """name: a
version: 1.0
easyblock: Tarball
sources: [a-1.0.tar.gz]  # was 1.0
start_dir: a-1.0
dependencies: [zlib/1.0]
modextravars: {A: "1.0"}
description: Like 11.0
"""
    write_tree(site.recipes, {"a-1.0.yaml": text})
    assert site.json("bump", "a", "1.0.1")["notes"] == ["1.0 is still on lines 5, 7"]


BUNDLE = """exts_list = [
    ('other', '7', {{'checksums': ['{other}']}}),
    ('demo', '{v}', {{'checksums': ['{demo}']}}),  # 'demo', '1.0'
    ('demo-tools', '{v}', {{'source_tmpl': 'demo-{v}.tar.gz', 'checksums': ['{demo}']}}),
]
dependencies = [('zlib', '1.0')]
"""


def test_bump_moves_every_part_that_has_the_old_version(site):
    texts = {}
    for v in "1.1", "1.0":
        parts = BUNDLE.format(v=v, other="a" * 64, demo=site.source("demo", v, {"setup.py": v}))
        texts[v] = site.easyconfig("demo", v, parts, easyblock="PythonBundle").read_text()
    made = site.json("bump", "demo/1.0", "1.1", "--offline", "--output", "next.eb")
    assert (site.root / "next.eb").read_text() == texts["1.1"]
    assert made["notes"] == ["demo, demo-tools moved too"]


@pytest.mark.parametrize(
    "parts, words",
    [
        ("('demo',\n '1.0')", "demo would stay at 1.0"),
        ("('demo', '1.0.0')", "demo stays at 1.0.0"),
        ("('demo', version), ('more', version)", "cannot get more-1.1.tar.gz"),
        ("('demo', version, {'source_tmpl': 'latest.tar.gz'})", "would build the old ones"),
        ("('demo', version, {'source_tmpl': '%(name)s-1.0.tar.gz'})", "keeps the old version in its name"),
        ("('demo', version, {'source_tmpl': 'demo_1_0.tar.gz'})", "keeps the old version in its name"),
        (
            "('demo', version, {'checksums': ['SUM']}), ('more', '5', {'checksums': ['SUM']})",
            "from another source's",
        ),
    ],
)
def test_bump_refuses_a_part_that_it_cannot_move(site, parts, words):
    site.source("demo", "1.1", {"setup.py": ""})
    site.easyconfig("demo", text=f"exts_list = [{parts.replace('SUM', 'a' * 64)}]", easyblock="PythonBundle")
    assert words in site.run("bump", "demo", "1.1", "--offline", code=2).stderr
    assert not (site.recipes / "demo-1.1.eb").exists()


def test_bump_moves_a_tag_or_refuses(site):
    site.source("demo", "1.1", {"new": ""})

    def bump(code, **revision):
        config = {"url": str(site.root), "repo_name": "demo", **revision}
        site.recipe("demo", sources=[{"filename": "demo-1.0.tar.gz", "git_config": config}])
        return site.run("bump", "demo", "1.1", "--offline", code=code).stderr

    assert "would still come from the tag v1_0" in bump(2, tag="v1_0")
    assert "names a commit" in bump(2, commit="abcdef0")
    bump(0, tag="v1.0")
    assert "tag: v1.1" in (site.recipes / "demo-1.1.yaml").read_text()


@pytest.mark.parametrize(
    "main, why",
    [
        ({"download_filename": "0123abc.tar.gz", "filename": "SOURCE_TAR_GZ"}, "names a commit"),
        ("demo-0123abc.tar.gz", "names a commit"),
        ({"filename": "SOURCE_TAR_GZ", "source_urls": ["http://127.0.0.1:1/archive/0123abc"]}, "a commit"),
        ({"download_filename": "main.tar.gz", "filename": "SOURCE_TAR_GZ"}, "old download under a new name"),
        ("demo10.tar.gz", "does not change with the version"),
        ("latest.tar.gz", "does not change with the version"),
    ],
)
def test_bump_refuses_a_main_source_that_stays_while_another_moves(site, main, why):
    site.recipe("demo", sources=[main, "data-%(version)s.tar.gz"])
    assert why in site.run("bump", "demo", "1.1", "--offline", code=2).stderr


@pytest.mark.parametrize("mode, expected", [(0o600, 0o600), (0o640, 0o640), (0o444, 0o644)])
def test_bump_gives_the_new_recipe_the_mode_and_group_of_the_old(site, mode, expected):
    site.source("demo", "1.1", {"f": ""})
    old = site.recipe("demo", easyblock="Tarball", sources=["SOURCE_TAR_GZ"])
    if os.geteuid() == 0:
        os.chown(old, -1, 5000)
    old.chmod(mode)
    for words in [], ["--output", "sub/next.yaml"]:
        new = Path(site.json("bump", old, "1.1", "--offline", *words)["recipe"]).stat()
        assert (new.st_mode & 0o777, new.st_gid) == (expected, old.stat().st_gid)


def test_bump_takes_a_first_source_that_stays_if_a_later_one_is_the_software(site):
    site.source("demo", "1.1", {"f": ""})
    site.recipe("demo", sources=["licence.txt", "SOURCE_TAR_GZ"])
    site.run("bump", "demo", "1.1", "--offline")
