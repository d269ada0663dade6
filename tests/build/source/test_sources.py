"""What reaches a build from a repository, an archive or a patch, with the real git, tar and patch."""

import os
import shutil
import socket
import subprocess
import tarfile
import zipfile

import pytest
from harness import needs_programs, write_tree

LOCAL = "protocol.file.allow=always"


def git(repository, *words):
    settings = ["-c", "user.name=a", "-c", "user.email=a@example.org", "-c", LOCAL]
    return subprocess.check_output(["git", *settings, "-C", repository, *words], text=True).strip()


def publish(site, name, files, submodule=None):
    """Makes NAME.git with the tag v1, and returns its commit."""
    repository = write_tree(site.root / f"{name}.git", files)
    git(repository, "init", "-q")
    if submodule:
        git(repository, "submodule", "-q", "add", site.root / f"{submodule}.git", submodule)
    for words in "add .", "commit -qm one", "tag v1":
        git(repository, *words.split())
    return git(repository, "rev-parse", "HEAD")


def from_git(site, checksums=(), **config):
    usual = {"url": str(site.root), "repo_name": "demo", "tag": "v1", "extra_config_params": [LOCAL]}
    source = {"filename": "demo-1.0.tar", "git_config": {**usual, **config}}
    site.recipe("demo", sources=[source], checksums=list(checksums))


def fetched(site, *flags, **options):
    """The files in the last source's archive."""
    with tarfile.open(site.json("fetch", "demo", *flags, **options)["sources"][-1]["path"]) as archive:
        return {one.name: archive.extractfile(one).read() for one in archive if one.isfile()}


def test_a_kept_archive_serves_only_the_submodules_that_it_was_made_with(site):
    publish(site, "extra", {"table": ""})
    publish(site, "demo", {"file": ""}, "extra")
    for flags in [], ["--offline"]:
        if flags:
            shutil.rmtree(site.root / "demo.git")
        for config in {}, {"recursive": True}, {"recurse_submodules": ["extra"]}:
            from_git(site, **config)
            assert ("demo/extra/table" in fetched(site, *flags)) == bool(config)
    from_git(site, keep_git_dir=True)
    assert "another git_config" in site.run("fetch", "demo", "--offline", code=1).stderr


def test_a_local_repository_may_have_local_submodules(site):
    publish(site, "deep", {"table": ""})
    publish(site, "extra", {"file": ""}, "deep")
    publish(site, "demo", {"file": ""}, "extra")
    from_git(site, recursive=True, extra_config_params=["protocol.file.allow=never"])
    site.run("fetch", "demo", "--offline", code=1)
    from_git(site, recursive=True, extra_config_params=[])
    assert "demo/extra/deep/table" in fetched(site, "--offline")


@pytest.mark.parametrize("scheme", ["", "file://"])
def test_a_local_repository_needs_no_ending_and_no_network(site, scheme):
    from_git(site, url=scheme + str(site.root))
    assert "git clone exited with code 128: fatal: " in site.run("fetch", "demo", code=1).stderr
    publish(site, "demo", {"file": ""})
    (site.root / "demo.git").rename(site.root / "demo")
    assert "demo/file" in fetched(site, "--offline")


def test_an_offline_clone_asks_no_server_for_a_submodule(site):
    publish(site, "extra", {"table": ""})
    publish(site, "demo", {"file": ""}, "extra")
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/extra.git"
        git(site.root / "demo.git", "config", "-f", ".gitmodules", "submodule.extra.url", url)
        for words in "commit -qam two", "tag v2":
            git(site.root / "demo.git", *words.split())
        from_git(site, tag="v2", recursive=True)
        assert "'http' not allowed" in site.run("fetch", "demo", "--offline", code=1).stderr


def test_an_old_checksum_does_not_bring_back_the_old_commit(site):
    publish(site, "demo", {"file": "one"})
    from_git(site)
    digest = subprocess.check_output(["sha256sum", site.run("fetch", "demo").stdout.strip()], text=True)[:64]
    write_tree(site.root / "demo.git", {"file": "two"})
    for words in "commit -qam two", "tag v2":
        git(site.root / "demo.git", *words.split())
    from_git(site, [digest], tag="v2")
    assert "checksum mismatch" in site.run("fetch", "demo", code=1).stderr


@pytest.mark.parametrize("was_recursive", [False, True])
def test_an_archive_that_an_older_kiln_kept_is_used_if_it_has_its_submodules(site, was_recursive):
    publish(site, "extra", {"table": ""})
    publish(site, "demo", {"file": ""}, "extra")
    from_git(site, recursive=was_recursive)
    site.run("fetch", "demo")
    note = site.prefix / "sources/d/demo/.origins/demo-1.0.tar"
    note.write_text(note.read_text().split()[0] + "\n")
    from_git(site, recursive=True)
    (site.root / "demo.git").rename(site.root / "away")
    if not was_recursive:
        assert "lacks the submodule extra" in site.run("check", "demo", "--offline", code=3).stdout
        (site.root / "away").rename(site.root / "demo.git")
    assert "demo/extra/table" in fetched(site, *["--offline"] * was_recursive)


@pytest.mark.parametrize("knows_variable", [True, False], ids=["git", "git-before-2.32"])
def test_of_the_users_git_settings_only_the_way_to_the_server_holds(site, knows_variable):
    publish(site, "extra", {"table": "a\n"})
    publish(site, "demo", {"file": "$Id$\n"}, "extra")
    from_git(site, url="file:///moved", recursive=True, extra_config_params=[])
    settings = f"""[core]\nautocrlf = true\nhooksPath = {site.root}/hooks\n[submodule "extra"]\nupdate = none
        [url "file://{site.root}/"]\ninsteadOf = file:///moved/\n[protocol "file"]\nallow = always
        [http]\nextraHeader = "a \\"b\\" \\\\ ; c"\nsslVerify\n"""
    files = {".gitconfig": settings, ".config/git/attributes": "* ident\n"}
    write_tree(site.root, {**files, "hooks/post-checkout": "#!/bin/sh\ntouch hooked\n"})
    site.env.update(GIT_CONFIG_COUNT="1", GIT_CONFIG_KEY_0="core.eol", GIT_CONFIG_VALUE_0="crlf")
    if not knows_variable:
        wrapper = f'#!/bin/sh\nunset GIT_CONFIG_GLOBAL\nexec {shutil.which("git")} "$@"'
        write_tree(site.root, {"bin/git": wrapper})
        site.env["PATH"] = f"{site.root}/bin:{site.env['PATH']}"
    files = fetched(site)
    del files["demo/.gitmodules"]
    assert files == {"demo/file": b"$Id$\n", "demo/extra/table": b"a\n"}


@pytest.mark.skipif(bool(shutil.which("git-lfs", path="/usr/bin")), reason="git-lfs is installed")
def test_files_of_git_lfs_never_arrive_as_pointers(site):
    publish(site, "demo", {".gitattributes": "data filter=lfs\n", "data": "a pointer"})
    from_git(site)
    assert "git-lfs" in site.run("fetch", "demo", code=1).stderr
    from_git(site, extra_config_params=["filter.lfs.smudge=cat"])
    assert fetched(site)["demo/data"] == b"a pointer"


def test_a_crate_from_git_comes_with_its_submodules(site):
    publish(site, "inner", {"library.c": ""})
    commit = publish(site, "wrap", {"Cargo.toml": ""}, "inner")
    write_tree(site.root, {".gitconfig": '[protocol "file"]\nallow = always\n'})
    crates = [["wrap", "1.0", str(site.root / "wrap.git"), commit]]
    site.recipe("demo", easyblock="Cargo", files={"Cargo.toml": ""}, crates=crates)
    assert "wrap/inner/library.c" in fetched(site)


@pytest.mark.parametrize("name", ["a.tar", pytest.param("a.zip", marks=needs_programs("unzip"))])
def test_unpack_options_bring_neither_the_packers_owner_nor_modes(site, name):
    if name == "a.tar":
        with tarfile.open(site.recipes / name, "w") as archive:
            entry = tarfile.TarInfo("a/file")
            entry.uid, entry.mode = 700001, 0o777
            archive.addfile(entry)
    else:
        with zipfile.ZipFile(site.recipes / name, "w") as archive:
            entry = zipfile.ZipInfo("a/file")
            entry.external_attr = 0o100777 << 16
            archive.writestr(entry, "")
    keys = {"unpack_options": "a/file", "sanity_check_paths": {"files": ["seen"]}}
    install = "stat -c '%u %a' file > %(installdir)s/seen"
    site.recipe("a", easyblock="Script", sources=[name], instead_of_step={"install": install}, **keys)
    site.run("build", "a", umask=0o027)
    assert (site.tree("a/1.0") / "seen").read_text() == f"{os.getuid()} 750\n"


@pytest.mark.parametrize("top, inner", [("old", "other"), ("other", "old"), ("old", "old")])
def test_hunks_choose_between_two_levels_or_the_recipe_must(site, top, inner):
    write_tree(site.recipes, {"fix.patch": "--- a.orig/f\n+++ a/f\n@@ -1 +1 @@\n-old\n+new\n"})
    files = {"f": top + "\n", "a/f": inner + "\n"}
    paths = {"files": ["f"]}
    site.recipe("a", easyblock="Tarball", files=files, patches=["fix.patch"], sanity_check_paths=paths)
    if top == inner:
        [result] = site.json("build", "a", code=1)["results"]
        assert result["cause"] == "patch" and "level of fix.patch is in doubt" in result["reason"]
        return
    site.run("build", "a")
    for name, text in files.items():
        assert (site.tree("a/1.0") / name).read_text() == text.replace("old", "new")


@pytest.mark.parametrize(
    "hunks",
    ["@@ -1 +1 @@\n-a\n+A\n+more\n", "@@ -1 +1 @@\n-a\n+A\n b\n@@ -3 +3 @@\n-c\n+C\n"],
    ids=["a line", "a hunk"],
)
def test_a_patch_of_which_a_part_would_be_dropped_fails(site, hunks):
    write_tree(site.recipes, {"fix.patch": "--- a/f\n+++ b/f\n" + hunks})
    site.recipe("a", files={"f": "a\nb\nc\n"}, easyblock="Tarball", patches=["fix.patch"])
    [result] = site.json("build", "a", code=1)["results"]
    assert result["cause"] == "patch" and "fix.patch" in result["reason"]


@pytest.mark.parametrize(
    "line, keys, code",
    [
        ("Only in b: new", {}, 1),
        ("Only in a: old", {}, 1),
        ("Only in b: f.orig", {}, 0),
        ("Only in a: gone", {}, 0),
        ("Only in b/output: new", {}, 0),
        ("Only in a: old", {"postinstallcmds": ["rm %(installdir)s/old"]}, 0),
        ("Only in b: new", {"patches": ["fix.patch", ["new", "."]]}, 0),
    ],
)
def test_a_file_that_a_patch_only_names_is_not_lost(site, line, keys, code):
    write_tree(site.recipes, {"new": "", "fix.patch": f"--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+b\n{line}\n"})
    keys = {"patches": ["fix.patch"], "sanity_check_paths": {"files": ["f"]}, **keys}
    site.recipe("a", files={"f": "a\n", "old": ""}, easyblock="Tarball", **keys)
    assert (f"only says: {line}" in site.run("build", "a", code=code).stdout) == bool(code)


def wheel_recipe(site, **keys):
    info = "demo-1.0.dist-info/"
    with zipfile.ZipFile(site.recipes / "demo-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("demo/__init__.py", "old = 1\n")
        wheel.writestr(info + "METADATA", "Metadata-Version: 2.1\nName: demo\nVersion: 1.0\n")
        wheel.writestr(info + "WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(info + "RECORD", "demo/__init__.py,,\n")
    edit = "--- a/demo/__init__.py\n+++ b/demo/__init__.py\n@@ -1 +1 @@\n-old = 1\n+new = 1\n"
    new = "--- /dev/null\n+++ b/demo/more.py\n@@ -0,0 +1 @@\n+new = 1\n"
    write_tree(site.recipes, {"edit.patch": edit, "new.patch": new, "more.py": ""})
    keys = {"sources": ["demo-1.0-py3-none-any.whl"], **keys}
    site.recipe("demo", easyblock="PythonPackage", **keys)


@pytest.mark.parametrize("patch", ["edit.patch", "new.patch", ["more.py", "demo/"]])
@pytest.mark.parametrize("how", [{}, {"extract_cmd": "python3 -m zipfile -e %s ."}])
def test_a_patch_that_cannot_reach_a_wheel_fails(site, patch, how):
    wheel_recipe(site, patches=[patch], sources=[{"filename": "demo-1.0-py3-none-any.whl", **how}])
    [result] = site.json("build", "demo", code=1)["results"]
    assert result["cause"] == "patch" and "cannot reach the install" in result["reason"]


def test_a_wheel_takes_patches_for_its_commands_and_for_its_install(site):
    wheel_recipe(
        site,
        patches=[["more.py", "."]],
        postinstallcmds=["cp %(builddir)s/more.py %(installdir)s"],
        postinstallpatches=[["edit.patch", "lib/python%(pyshortver)s/site-packages"]],
        sanity_check_commands=["python3 -c 'from demo import new'"],
    )
    site.run("build", "demo")


def test_an_edit_within_the_second_of_its_bytecode_holds(site):
    steps = [
        "cd %(installdir)s && echo old=1 >m.py && touch -d @1000.1 m.py && python3 -m compileall m.py",
        "touch -d @1000.2 __pycache__/* && sed -i s/old/new/ m.py && touch -d @1000.3 m.py",
    ]
    check = "cd %(installdir)s && python3 -c 'from m import new'"
    site.run("build", site.recipe("a", postinstallcmds=[" && ".join(steps)], sanity_check_commands=[check]))


def test_a_command_for_a_source_gets_the_patched_file(site):
    write_tree(site.recipes, {"a.in": "old\n", "fix.patch": "--- a.in\n+++ a.in\n@@ -1 +1 @@\n-old\n+new\n"})
    keys = {"cmds_map": [[".*", "cp %(source)s out"]], "files_to_copy": [[["out"], "lib"]]}
    site.recipe("a", easyblock="CmdCp", sources=["a.in"], patches=["fix.patch"], **keys)
    site.run("build", "a")
    assert site.tree("a/1.0/lib/out").read_text() == "new\n"


def test_a_copied_patch_overwrites_nothing_behind_a_link(site):
    write_tree(site.root, {"mine": "kept", "recipes/conf": "patched"})
    site.recipe("a", easyblock="Tarball", files={"lib/f": ""}, patches=[["conf", "."]])
    (site.recipes / "a-src/conf").symlink_to(site.root / "mine")
    site.run("build", "a", code=1)
    assert (site.root / "mine").read_text() == "kept"


@pytest.mark.parametrize("change", ["echo >file", "echo >dir/f", "echo >far", "rmdir src/e", "mkdir src/n"])
def test_empty_folders_and_what_absolute_links_lead_to_are_inputs(site, change):
    write_tree(site.root, {"file": "1", "dir/f": "1", "far": "1", "src/Makefile": "all:\n"})
    links = {"src/file.c": site.root / "file", "src/dir": site.root / "dir", "dir/far": "../far"}
    for link, target in {**links, "dir/loop": site.root / "src"}.items():
        (site.root / link).symlink_to(target)
    (site.root / "src/e").mkdir()
    keys = {"files_to_copy": [[["Makefile"], "lib"]], "sanity_check_commands": [f"ls {site.root}/go"]}
    site.recipe("a", easyblock="MakeCp", sources=[{"path": "../src"}], **keys)
    (site.root / "go").touch()
    site.run("build", "a")
    assert not site.json("outdated")["modules"]
    (site.root / "go").unlink()
    site.run("build", "a", "--rebuild", code=1)
    subprocess.run(change, shell=True, cwd=site.root, check=True)
    assert "an empty folder in src" in site.run("outdated").stdout
    (site.root / "go").touch()
    assert not site.json("build", "a", "--rebuild", "--resume")["results"][0].get("resumed")


def test_a_kept_git_folder_has_no_password(site):
    publish(site, "demo", {"file": ""})
    url = "http://me:hunter22@localhost"
    write_tree(site.root, {".gitconfig": f'[url "{site.root}"]\ninsteadOf = {url}\n'})
    from_git(site, url=url, keep_git_dir=True)
    assert not [name for name, text in fetched(site).items() if b"hunter22" in text]


def test_a_closed_source_folder_stays_closed_in_the_build_folder(site):
    site.recipe("a", files={"keys/key": "", "open/file": "", "Makefile": "all:\n\tfalse\n"}, files_to_copy=[])
    for folder in "a-src", "a-src/keys":
        (site.recipes / folder).chmod(0o700)
    site.run("build", "a", code=1, umask=0o022)
    [copy] = site.prefix.rglob("a-src")
    assert [(copy / name).stat().st_mode & 0o777 for name in (".", "keys", "open")] == [0o700, 0o700, 0o755]


def unversioned(site, version, **keys):
    keys = {"sources": ["latest.txt"], "sanity_check_paths": {"files": ["latest.txt"]}, **keys}
    site.recipe("a", version, easyblock="Binary", **keys)


def test_a_url_that_stays_the_same_is_asked_again_for_each_version(site):
    for version in "1", "2":
        write_tree(site.root, {"server/latest.txt": version})
        unversioned(site, version, source_urls=[f"file://{site.root}/server"])
        site.run("build", f"a/{version}", "--offline", code=3)
        site.run("fetch", f"a/{version}")
    site.run("build", "a/1", "a/2", "--offline")
    assert [site.tree(f"a/{version}/latest.txt").read_text() for version in "12"] == ["1", "2"]
    assert not site.json("outdated")["modules"]


@pytest.mark.parametrize("evidence", ["note", "install"])
def test_a_file_that_was_placed_by_hand_serves_one_version(site, evidence):
    folder = site.prefix / "sources/a/a"
    for version in "1", "2":
        unversioned(site, version)
    write_tree(folder, {"latest.txt": "1"})
    site.run("build", "a/1")
    if evidence == "note":
        site.run("remove", "a/1")
    else:
        shutil.rmtree(folder / ".origins")
    assert "another version" in site.run("build", "a/2", code=3).stdout
    site.run("build", "a/1", "--rebuild")
    write_tree(folder, {"latest.txt": "2"})
    site.run("build", "a/2")
