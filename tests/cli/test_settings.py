import re

import pytest
from harness import ROOT, write_tree


def test_flags_then_variables_then_the_users_then_the_sites_file(site):
    site.recipe("a")
    write_tree(
        site.root, {"site/kiln/config.yaml": "jobs: 3\nmemory: 1G\n", ".config/kiln/config.yaml": "jobs: 4\n"}
    )
    site.env["XDG_CONFIG_DIRS"] = str(site.root / "site")
    record = site.json("build", "a")
    assert (record["jobs"], record["budget"]["bytes"]) == (4, 1 << 30)
    assert site.json("build", "a", env={"KILN_JOBS": "5"})["jobs"] == 5
    assert site.json("build", "a", "-j6", env={"KILN_JOBS": "5"})["jobs"] == 6


@pytest.mark.parametrize(
    "args, message",
    [
        (["biuld"], "did you mean 'build'"),
        (["build", "a", "--rebiuld"], "did you mean '--rebuild'"),
        (["build", "a", "--memory", "16"], "needs a unit"),
        (["build", "a", "-j", "0"], "--jobs"),
        (["build"], "RECIPE"),
    ],
)
def test_bad_usage(site, args, message):
    site.recipe("a")
    assert message in site.run(*args, code=2).stderr


def test_every_command_and_flag_is_in_the_manual(site):
    manual = (ROOT / "docs/reference/commands.md").read_text()
    commands = site.commands()
    for command in commands:
        assert " ".join(["kiln", *command]) in manual
        for flag in re.findall(r"--[a-z-]+", site.run("help", *command).stdout):
            assert flag in manual
    assert ["fleet", "run"] in commands


def test_settings_says_where_each_value_comes_from(site):
    config = "jobs: 4\nmirror: https://me:hunter2hunter2@mirror.invalid\n"
    write_tree(site.root, {".config/kiln/config.yaml": config})
    file = site.site_file(memory="2G", targets={"zen3": {"jobs": 2}, "zen4": {}})
    found = {
        (one["target"], one["name"]): (one["values"], one["origin"])
        for one in site.json("settings", file, "--offline")["settings"]
    }
    assert found["zen4", "jobs"] == (["4"], f"{site.root}/.config/kiln/config.yaml:1")
    assert found["zen3", "jobs"][0] == ["2"] and found["zen3", "jobs"][1].startswith(f"{file}:")
    assert found["zen3", "offline"] == (["true"], "--offline")
    assert found["zen3", "robot"][1] == "KILN_ROBOT"
    assert "hunter2" not in site.run("settings").stdout + str(found)


def test_a_file_that_cannot_be_written_is_no_bad_input(site):
    assert "No space left" in site.run("generate", "man", "--output", "/dev/full", code=1).stderr


def test_nothing_follows_a_document_on_standard_output(site):
    site.run("build", site.recipe("a"))
    assert site.run("catalogue", "--output", "/dev/stdout").stdout.rstrip().endswith("</html>")


@pytest.mark.parametrize(
    "name, value", [("UMASK", "9"), ("GPUS", "many"), ("RULES", "absent.yaml"), ("USE", "x")]
)
def test_settings_finds_a_bad_value(site, name, value):
    assert value in site.run("settings", env={f"KILN_{name}": value}, code=2).stderr
