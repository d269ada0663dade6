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
    commands = [[]]
    for command in commands:
        assert " ".join(["kiln", *command]) in manual
        flags, _, listing = site.run(*command, "--help").stdout.partition("Subcommands:\n")
        listing = listing.partition("Example:")[0]
        commands += [[*command, line.split()[0]] for line in listing.splitlines() if line[2:3].strip()]
        for flag in re.findall(r"--[a-z-]+", flags):
            assert flag in manual
    assert ["fleet", "run"] in commands
