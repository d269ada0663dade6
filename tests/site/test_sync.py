import json
import shutil
import subprocess

import pytest
from harness import LMOD, as_user, built, by_name, module_load, needs_namespaces, needs_root, write_tree

pytestmark = needs_namespaces


def writes(text, name="mark"):
    return [f"echo {text} > %(installdir)s/{name}"]


@pytest.fixture
def wanted(site):
    site.recipe("lib", postinstallcmds=writes("one"))
    site.recipe("app", dependencies=["lib"], postinstallcmds=["cp $EBROOTLIB/mark %(installdir)s"])
    site.recipe("other")
    return site.site_file("app", "other/1.0")


def test_sync_builds_what_is_missing_and_then_nothing(site, wanted):
    assert site.run("sync", wanted, "--dry-run").stdout == "+ lib/1.0\n+ app/1.0\n+ other/1.0\n"
    assert not site.prefix.exists() and not (site.root / "site.lock").exists()
    assert built(site.json("sync", wanted)) == ["app/1.0", "lib/1.0", "other/1.0"]
    [tree] = json.loads((site.root / "site.lock").read_text())["trees"]
    installed = {entry["module"]: entry["inputs"] for entry in site.json("list")["modules"]}
    assert {entry["module"]: entry["inputs"] for entry in tree["modules"]} == installed
    assert built(site.json("sync", wanted, "--locked")) == []
    assert site.run("sync", wanted, "--dry-run").stdout == "Nothing to do.\n"


def test_a_change_outdates_the_dependents_and_update_mends_them(site, wanted):
    site.run("sync", wanted)
    site.recipe("lib", postinstallcmds=writes("two"))
    expected = {"lib/1.0": ["postinstallcmds has changed"], "app/1.0": ["lib/1.0 is outdated"]}
    for words in [], [wanted]:
        assert {one["module"]: one["reasons"] for one in site.json("outdated", *words)["modules"]} == expected
    [finding] = [
        one for one in site.json("sync", wanted, "--locked", code=3)["findings"] if one["name"] == "lock"
    ]
    assert finding["found"] == "app/1.0: a dependency differs\nlib/1.0: its recipe, rules or easyblock differ"
    assert "Outdated: 2 installs" in site.run("sync", wanted).stdout
    assert "add --update" in site.run("sync", wanted, "--locked", code=3).stdout
    assert built(site.json("sync", wanted, "--locked", "--update")) == ["app/1.0", "lib/1.0"]
    assert (site.tree("app/1.0") / "mark").read_text() == "two\n"
    assert site.json("outdated")["modules"] == []


@pytest.mark.parametrize("use_pip", [True, False])
def test_a_new_licence_of_a_python_package_reaches_the_bill_of_materials(site, use_pip):
    setup = "from setuptools import setup; setup(name='pa', version='1.0', py_modules=['pa'])"
    write_tree(site.recipes / "pa", {"setup.py": setup, "pa.py": ""})
    keys = dict(easyblock="PythonPackage", sources=[{"path": "pa"}], use_pip=use_pip)
    site.recipe("pa", software_license="MIT", **keys)
    wanted = site.site_file("pa")
    site.run("sync", wanted)
    site.recipe("pa", software_license="Zlib", **keys)
    assert "only its module" in site.run("sync", wanted, "--update", "--dry-run").stdout
    site.run("sync", wanted, "--update")
    assert "Zlib" in site.run("sbom").stdout


def test_installs_that_use_and_filter_deps_have_shaped_are_current_without_them(site):
    for name, version in ("CUDA", "12.1"), ("CUDA", "12.6"), ("zlib", "1.0"):
        site.recipe(name, version)
    site.recipe("app", dependencies=["CUDA/12.1", "zlib/1.0"], versionsuffix="-CUDA-%(cudaver)s")
    record = site.json("build", "app", "--use", "CUDA/12.6", "--filter-deps", "zlib")
    assert built(record) == ["CUDA/12.6", "app/1.0-CUDA-12.6"]
    report = site.json("outdated")
    assert report["modules"] == report["unchecked"] == []


def test_a_prune_keeps_what_a_module_loads_in_any_way(site):
    names = ["by-hand", "by-footer", "by-name", "by-top", "by-deep", "idle"]
    for name in names:
        site.recipe(name)
    external = [["by-name", "EXTERNAL_MODULE"]]
    site.recipe("app", modluafooter='depends_on("by-footer/1.0")', dependencies=external)
    site.env["LMOD_CMD"] = LMOD
    site.run("sync", site.site_file(*names))
    site.run("sync", site.site_file("app"))
    own = {"own/1.lua": 'load(pathJoin("by-hand", "1.0"))', "StdEnv.lua": 'load("by-top")'}
    write_tree(site.prefix / "modules/all", {**own, "site/tools/1.lua": 'depends_on_any("by-deep/1.0")'})
    assert site.json("sync", site.site_file("app"), "--prune")["removed"] == ["idle/1.0"]


@pytest.mark.parametrize("way", ["targets", "stage"])
def test_the_live_tree_on_the_module_path_does_not_stand_in_for_a_new_one(site, way):
    site.recipe("lib", dialect="easybuild")
    site.recipe("app", dialect="easybuild", dependencies=["lib/1.0"])
    site.run("sync", site.site_file("app", "lib"))
    site.env["MODULEPATH"] = str(site.prefix / "modules/all")
    if way == "targets":
        record = site.json("sync", site.site_file("app", targets={"x86_64": {}}))
    else:
        record = site.json("sync", site.site_file("app"), "--prefix", site.root / "stage")
    assert built(record) == ["app/1.0", "lib/1.0"]


def test_a_new_target_gets_the_locked_versions_and_no_logins_until_it_is_whole(site):
    site.recipe("app", "1.0")
    site.run("sync", site.site_file("app", targets={"x86_64": {}}))
    site.recipe("app", "2.0")
    wanted = site.site_file("app", targets={"x86_64": {}, "x86_64_v2": {}})
    site.recipe("app", "1.0", postinstallcmds=["false"])
    site.run("sync", wanted, code=1)
    assert "x86_64_v2" not in (site.prefix / "init.sh").read_text()
    site.recipe("app", "1.0")
    assert built(site.json("sync", wanted)) == ["app/1.0"]
    assert "x86_64_v2" in (site.prefix / "init.sh").read_text()


def test_a_lowered_cpu_reaches_logins_only_with_the_update(site):
    site.recipe("GCCcore", "12.2.0")
    site.recipe("app", toolchain="GCCcore/12.2.0")
    site.run("sync", site.site_file("app", targets={"old": {"cpu": "x86_64_v2"}}))
    lowered = site.site_file("app", targets={"old": {"cpu": "x86_64"}})
    site.run("sync", lowered)
    assert "sse4_2" in (site.prefix / "init.sh").read_text()
    site.run("sync", lowered, "--update")
    assert "sse4_2" not in (site.prefix / "init.sh").read_text()


@needs_root
def test_a_group_that_is_set_later_reaches_new_folders_and_modules(site):
    site.run("build", site.recipe("old", "1.0"))
    for name in "old", "new":
        site.run("build", site.recipe(name, "2.0"), "--group", "daemon")
        assert (site.prefix / f"modules/all/{name}/2.0.lua").group() == "daemon"
        assert (site.prefix / "software" / name).group() == "daemon"


def test_the_script_of_a_failed_step_holds_no_value_of_keep_env(site):
    recipe = site.recipe("app", postinstallcmds=["false"])
    site.run("build", recipe, "--keep-env", "SERIAL", env={"SERIAL": "hush-1234"}, code=1)
    [script] = site.prefix.glob(".kiln/runs/*/app/1.0/*.sh")
    assert 'SERIAL="$SERIAL"' in script.read_text() and "hush" not in script.read_text()


def test_outdated_reads_the_constants_beside_a_recipe_that_is_not_on_the_path(site):
    recipe = "name: a\nversion: 1\neasyblock: Bundle\nmodextravars: {X: OWN}"
    write_tree(site.root / "aside", {"constants.yaml": "OWN: value", "a-1.yaml": recipe})
    site.run("build", site.root / "aside/a-1.yaml")
    assert site.json("outdated")["modules"] == []


def test_lint_finds_a_double_entry_and_a_faulty_dependency(site, wanted):
    site.recipe("lib", soruces=[])
    said = site.run("lint", site.site_file("app", "other", "other/1.0"), code=2)
    assert "soruces" in said.stdout + said.stderr and "has other/1.0 already" in said.stdout + said.stderr


def test_a_rebuilt_library_leaves_its_dependents_stale(site, wanted):
    site.run("sync", wanted)
    site.run("build", "--rebuild", site.recipe("lib", postinstallcmds=writes("two")))
    [stale] = site.json("outdated")["modules"]
    assert (stale["module"], stale["reasons"]) == ("app/1.0", ["lib/1.0 (built again from other inputs)"])
    assert built(site.json("build", "app", "--update")) == ["app/1.0"]
    (site.recipes / "other-1.0.yaml").unlink()
    assert [one["module"] for one in site.json("outdated")["unchecked"]] == ["other/1.0"]


def test_a_new_description_renews_only_the_module(site, wanted):
    site.run("sync", wanted)
    before = (site.tree("lib/1.0") / "mark").stat().st_ino
    site.recipe("lib", postinstallcmds=writes("one"), description="Better words")
    assert built(site.json("sync", wanted, "--update")) == ["lib/1.0"]
    assert (site.tree("lib/1.0") / "mark").stat().st_ino == before
    assert "Better words" in (site.prefix / "modules/all/lib/1.0.lua").read_text()
    assert site.json("outdated")["modules"] == []


def test_the_lock_gives_the_same_inputs_elsewhere_despite_newer_recipes(site, wanted):
    site.run("sync", wanted)
    first = site.json("list")["modules"]
    site.recipe("lib", "2.0", postinstallcmds=writes("new"))
    site.recipe("app", "2.0", dependencies=["lib"])
    site.prefix = site.root / "elsewhere"
    site.run("sync", wanted, "--locked")
    assert [one["inputs"] for one in site.json("list")["modules"]] == [one["inputs"] for one in first]
    record = site.json("sync", wanted, "--update", "--prune")
    assert (built(record), record["removed"]) == (["app/2.0", "lib/2.0"], ["app/1.0", "lib/1.0"])


def test_a_missing_recipe_does_not_take_a_name_back_to_an_older_version(site):
    site.recipe("a", "1.9")
    newest = site.recipe("a", "1.10")
    site.run("sync", site.site_file("a"))
    newest.unlink()
    assert "--update goes back to 1.9" in site.run("sync", "site.yaml", "--prune", code=2).stderr
    site.recipe("a", "2")
    assert site.json("sync", "site.yaml", "--prune")["removed"] == ["a/1.10"]


def test_the_lock_holds_a_download_that_has_no_checksum(site):
    site.source("a", "1.0", {"file": "one"})
    upstream = site.root / "upstream"
    upstream.mkdir()
    shutil.move(site.recipes / "a-1.0.tar.gz", upstream)
    site.recipe("a", sources=["a-1.0.tar.gz"], source_urls=[f"file://{upstream}"])
    site.run("sync", site.site_file("a"))
    site.prefix = site.root / "second"
    site.run("sync", "site.yaml", "--locked")
    site.source("a", "1.0", {"file": "two"})
    shutil.move(site.recipes / "a-1.0.tar.gz", upstream / "a-1.0.tar.gz")
    site.prefix = site.root / "third"
    assert "the content of a-1.0.tar.gz" in site.run("sync", "site.yaml", "--locked", code=3).stdout
    assert site.installed() == []
    # With a cache, the source is fetched only when that turns out not to have the module.
    site.prefix = site.root / "fourth"
    site.run("cache", "keygen", "key")
    assert site.json("sync", "site.yaml", "--locked", "--cache=.", "--trust=key.pub", code=1)["lock_changes"]


@pytest.mark.parametrize(
    "fault", [{"postinstallcmds": ["false"]}, {"requires": {"programs": ["no-such-tool"]}}]
)
def test_one_failure_stops_only_its_dependents_and_prunes_nothing(site, wanted, fault):
    site.run("build", site.recipe("old"))
    site.recipe("lib", **fault)
    results = by_name(site.json("sync", wanted, "--prune", code=1)["results"], "module")
    assert [results[f"{name}/1.0"]["status"] for name in ("lib", "app", "other")] == [
        "failed",
        "skipped",
        "success",
    ]
    assert site.installed() == ["old/1.0", "other/1.0"]


def test_prune_keeps_what_is_still_loaded_and_what_is_not_kilns(site, wanted):
    site.run("sync", wanted)
    site.run("build", site.recipe("spare"), site.recipe("theirs-needs"))
    write_tree(site.prefix, {"modules/all/theirs/2.lua": 'load("theirs-needs")\n', "software/theirs/2/x": ""})
    site.recipe("app")  # the install still loads lib
    site.site_file("app")
    shutil.copytree(site.tree("spare/1.0"), site.tree("spare/backup"))
    for words in ["--dry-run"], []:
        assert site.json("sync", wanted, "--prune", *words)["removed"] == ["other/1.0", "spare/1.0"]
    shutil.rmtree(site.tree("spare/backup"))
    assert site.json("sync", wanted, "--prune", "--update", "--dry-run")["removed"][0] == "lib/1.0"
    assert site.json("sync", wanted, "--prune", "--update")["removed"] == ["lib/1.0"]
    assert site.installed() == ["app/1.0", "theirs-needs/1.0"] and (site.tree("theirs/2") / "x").exists()


def test_options_and_rules_hold_for_their_entry_alone(site):
    site.recipe("GCCcore", "12", easyblock="Toolchain")
    for name, needs in ("lib", []), ("app", ["lib/1.0", "gone/1"]), ("top", ["app/1.0"]):
        site.recipe(
            name,
            toolchain={"name": "GCCcore", "version": "12"},
            dependencies=needs,
            postinstallcmds=writes("$CFLAGS"),
        )
    write_tree(site.root, {"own.yaml": "rules: [{add: {postinstallcmds: ['touch %(installdir)s/file']}}]"})
    own = {
        "options": {"optarch": "-mtune=generic", "filter-deps": ["gone"]},
        "rules": ["own.yaml", {"add": {"postinstallcmds": writes("x", "inline")}}],
    }
    wanted = site.site_file("top", {"app": own}, optarch="-mno-avx")
    site.run("sync", wanted)
    trees = {name: site.tree(f"{name}/1.0-GCCcore-12") for name in ("lib", "app", "top")}
    assert ["-mno-avx" in (tree / "mark").read_text() for tree in trees.values()] == [True, False, True]
    assert [(tree / "file").exists() and (tree / "inline").exists() for tree in trees.values()] == [0, 1, 0]
    assert site.json("outdated", wanted)["modules"] == []


def test_an_easystack_file_is_taken_as_it_is(site):
    site.easyconfig("a")
    site.easyconfig("a", "2.0")
    site.easyconfig("b", toolchain={"name": "GCCcore", "version": "12"}, label="-GCCcore-12")
    text = """easyconfigs:
      - a-1.0:
          options: {'debug': True, 'set-default-module': True}
      - a-2.0.eb:
      - b-1.0-GCCcore-12.eb:
          options:
            try-toolchain: system,system
            hidden: True
    """
    write_tree(site.root, {"wanted.yml": text})
    assert "* a/1.0" in site.run("sync", "wanted.yml", "--dry-run").stdout
    assert built(site.json("sync", "wanted.yml")) == ["a/1.0", "a/2.0", "b/1.0"]
    assert module_load(site, "a", "echo $EBVERSIONA") == "1.0\n"
    assert (site.prefix / "modules/all/b/.1.0.lua").exists() and (site.root / "wanted.lock").exists()
    assert site.json("outdated")["unchecked"] == []
    site.run("remove", "a/1.0")
    assert module_load(site, "a", "echo $EBVERSIONA") == "2.0\n"


def test_sync_builds_in_the_sandbox_unless_told_not_to(site):
    del site.env["KILN_WRITABLE"]
    site.recipe("a", postinstallcmds=[f"touch {site.root}/outside"])
    [result] = site.json("sync", site.site_file("a"), code=1)["results"]
    assert (result["failure"]["step"], result["cause"]) == ("postinstall", "permission")
    assert "Read-only file system" in result["reason"] and not (site.root / "outside").exists()
    assert built(site.json("sync", "site.yaml", "--no-sandbox")) == ["a/1.0"]
    assert (site.root / "outside").exists()


def test_each_target_has_a_tree_and_a_login_picks_the_best(site):
    cpu = site.json("probe")["cpu"]
    if cpu["architecture"] != "x86_64" or cpu["microarchitecture"] in ("x86_64", "mic_knl"):
        pytest.skip("the targets are those of x86-64")
    site.easyconfig("GCCcore", "12", easyblock="Toolchain")
    site.easyconfig(
        "a",
        toolchain={"name": "GCCcore", "version": "12"},
        label="-GCCcore-12",
        postinstallcmds=writes("$CFLAGS"),
    )
    targets = {
        "x86_64": None,
        "x86_64_v2": {},
        "a100": {"cpu": "x86_64", "cuda-compute-capabilities": "8.0"},
        "mic_knl": {},
    }
    wanted = site.site_file("a", targets=targets)
    site.run("sync", wanted, "--target", "x86_64")
    record = site.json("sync", wanted, code=3, env={"MODULEPATH": f"{site.prefix}/x86_64/modules/all"})
    assert [target["status"] for target in record["targets"]] == ["success"] * 3 + ["failed"]
    assert "-march=x86-64-v2" in (site.prefix / "x86_64_v2/software/a/1.0-GCCcore-12/mark").read_text()

    assert "a tree for each target" in site.run("list", "--depends-on=a", code=2).stderr

    def login(gpus, before=""):
        write_tree(site.root, {"bin/nvidia-smi": f"#!/bin/sh\nprintf '{gpus}'\n"})
        script = f'set -eu; {before} . {site.prefix}/init.sh; echo "$KILN_TREE $MODULEPATH"'
        return subprocess.check_output(
            ["sh", "-c", script], env={"PATH": f"{site.root}/bin:/usr/bin:/bin"}, text=True
        ).split()

    assert login("") == ["x86_64_v2", f"{site.prefix}/x86_64_v2/modules/all"]
    assert [login(gpus)[0] for gpus in ("8.6\\n8.0\\n", "9.0\\n", "8.0\\n7.5\\n")] == ["a100"] + [
        "x86_64_v2"
    ] * 2
    inherited = f"MODULEPATH={site.prefix}/a100/modules/all:/mine KILN_TARGET=x86_64;"
    assert login("", inherited) == ["x86_64", f"{site.prefix}/x86_64/modules/all:/mine"]
    subprocess.run(["shellcheck", site.prefix / "init.sh"], check=True)


def test_a_new_extension_is_built_alone(site):
    def bundle(*names):
        exts = [site.extension(name, then=f"echo %(name)s >> {site.root}/log") for name in names]
        (site.root / "log").write_text("")
        site.run("build", "--update", site.recipe("all", exts_list=exts))
        assert sorted(file.name for file in (site.tree("all/1.0") / "bin").iterdir()) == sorted(names)
        return (site.root / "log").read_text().split()

    assert bundle("a", "c") == ["a", "c"]
    assert bundle("a", "b", "c") == ["b"]
    assert module_load(site, "all/1.0", "echo $EBEXTSLISTALL") == "a-1,b-1,c-1\n"
    assert site.json("verify")["ok"] and site.json("outdated")["modules"] == []
    assert bundle("a", "b", "d") == ["a", "b", "d"]


@needs_root
def test_read_only_installs_can_be_tested_updated_and_removed(open_site):
    site = as_user(open_site, 4001)
    site.recipe("a", postinstallcmds=writes("one"), tests=[{"name": "t", "run": "test ! -w $EBROOTA/mark"}])
    wanted = site.site_file("a", **{"read-only": True, "tier": "none"})
    site.run("sync", wanted)
    site.run("test", "a")
    site.recipe("a", postinstallcmds=writes("two"))
    site.run("sync", wanted, "--update")
    assert (site.tree("a/1.0") / "mark").read_text() == "two\n"
    assert [path.stat().st_mode & 0o222 for path in (site.tree("a/1.0"), site.tree("a/1.0") / "mark")] == [
        0,
        0,
    ]
    site.run("sync", site.site_file(), "--prune")
    site.run("clean")
    assert list((site.prefix / "software/a").iterdir()) == []


@pytest.mark.parametrize("apart", [False, True])
def test_the_prefix_of_targets_is_cleaned_as_a_whole_and_never_called_empty(site, apart):
    if apart:
        site.env["KILN_INSTALLPATH_SOFTWARE"] = str(site.root / "software")
    site.recipe("old")
    site.recipe("new")
    keys = {"targets": {"one": {"cpu": "x86_64"}, "two": {"cpu": "x86_64"}}, "no_sandbox": True}
    site.run("sync", site.site_file("old", **keys))
    site.run("sync", site.site_file("new", **keys), "--prune")
    assert len([path for path in site.json("clean")["removed"] if "/old/.1.0.old-" in path]) == 2
    for command in ["list"], ["verify"], ["outdated"], ["test", "new"], ["remove", "--orphans"]:
        assert "has a tree for each target" in site.run(*command, code=2).stderr


def test_an_answer_about_the_tree_from_before_the_targets_says_so(site):
    site.recipe("app")
    site.run("sync", site.site_file("app", no_sandbox=True))
    site.run("sync", site.site_file("app", no_sandbox=True, targets={"x86_64": {}}))
    assert "has a tree for each target" in site.run("verify").stderr
