"""What cannot be read is named, and does not stand in the way of the rest."""
import os

from harness import by_name, wait_until, write_tree


def bound_by_modes(site):
    if os.geteuid() == 0:
        site.wrap = ["setpriv", "--bounding-set=-dac_override,-dac_read_search", "--inh-caps=-all"]


def test_an_unreadable_install_is_named(site):
    site.run("build", site.recipe("open"), site.recipe("closed"))
    bound_by_modes(site)
    for folder in "closed", "closed/1.0", "closed/1.0/.kiln":
        site.tree(folder).chmod(0)
        listed = site.json("list", code=1)
        assert list(by_name(listed["modules"], "module")) == ["open/1.0"]
        assert "closed" in listed["unreadable"][0] and "closed" in site.run("verify", code=1).stdout
        assert "cannot read" in site.run("verify", "closed", code=2).stderr
        assert "cannot tell what needs it" in site.run("remove", "open", code=2).stderr
        site.tree(folder).chmod(0o755)


def test_an_unreadable_recipe_is_named(site):
    site.recipe("a", "1")
    write_tree(site.recipes, {"closed/a-2.yaml": "name: a\nversion: 2\n", "broken.yaml": "name: [\n"})
    (site.recipes / "closed").chmod(0)
    bound_by_modes(site)
    for command in "search", "plan", "show":
        assert f"{site.recipes}/closed: Permission denied" in site.run(command, "a").stderr
    assert "broken.yaml" in site.run("search", "a").stderr
    assert "closed: Permission denied" in site.run("lint", site.recipes, code=2).stdout
    (site.recipes / "closed").chmod(0o755)


def test_a_damaged_record_hides_no_other_install(site):
    site.run("build", site.recipe("good"), site.recipe("hurt"))
    (site.tree("hurt/1.0") / ".kiln/install.json").write_text("")
    assert [module["damaged"] for module in site.json("list")["modules"]] == [False, True]
    site.run("remove", "good", "hurt")
    assert site.json("list")["modules"] == []


def test_verify_fails_a_store_that_was_moved(site):
    site.run("build", site.recipe("a"))
    site.prefix = site.prefix.rename(site.root / "moved")
    assert "where it was installed" in site.run("verify", code=1).stdout
    site.run("build", "a", "--rebuild")
    site.run("verify")


def test_clean_restores_the_old_install_when_the_journal_is_gone(site):
    site.recipe("a", postinstallcmds=["touch %(installdir)s/old"])
    site.run("build", "a")
    site.recipe("a", postinstallcmds=[f"touch {site.marks}/started; sleep 100"])
    with site.start("build", "a", "--rebuild", "--no-namespace") as process:
        wait_until((site.marks / "started").exists)
        process.kill()
    (site.prefix / ".kiln/journal/a/1.0.json").unlink()
    wait_until(lambda: site.run("clean") and (site.tree("a/1.0") / "old").exists())
    site.run("verify", "a")
