import json
import shlex

import pytest
from fake_github import CONTRIBUTOR, MAINTAINER, git
from harness import write_tree
from slurm_lab import needs_slurm, slurm_lab

# One that is too large stays until kiln ends it.
HOG = "python3 -c \"import time; n = $(cat size); x = b'x' * (n << 20); time.sleep(600 * (n > 150))\""


def contribute(site, mib):
    write_tree(
        site.root / "mine",
        {
            "app.yaml": "name: app\nversion: 1.0\neasyblock: Bundle\nmoduleclass: tools\n"
            "dependencies: [base/1.0]\n"
            "sources: [{path: src}]\npatches: [size.patch]\n"
            f"postinstallcmds: [{json.dumps(HOG)}]\ntests: [{{name: t, run: 'test -d $EBROOTBASE'}}]\n",
            "src/size": "0\n",
            "size.patch": f"--- a/size\n+++ b/size\n@@ -1 +1 @@\n-0\n+{mib}\n",
        },
    )
    return site.root / "mine/app.yaml"


def open_branch(github, files):
    origin = github.folder / "site"
    git(origin, "checkout", "-q", "-B", f"change{len(github.pulls)}", "main")
    git(write_tree(origin, files), "add", ".")
    git(origin, "commit", "-q", "-m", "Change")
    github.pulls.append({"title": "Change", "head": f"site:change{len(github.pulls)}", "base": "main"})
    return len(github.pulls)


def whole_round(site, github):
    site.recipe("base")
    site.run("build", "base")
    contributor = {"GITHUB_TOKEN": "", "GH_TOKEN": CONTRIBUTOR}
    github.faults["create_pull"] = ["lost"]
    opened = site.json("pr new", contribute(site, 400), env=contributor)
    assert [pull["title"] for pull in github.pulls] == ["{tools}[system/system] app v1.0"]
    assert opened["files"] == [f"recipes/a/app/{name}" for name in ("app-1.0.yaml", "size.patch", "src/size")]

    site.run("pr", "test", 1, "--yes", "--memory", "150M", "--report-dir", "out", code=4)
    assert github.comments == []
    site.run("report", "out", "--pr", 1)
    lines = github.comments[0]["body"].splitlines()
    assert lines[1:4] == [
        "Test report by @maintainer",
        "**FAILED**",
        "Build succeeded for 0 out of 1 (1 recipes in this PR)",
    ]
    assert lines[5] == "See https://gist.example/0 for a full test report."
    assert "out of memory: python3 reached" in lines[7] and "points at the node" in lines[7]
    assert f"Commit tested: {opened['commit']}" in lines
    site.run("report", "out", "--pr", 1)
    assert (len(github.comments), len(github.gists)) == (1, 1)

    updated = site.json("pr update", 1, contribute(site, 1), env=contributor)
    assert updated["files"] == ["recipes/a/app/size.patch"]
    assert "has moved" in site.run("pr", "test", 1, "--yes", "--commit", opened["commit"], code=2).stderr
    for host in "one", "two", "two":
        site.run(
            "pr",
            "test",
            1,
            "--post",
            "--commit",
            updated["commit"][:8],
            stdin="y\n",
            env={"SLURMD_NODENAME": host},
        )
    assert "Tests, unit tier: 1 passed" in github.comments[-1]["body"]
    assert github.statuses[-1] == (updated["commit"], "success", "kiln/two")
    reports = site.json("pr status", 1)["reports"]
    assert [(one["status"], one["current"]) for one in reports] == [
        ("failed", False),
        ("success", True),
        ("success", True),
    ]
    assert [entry["module"] for entry in site.json("list")["modules"]] == ["base/1.0"]


def test_a_contributors_whole_round(site, github):
    whole_round(site, github)


def leave_a_fork_behind(site, github, files):
    """The contributor forks. Then the upstream gets a workflow and `files`."""
    site.env["GITHUB_TOKEN"] = CONTRIBUTOR
    site.run("pr", "new", site.recipe("earlier"))
    origin = write_tree(github.folder / "site", {".github/workflows/ci.yml": "on: push\n", **files})
    git(origin, "add", ".")
    git(origin, "commit", "-q", "-m", "Move on")
    return origin


def test_a_fork_that_is_behind_needs_no_workflow_scope(site, github):
    origin = leave_a_fork_behind(site, github, {"recipes/o/other/other-1.yaml": "name: other\n"})
    fork_main = git(github.folder / "contributor", "rev-parse", "main")
    opened = site.json("pr new", site.recipe("app"))
    assert git(origin, "rev-parse", "refs/pull/2/head") == opened["commit"]
    assert git(origin, "diff", "--name-only", "main...refs/pull/2/head") == "recipes/a/app/app-1.0.yaml"
    assert git(github.folder / "contributor", "rev-parse", "main") == fork_main


@pytest.mark.parametrize("theirs", ["recipes/a/app/app-1.0.yaml", "recipes/tools/app/app-0.9.yaml"])
def test_a_fork_must_be_synced_if_the_change_would_differ_on_it(site, github, theirs):
    leave_a_fork_behind(site, github, {theirs: "name: app\n"})
    assert "Sync fork" in site.run("pr", "new", site.recipe("app"), code=5).stderr
    assert len(github.pulls) == 1


def test_an_update_mirrors_a_source_folder(site, github):
    recipe = contribute(site, 1)
    extra = write_tree(recipe.parent, {"src/extra": "x"}) / "src/extra"
    site.run("pr", "new", recipe)
    assert "nothing to commit" in site.run("pr", "update", 1, recipe, code=2).stderr
    extra.unlink()
    assert site.json("pr update", 1, recipe)["files"] == ["recipes/a/app/src/extra"]


def test_a_broken_recipe_is_reported_and_other_yaml_is_ignored(site, github):
    files = {"a.yaml": "name: a\nversion: 1\ndependencies: [nope/1]\n", "conda/meta.yaml": "{% set v = 1 %}"}
    site.run("pr", "test", open_branch(github, files), "--yes", "--post", code=1)
    body = github.comments[0]["body"]
    assert "0 out of 1 (1 recipes" in body and "a.yaml:3: a/1 needs nope/1" in body
    assert "points at the recipe" in body


def test_nothing_runs_without_a_yes(site, github):
    number = open_branch(
        github, {"a.yaml": f"name: a\nversion: 1\neasyblock: Bundle\npostinstallcmds: touch {site.root}/ran"}
    )
    asked = site.run("pr", "test", number, stdin="", code=2).stderr
    assert "Author: site" in asked and "a.yaml" in asked and not (site.root / "ran").exists()


def test_a_changed_constant_patch_or_source_counts_for_its_users(site, github):
    bundle = "version: 1\neasyblock: Bundle\n"
    origin = write_tree(
        github.folder / "site",
        {
            "recipes/c/c.yaml": f"name: c\n{bundle}description: GREETING",
            "recipes/idle.yaml": f"name: idle\n{bundle}",
            "recipes/s/s.yaml": f"name: s\n{bundle}sources: [{{path: src}}]",
            "recipes/s/src/x": "1",
            "recipes/p.yaml": f"name: p\n{bundle}postinstallpatches: [[note.txt, .]]",
            "recipes/note.txt": "1",
        },
    )
    git(origin, "add", ".")
    git(origin, "commit", "-q", "-m", "More")
    for file, text, module in [
        ("constants.yaml", "GREETING: hi", "c/1"),
        ("s/src/x", "2", "s/1"),
        ("note.txt", "2", "p/1"),
    ]:
        number = open_branch(github, {f"recipes/{file}": text, "mkdocs.yml": "site_name: x"})
        assert [result["module"] for result in site.json("pr test", number, "--yes")["results"]] == [module]


def test_the_token_reaches_no_step_and_no_file(site, github):
    look = "env; tr '\\\\0' '\\\\n' < /proc/$(cut -d' ' -f4 /proc/$PPID/stat)/environ; false"
    number = open_branch(
        github, {"a.yaml": f'name: a\nversion: 1\neasyblock: Bundle\npostinstallcmds: "{look}"'}
    )
    result = site.json("pr test", number, "--yes", "--post", "--keep-env", "*", code=1)
    assert "KILN_REPO" in open(result["results"][0]["failure"]["log"]).read()
    assert not [
        file for file in site.root.rglob("*") if file.is_file() and MAINTAINER.encode() in file.read_bytes()
    ]


@pytest.mark.parametrize(
    "keys, message", [({"soruces": []}, "sources"), ({"patches": ["gone.patch"]}, "gone.patch")]
)
def test_a_faulty_recipe_opens_nothing(site, github, keys, message):
    assert message in site.run("pr", "new", site.recipe("a", **keys), code=2).stderr
    assert github.requests == []


@needs_slurm
def test_through_slurm(site, github, tmp_path_factory):
    site.recipe("base")
    site.run("build", "base")
    number = open_branch(github, {"a.yaml": "name: a\nversion: 1\neasyblock: Bundle\ndependencies: base/1.0"})
    with slurm_lab(tmp_path_factory.mktemp("lab")) as lab:
        # kiln stays where the stand-in GitHub is, and only Slurm's commands enter the lab.
        shims = {
            name: f'#!/bin/sh\nexec {shlex.join(lab.enter)} /usr/bin/{name} "$@"\n'
            for name in ("sbatch", "squeue", "scancel", "scontrol", "sinfo")
        }
        site.env.update(lab.env, PATH=f"{write_tree(site.root / 'bin', shims)}:{lab.env['PATH']}")
        record = site.json("pr test", number, "--yes", "--post", "--slurm")
    assert record["results"][1]["job_id"] and "**SUCCESS**" in github.comments[0]["body"]
    assert not site.tree("a/1").exists()


def test_a_test_takes_its_dependencies_from_the_cache(site, github):
    site.recipe("base", postinstallcmds=[f"echo built >> {site.root}/log"])
    site.run("build", "base")
    site.run("cache", "keygen", "key")
    site.run("cache", "push", "cache", "--key=key")
    site.run("remove", "base")
    recipe = "name: app\nversion: 1.0\neasyblock: Bundle\ndependencies: [base/1.0]\n"
    number = open_branch(github, {"recipes/app-1.0.yaml": recipe})
    record = site.json("pr test", number, "--yes", "--cache=cache", "--trust=key.pub")
    assert [result["status"] for result in record["results"]] == ["skipped", "success"]
    assert (site.root / "log").read_text() == "built\n" and site.installed() == ["base/1.0"]
