import json
import os
import pty
import re
import select
import subprocess
from pathlib import Path

import pytest
from harness import KILN, by_name, wait_until


def test_a_failure_shows_its_lines_and_can_be_reproduced(site):
    site.recipe("bad", files={"x.c": "int main(void) { return nope; }\n", "Makefile": "x:\n"})
    site.recipe("other")
    site.recipe("top", dependencies=["bad", "other"])
    out = site.run("build", "top", "--report-dir", "out", code=1).stdout
    assert "nope" in out and "FAILED" in out and "Build succeeded for 1 out of 3" in out and "\x1b" not in out
    record = json.loads((site.root / "out/report.json").read_text())
    assert [result["status"] for result in record["results"]] == ["failed", "success", "skipped"]
    failure = record["results"][0]["failure"]
    assert failure["cause"] == "compile-error"
    assert failure["log"] in out and "nope" in Path(failure["log"]).read_text()
    again = subprocess.run([failure["script"]], capture_output=True, text=True)
    assert again.returncode == 2 and "nope" in again.stderr
    report = (site.root / "out/report.md").read_text()
    assert "**FAILED**" in report and record["host"]["microarchitecture"] in report


def test_tiers_skips_and_timeouts(site):
    site.recipe(
        "a",
        tests=[
            {"name": "quick", "run": "true"},
            {"name": "gpu", "run": "false", "requires": {"cuda": {"devices": 999}}},
            {"name": "declines", "run": "echo no licence; exit 77"},
            {"name": "slow", "tier": "model", "run": "sleep 100", "timeout": "0.2s"},
        ],
    )
    tests = by_name(site.json("build", "a")["results"][0]["tests"])
    assert [test["status"] for test in tests.values()] == ["passed", "skipped", "skipped", "skipped"]
    assert "cuda.devices" in tests["gpu"]["reason"] and tests["declines"]["reason"] == "no licence"
    [result] = site.json("test", "a", "--tier", "model", code=1)["results"]
    assert result["cause"] == "timeout" and by_name(result["tests"])["quick"]["status"] == "skipped"


def test_outgrowing_the_budget_is_out_of_memory(site):
    site.recipe(
        "a",
        postinstallcmds=["echo loading; python3 -c 'import time; x = b\"x\" * (300 << 20); time.sleep(60)'"],
    )
    [result] = site.json("build", "a", "--memory", "100M", code=4)["results"]
    memory = result["failure"]["memory"]
    assert result["cause"] == "oom-host" and "python3" in result["reason"] and "100 MiB" in result["reason"]
    assert [(line["line"], line["text"]) for line in result["failure"]["evidence"]] == [(3, "loading")]
    assert memory["total"] >= memory["size"] > 50 << 20


def until_go(site):
    return f"until test -e {site.root}/go; do sleep 0.05; done"


def test_a_terminal_gets_a_live_line(site):
    site.recipe("a", postinstallcmds=[f"echo '[ 40%] Building'; {until_go(site)}"])
    reader, terminal = pty.openpty()
    shown = bytearray()

    def has_the_line():
        shown.extend(os.read(reader, 65536) if select.select([reader], [], [], 0)[0] else b"")
        return b"\r\x1b[Ka/1.0: postinstall [40%]" in shown and b"MiB in use" in shown

    streams = {"stderr": terminal, "stdout": subprocess.DEVNULL}
    with subprocess.Popen([KILN, "build", "a"], env=site.env, **streams) as process:
        try:
            wait_until(has_the_line)
        finally:
            (site.root / "go").touch()
    assert process.returncode == 0


def test_any_line_of_a_command_can_fail_it_and_the_command_is_shown(site):
    for key in "postinstallcmds", "sanity_check_commands":
        site.recipe("a", **{key: ["true", "test -d nowhere\necho ok\n"]})
        assert "test -d nowhere" in site.run("build", "a", code=1).stdout


@pytest.mark.parametrize(
    "command, cause",
    [
        ("kill -9 $$", "killed"),
        ("no-such-tool", "missing-dependency"),
        ("echo x > /dev/full", "disk-full"),
        ("false # CUDA out of memory", "unknown"),
        ("kill -ILL $$", "illegal-instruction"),
    ],
)
def test_every_failed_build_names_its_cause(site, command, cause):
    site.recipe("a", postinstallcmds=[command])
    assert site.json("build", "a", code=1)["results"][0]["cause"] == cause


def test_the_kernel_would_kill_a_step_before_kiln(site):
    site.recipe(
        "a", postinstallcmds=["test $(cat /proc/self/oom_score_adj) -gt $(cat /proc/$PPID/oom_score_adj)"]
    )
    site.run("build", "a")


@pytest.mark.slow
def test_a_long_step_shows_its_progress_without_a_terminal(site):
    site.recipe("a", postinstallcmds=[f"echo '[12/300] x.o'; timeout 600 sh -c '{until_go(site)}'"])
    with site.start("build", "a") as process:
        line = next(line for line in process.stderr if "[12/300]" in line)
        (site.root / "go").touch()
        process.communicate()
    assert re.fullmatch(r"== a/1.0: postinstall \[12/300\] .+, [\d.]+ MiB in use\n", line)
