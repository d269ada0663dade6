"""The easyblocks and sources of languages that have packages of their own, with their real tools."""

import hashlib
import lzma
import os

import shutil
import subprocess
import tarfile

import pytest
from harness import module_load, write_tree


def perl_module(name, text):
    path = name.replace("::", "/")
    return {
        "Makefile.PL": f"use ExtUtils::MakeMaker; WriteMakefile(NAME => '{name}', VERSION => '1.0');",
        f"lib/{path}.pm": f"package {name}; {text}; 1;",
        "t/load.t": f"use Test::More tests => 1; use_ok('{name}');",
    }


def test_a_perl_extension_builds_on_the_one_before_it(site):
    site.source("A-One", "1.0", perl_module("A::One", "sub one { 1 }"))
    site.source("A-Two", "1.0", perl_module("A::Two", "use A::One; sub two { A::One::one() + 1 }"))
    extensions = [(f"A::{name}", "1.0", {"source_tmpl": f"A-{name}-1.0.tar.gz"}) for name in ("One", "Two")]
    check = ("perl -M%(ext_name)s -e 1", "")
    site.easyconfig("both", easyblock="PerlBundle", exts_list=["strict", *extensions], exts_filter=check)
    site.run("build", "both")
    assert module_load(site, "both/1.0", "perl -MA::Two -e 'print A::Two::two()'") == "2"
    site.easyconfig("both", "2.0", easyblock="PerlBundle", exts_list=["Missing"], exts_filter=check)
    assert site.json("build", "both/2.0", code=1)["results"][0]["failure"]["step"] == "sanity"


@pytest.mark.skipif(not shutil.which("cargo", path="/usr/bin"), reason="cargo is not installed")
def test_cargo_finds_the_crates_without_a_network(site):
    manifest = '[package]\nname = "{}"\nversion = "1.0.0"\n'
    library = {"Cargo.toml": manifest.format("two"), "src/lib.rs": "pub fn two() -> i32 { 2 }"}
    program = {
        "Cargo.toml": manifest.format("app") + '[dependencies]\ntwo = "1"\n',
        "src/main.rs": 'fn main() { print!("{}", two::two()); }',
    }
    checksums = [site.source("app", "1.0.0", program), site.source("two", "1.0.0", library)]
    crates = [("app", "1.0.0"), ("two", "1.0.0")]
    site.easyconfig("app", easyblock="Cargo", crates=crates, checksums=checksums)
    site.run("build", "app", "--offline")
    assert module_load(site, "app/1.0", "app") == "2"
    assert [one["name"] for one in site.json("list")["modules"][0]["packages"]] == ["app", "two"]


def commit_all(repository):
    git = ["git", "-c", "user.name=a", "-c", "user.email=a@example.org", "-C", repository]
    for words in "init -q -b main", "add .", "commit -qm one":
        subprocess.run([*git, *words.split()], check=True)
    return subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()


@pytest.mark.skipif(not shutil.which("cargo", path="/usr/bin"), reason="cargo is not installed")
@pytest.mark.parametrize("root", ["", '[package]\nname = "root"\nversion = "2.0.0"\n'])
def test_crates_may_come_from_a_workspace_in_git(site, root):
    member = '[package]\nname = "{}"\nversion.workspace = true\n'
    repository = write_tree(
        site.root / "numbers.git",
        {
            "src/lib.rs": "",
            "Cargo.toml": root + '[workspace]\nmembers = ["all/*"]\n[workspace.package]\nversion = "2.0.0"\n',
            "all/a/Cargo.toml": member.format("one"),
            "all/a/src/lib.rs": "pub fn one() -> i32 { 1 }",
            "all/b/Cargo.toml": member.format("two") + '[dependencies]\none = { path = "../a" }\n',
            "all/b/src/lib.rs": "extern crate one; pub fn two() -> i32 { one::one() + 1 }",
        },
    )
    commit, url = commit_all(repository), f"file://{repository}"
    locked = f'[[package]]\nname = "{{}}"\nversion = "2.0.0"\nsource = "git+{url}?branch=main#{commit}"\n'
    files = {
        "Cargo.toml": '[package]\nname = "app"\nversion = "1.0.0"\n'
        f'[dependencies]\ntwo = {{ git = "{url}", branch = "main" }}\n',
        "Cargo.lock": 'version = 3\n[[package]]\nname = "app"\nversion = "1.0.0"\ndependencies = ["two"]\n'
        + locked.format("one")
        + locked.format("two")
        + 'dependencies = ["one"]\n',
        "src/main.rs": 'fn main() { print!("{}", two::two()); }',
    }
    crates = [[name, "2.0.0", url, commit[:9]] for name in ("one", "two")]
    site.recipe("app", easyblock="Cargo", files=files, crates=crates)
    site.run("fetch", "app")
    shutil.rmtree(repository)
    site.run("build", "app", "--offline")
    assert module_load(site, "app/1.0", "app") == "2"


def julia_package(name, number, code, needs=()):
    uuid = "00000000-0000-0000-0000-00000000010{}".format
    project = f'name = "{name}"\nuuid = "{uuid(number)}"\nversion = "1.0.0"\n[deps]\n'
    project += "".join(f'{other} = "{uuid(its)}"\n' for other, its in needs)
    return {"Project.toml": project, f"src/{name}.jl": f"module {name}\n{code}\nend\n"}


@pytest.mark.skipif(not shutil.which("julia"), reason="julia is not on the PATH")
def test_a_julia_bundle_builds_on_a_package_of_another_module(site):
    site.easyconfig(
        "Julia",
        julia_version := subprocess.check_output(["julia", "-v"], text=True).split()[-1],
        modextrapaths={"PATH": os.path.dirname(shutil.which("julia"))},
    )
    julia = ("Julia", julia_version)
    files = julia_package("One", 1, "one() = 1")
    site.easyconfig("One", easyblock="JuliaPackage", files=files, dependencies=[julia])
    site.source("Two", "1.0", julia_package("Two", 2, "using One; two() = One.one() + 1", [("One", 1)]))
    site.easyconfig(
        "both", easyblock="JuliaBundle", exts_list=[("Two", "1.0")], dependencies=[julia, ("One", "1.0")]
    )
    site.run("build", "both", "--offline")
    script = "julia -e 'using Two, Test; print(Two.two(), \" \", DEPOT_PATH[1])'"
    assert module_load(site, "both/1.0", script) == f"2 {site.root}/.julia"


def test_a_repository_becomes_the_same_archive_each_time(site):
    files = {"run": "#!/bin/sh\n", "a.b": "", "a/" + "long" * 30: "text"}
    repository = write_tree(site.root / "demo.git", files)
    git = ["git", "-c", "user.name=a", "-c", "user.email=a@example.org", "-C", repository]
    for words in "init -q", "add .", "commit -qm one", "tag v1", "rm -q run", "commit -qm two":
        subprocess.run([*git, *words.split()], check=True)
    source = {
        "filename": "demo-1.0.tar.xz",
        "git_config": {"url": str(site.root), "repo_name": "demo", "tag": "v1"},
    }
    site.recipe("demo", easyblock="Tarball", sources=[source], sanity_check_paths={"files": ["run"]})
    site.run("fetch", "demo")
    archive = site.prefix / "sources/d/demo/demo-1.0.tar.xz"
    # Python's own writer, given the same entries, is the reference.
    with tarfile.open(archive) as ours, tarfile.open(
        site.root / "same", "w", format=tarfile.GNU_FORMAT
    ) as same:
        assert [(one.name, one.mode, one.mtime) for one in ours][:2] == [
            ("demo", 0o755, 0),
            ("demo/a", 0o755, 0),
        ]
        for entry in ours:
            same.addfile(entry, ours.extractfile(entry))
    assert lzma.compress((site.root / "same").read_bytes()) == archive.read_bytes()
    site.run("build", "demo", "--offline")

    checksums = [hashlib.sha256(archive.read_bytes()).hexdigest()]
    archive.unlink()
    site.recipe("demo", easyblock="Tarball", sources=[source], checksums=checksums)
    subprocess.run([*git, "tag", "-f", "v1"], check=True)
    assert "checksum mismatch" in site.run("fetch", "demo", code=1).stderr


def test_a_patch_can_be_for_the_installed_tree(site):
    write_tree(
        site.recipes, {"late.patch": "--- a/note\n+++ b/note\n@@ -1 +1 @@\n-old\n+new\n", "extra": "x"}
    )
    keys = {"files_to_copy": ["note"], "sanity_check_paths": {"files": ["extra"]}}
    site.recipe(
        "a",
        files={"note": "old\n", "Makefile": "all:"},
        postinstallpatches=["late.patch", ["extra", "."]],
        **keys,
    )
    for again in [], ["--rebuild"]:
        site.run("build", "a", *again)
        assert (site.tree("a/1.0") / "note").read_text() == "new\n"
