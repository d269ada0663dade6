"""What is closed to others stays so in logs, reports, kept copies and archives."""

import os
import subprocess

import pytest
from harness import LMOD, module_load

SECRET = "SECRETCODE"


def open_files_with_secret(dir):
    closed = ["-not", "-perm", "-o=r", "-prune"]
    search = ["-type", "f", "-exec", "grep", "-l", SECRET, "{}", "+"]
    find = ["find", dir, "-mindepth", "1", *closed, "-o", *search]
    return subprocess.run(find, capture_output=True, text=True).stdout.split()


@pytest.mark.parametrize("end, code", [("", 0), ("; exit 77", 0), ("; false", 1)])
@pytest.mark.parametrize("command", [["test", "a/1.0"], ["build", "a", "--module-only"]])
def test_running_a_groups_install_again_shows_others_nothing(site, command, end, code):
    keys = {"group": str(os.getegid()), "postinstallcmds": [f"echo {SECRET} >%(installdir)s/key"]}
    tests = [{"name": "shows", "run": "cat $EBROOTA/key" + end}]
    site.recipe("a", tests=tests if command[0] == "test" else [], **keys)
    site.run("build", "a", "--tier", "none", umask=0o022)
    site.recipe("a", tests=tests, **keys)
    site.run(*command, code=code, umask=0o022)
    assert open_files_with_secret(site.prefix) == []


@pytest.mark.parametrize("sharing", [[], ["--umask", "002"]])
def test_a_kept_recipe_or_patch_is_no_more_open_than_the_original(site, sharing):
    (site.recipes / "key.patch").write_text(f"--- /dev/null\n+++ b/key.h\n@@ -0,0 +1 @@\n+{SECRET}\n")
    keys = {"patches": ["key.patch"], "files_to_copy": [[["Makefile"], "lib"]]}
    site.recipe("a", files={"Makefile": "all:\n"}, **keys)
    with open(site.recipes / "a-1.0.yaml", "a") as recipe:
        recipe.write(f"\n# {SECRET}\n")
    for name in "key.patch", "a-1.0.yaml":
        (site.recipes / name).chmod(0o600)
    for flags in [], ["--module-only"]:
        site.run("build", "a", *flags, *sharing, umask=0o022)
    assert open_files_with_secret(site.prefix) == []
    copies = site.tree("a/1.0").glob(".kiln/closed/*/*")
    assert [copy.stat().st_mode & 0o777 for copy in copies] == [0o600] * 3
    site.run("cache", "keygen", "key")
    site.run("cache", "push", "cache", "a", "--key", "key")
    site.prefix.rename(site.root / "first")
    assert site.json("build", "a", "--cache", "cache", "--trust", "key.pub")["results"][0]["from_cache"]
    assert subprocess.run(["grep", "-r", SECRET, site.tree("a/1.0")]).returncode == 1


def test_nothing_open_quotes_the_commands_of_a_closed_recipe(site):
    extension = site.extension("x")
    extension[2]["postinstallcmds"] = [f"true {SECRET}"]
    for end, flags, code in ("; false", [], 1), ("", [], 0), ("", ["--module-only"], 0):
        site.recipe("a", exts_list=[extension], postinstallcmds=[f"true {SECRET}{end}"]).chmod(0o600)
        site.run("build", "a", *flags, code=code, umask=0o022)
    assert open_files_with_secret(site.prefix) == []
    assert "exts_list" in site.tree("a/1.0/.kiln/resolved.yaml").read_text()


@pytest.mark.parametrize("way, code", [("--rebuild", 0), ("--module-only", 0), ("--rebuild", 1)])
def test_a_new_group_closes_what_earlier_builds_have_left(site, way, code):
    (site.root / "a-1.0.txt").write_text(SECRET)
    keys = {"easyblock": "Binary", "sources": [f"file://{site.root}/a-1.0.txt"]}
    keys["sanity_check_paths"] = {"files": ["a-1.0.txt"]}
    for end in "true", "true", "true", "false":
        site.recipe("a", postinstallcmds=[f"cat a-1.0.txt; {end}"], **keys)
        site.run("build", "a", "--rebuild", code=int(end == "false"), umask=0o022)
    site.recipe("a", group=str(os.getegid()), postinstallcmds=[f"exit {code}"], **keys)
    site.run("build", "a", way, code=code, umask=0o022)
    still_installed = [str(site.tree("a/1.0/a-1.0.txt"))] if code else []
    assert open_files_with_secret(site.prefix) == still_installed
    assert code or not [path for path in site.tree("a/1.0").rglob("*") if path.stat().st_mode & 0o007]


def test_a_failed_download_of_a_groups_recipe_shows_others_nothing(site):
    site.recipe("a", group=str(os.getegid()), sources=[f"file://{site.root}/{SECRET}/a-1.0.txt"])
    site.run("build", "a", code=1, umask=0o022)
    assert open_files_with_secret(site.prefix) == []


@pytest.mark.skipif(os.geteuid() != 0 or not os.path.exists(LMOD), reason="needs root and Lmod")
@pytest.mark.parametrize("syntax", ["lua", "tcl"])
def test_an_easyconfigs_group_may_have_a_message_for_others(open_site, syntax):
    site = open_site
    message = 'Ask "the desk" [at $5]'
    site.easyconfig("a", group=(str(os.getegid()), message))
    site.run("build", "a", "--module-syntax", syntax, umask=0o022)
    assert site.tree("a/1.0").stat().st_mode & 0o007 == 0
    assert module_load(site, "a/1.0", "echo $EBVERSIONA") == "1.0\n"
    load = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", LMOD, "bash", "load", "a/1.0"]
    environment = {"PATH": "/usr/bin:/bin", "HOME": "/", "MODULEPATH": str(site.prefix / "modules/all")}
    done = subprocess.run(load, env=environment, text=True, capture_output=True)
    assert message in " ".join(done.stderr.split()) and "EBVERSIONA" not in done.stdout


@pytest.mark.parametrize("closed", ["folder", "rules", "template", "constants"])
def test_nothing_open_quotes_a_closed_folder_policy_or_constant(site, closed):
    commands = {"folder": [f"true {SECRET}"], "template": ["true %(key)s"], "constants": "LICENCE"}
    recipe = site.recipe("a", postinstallcmds=commands.get(closed, ["true"]))
    recipe.write_text(recipe.read_text().replace('"LICENCE"', "LICENCE"))
    texts = {
        "template": f"rules: [{{template: {{key: {SECRET}}}}}]",
        "constants": f"LICENCE: [true {SECRET}]",
    }
    rule = f"rules: [{{add: {{postinstallcmds: [true {SECRET}]}}}}]"
    (site.root / "file").write_text(texts.get(closed, rule))
    (site.recipes if closed == "folder" else site.root / "file").chmod(0o700)
    flags = {"folder": [], "constants": ["--constants", "file"]}.get(closed, ["--rules", "file"])
    site.run("build", "a", *flags, umask=0o022)
    assert subprocess.run(["grep", "-rq", SECRET, site.prefix]).returncode == 0
    assert open_files_with_secret(site.prefix) == []
