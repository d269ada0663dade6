import json

from harness import by_name, wait_until, write_tree


def test_remove_refuses_what_others_need_to_run(site):
    for name in ("lib", "tool"):
        site.recipe(name)
    site.easyconfig("app", dependencies=[("lib", "1.0")], builddependencies=[("tool", "1.0")])
    site.run("build", "app")
    assert site.json("remove", "lib", "tool", code=3)["needed_by"] == {"lib/1.0": ["app/1.0"]}
    site.run("remove", "tool", "--dry-run")
    assert site.installed() == ["app/1.0", "lib/1.0", "tool/1.0"]
    site.run("remove", "tool")
    assert site.run("remove", "lib", "app").stdout.startswith("removed app/1.0\nremoved lib/1.0\n")
    assert site.installed() == [] and not list((site.prefix / "modules").glob("*/*/*"))
    assert len(site.json("clean")["removed"]) == 3


def test_another_tools_module_and_a_running_build_count_as_dependents(site):
    site.recipe("lib")
    site.recipe("slow", dependencies=["lib"], postinstallcmds=[f"touch {site.root}/started; sleep 100"])
    write_tree(site.prefix / "modules/all", {"theirs/2.lua": 'depends_on("lib/1.0")\n'})
    with site.start("build", "slow") as build:
        wait_until((site.root / "started").exists)
        needed_by = site.json("remove", "lib", code=3)["needed_by"]
        build.kill()
    assert needed_by == {"lib/1.0": ["slow/1.0 (being built)", "theirs/2"]}
    assert "did not install" in site.run("remove", "theirs/2", code=2).stderr


def test_a_toolchain_goes_with_its_dependents_and_orphans_after_the_list_is_shown(site):
    for name in "cc", "tool", "lib", "kept":
        site.recipe(name)
    site.recipe("app", dependencies=["cc", "lib", "kept"], builddependencies=["tool"])
    site.recipe("top", dependencies=["app"])
    site.run("build", "top", "cc")
    site.run("build", "kept")
    assert site.json("remove", "--orphans")["removed"] == []
    asked = site.run("remove", "cc", "--with-dependents", "--orphans", code=3, stdin="n\n").stderr
    assert asked.index("top/1.0") < asked.index("app/1.0") < asked.index("cc/1.0")
    assert len(site.installed()) == 6
    site.run("remove", "cc", "--with-dependents", stdin="y\n")
    assert site.json("remove", "--orphans", "--yes")["removed"] == ["lib/1.0", "tool/1.0"]
    assert site.installed() == ["kept/1.0"]
    assert "--orphans" in site.run("remove", code=2).stderr


def test_a_name_with_several_versions_is_not_guessed(site):
    site.run("build", site.recipe("a", "1"), site.recipe("a", "2"))
    assert "say which: a/1, a/2" in site.run("remove", "a", code=2).stderr


def test_a_newer_format_is_refused_by_name(site):
    site.run("build", site.recipe("a"))
    record = site.tree("a/1.0") / ".kiln/install.json"
    record.write_text(json.dumps({**json.loads(record.read_text()), "schema": 2}))
    (site.root / "facts.json").write_text(json.dumps({**site.json("probe"), "schema": 2}))
    for words in (["list"], ["remove", "a"], ["test", "a"], ["check", "a", "--facts", "facts.json"]):
        assert "newer kiln" in site.run(*words, code=2).stderr
    assert "newer kiln" in by_name(site.json("verify", code=1)["findings"])["install record"]["found"]
    assert record.exists()


def test_an_install_with_the_first_fields_of_format_1_opens_whole(site):
    tree = site.tree("a/1.0")
    spec = {
        "name": "a",
        "version": "1.0",
        "description": "",
        "homepage": "",
        "category": "",
        "load_message": "",
        "dependencies": [],
        "variables": {"EBROOTA": str(tree)},
        "paths": {"PATH": [f"{tree}/bin"]},
    }
    test = {"name": "runs", "run": "a", "tier": "unit", "timeout_seconds": 600.0, "requirements": None}
    record = {
        "schema": 1,
        "module": "a/1.0",
        "transaction": "0",
        "installed_at": "2026-12-25T10:00:00Z",
        "kiln_version": "0.1.0",
        "host": "node",
        "microarchitecture": "x86_64",
        "recipe_file": "",
        "recipe_digest": "",
        "python": "",
        "build_dependencies": [],
        "cuda_compute_capabilities": [],
        "adopted": {"version": "", "vars": {}, "paths": {}},
        "spec": spec,
        "tests": [test],
    }
    write_tree(tree, {"bin/a": "#!/bin/sh\n", ".kiln/install.json": json.dumps(record)})
    write_tree(site.prefix, {"modules/all/a/1.0.lua": '-- Written by kiln.\nsetenv("EBVERSIONA", "1.0")\n'})
    site.run("build", site.recipe("b", dependencies=["a/1.0"], sanity_check_commands=["a"]))
    assert site.json("test", "a")["results"][0]["tests"][0]["status"] == "passed"
    assert by_name(site.json("verify", "a")["findings"])["files"]["status"] == "unknown"


def test_an_edited_source_or_patch_is_noticed(site):
    site.recipe("a", files={"bin/a": "#!/bin/sh\n"}, skipsteps=["build"], files_to_copy=["bin"])
    site.run("build", "a")
    assert "changed" not in site.run("build", "a").stderr
    write_tree(site.recipes / "a-src", {"bin/a": "#!/bin/bash\n"})
    assert "sources or patches that have changed" in site.run("build", "a").stderr
    assert by_name(site.json("check", "a")["findings"])["recipe of a/1.0"]["status"] == "warning"
