"""The commands that take a site file and build nothing."""
import json
import os
import re
import shutil

from harness import tarball


def served(site, name, version="1.0", **keys):
    """A recipe whose source must be fetched from a folder."""
    data, digest = tarball({f"{name}/lib/file": version})
    (site.root / "server").mkdir(exist_ok=True)
    (site.root / f"server/{name}-{version}.tar.gz").write_bytes(data)
    source = {"sources": [f"{name}-{version}.tar.gz"], "source_urls": [f"file://{site.root}/server"]}
    return site.recipe(name, version, easyblock="Tarball", checksums=[digest], **source, **keys)


def test_fetch_gets_all_that_an_offline_sync_needs(site):
    served(site, "lib")
    served(site, "app", dependencies=["lib/1.0"])
    file = site.site_file("app", prefix="tree", no_sandbox=True)
    assert "lib-1.0.tar.gz" in site.run("sync", file, "--offline", "--dry-run", code=3).stdout
    assert "lib-1.0.tar.gz" in site.run("check", file, "--offline", code=3).stdout
    site.run("fetch", file)
    site.run("sync", file, "--offline")
    assert "0 out of 0" not in site.run("sync", file, "--offline").stdout

    served(site, "app", "2.0", dependencies=["lib/1.0"])
    assert [step["module"] for step in site.json("plan", file)["steps"]] == ["lib/1.0", "app/1.0"]
    served(site, "lib", description="Another")
    assert re.search(r"to update +lib/1.0", site.run("plan", file, "--update").stdout)
    site.run("fetch", file, "--update")
    site.run("sync", file, "--offline", "--update")
    assert (site.root / "tree/software/app/2.0/lib/file").read_text() == "2.0"


def test_a_plan_has_the_inputs_that_the_lock_gets_for_each_target(site):
    site.recipe("app")
    file = site.site_file("app", targets={"x86_64": {}, "x86_64_v2": {"keep-env": "HOME"}})
    steps = site.json("plan", file)["steps"]
    assert [step["target"] for step in steps] == ["x86_64", "x86_64_v2"]
    site.run("sync", file, "--lock-only")
    lock = json.dumps(json.loads((site.root / "site.lock").read_text()))
    assert all(step["inputs"] in lock for step in steps)
    assert len(site.json("plan", file, "--target", "x86_64")["steps"]) == 1


def test_lint_knows_a_site_file_in_a_folder(site):
    site.recipe("app")
    (site.recipes / "site.yaml").write_text("modules:\n- app\n- ap\nrules: []\n")
    (problem,) = site.json("lint", site.recipes, code=2)["problems"]
    assert (problem["file"], problem["line"]) == (str(site.recipes / "site.yaml"), 3)


def test_a_sync_that_cannot_write_its_lock_builds_nothing(site):
    site.recipe("app")
    (site.root / "closed").mkdir()
    file = site.site_file("app").rename(site.root / "closed/site.yaml")
    file.parent.chmod(0o555)
    if os.geteuid() == 0:
        site.wrap = ["setpriv", "--bounding-set", "-dac_override", "--inh-caps", "-dac_override"]
    for flags in [], ["--dry-run"], ["--lock-only"]:
        assert "cannot write the lock" in site.run("sync", file, *flags, code=3).stderr
    assert site.installed() == []


def test_check_and_sync_agree_about_the_cache(site):
    served(site, "app")
    file = site.site_file("app", no_sandbox=True)
    site.run("sync", file)
    for key in "key", "other":
        site.run("cache", "keygen", key)
    site.run("cache", "push", "cache", "--key", "key")
    shutil.rmtree(site.prefix)
    second_cluster = ["--offline", "--cache", "cache", "--trust"]

    site.run("check", file, *second_cluster, "other.pub", code=3)
    (result,) = site.json("sync", file, *second_cluster, "other.pub", code=3)["results"]
    assert "no trusted key" in result["cache_miss"]
    site.run("check", file, *second_cluster, "key.pub")
    site.run("sync", file, *second_cluster, "key.pub")
    site.run("check", file, "--offline")


def test_lint_finds_two_defaults_of_one_name(site):
    site.recipe("app", "1")
    site.recipe("app", "2")
    file = site.site_file({"app/1": {"default": True}}, {"app/2": {"default": True}})
    assert "is the default already" in site.run("lint", file, code=2).stdout
    assert "kiln sync" in site.run("build", file, code=2).stderr


def test_check_refuses_a_target_that_this_cpu_cannot_run(site):
    site.recipe("app")
    foreign = "neoverse_v2" if os.uname().machine == "x86_64" else "zen4"
    file = site.site_file("app", targets={foreign: {}})
    for command in ["check"], ["sync", "--dry-run"], ["sync"]:
        assert f"cpu of {foreign}" in site.run(*command, file, code=3).stdout


def test_fetch_holds_a_source_with_no_checksum_to_the_lock(site):
    recipe = served(site, "app")
    recipe.write_text(re.sub(r"checksums:\n- \S+\n", "", recipe.read_text()))
    file = site.site_file("app", no_sandbox=True)
    site.run("sync", file)
    shutil.rmtree(site.prefix)
    (site.root / "server/app-1.0.tar.gz").write_bytes(tarball({"app/lib/file": "another"})[0])
    assert "app-1.0.tar.gz" in site.run("fetch", file, "--locked", code=3).stderr
    assert "WARNING  lock" in site.run("fetch", file).stderr
    assert "WARNING  lock" in site.run("check", file).stdout
    site.run("check", file, "--locked", code=3)
