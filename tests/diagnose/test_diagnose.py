import csv
import gzip
import json
import re
import resource
from pathlib import Path

import pytest

from harness import ROOT, SHARED, needs_shared, write_tree

LOGS = SHARED / "failure-logs"
WORDINGS = re.findall(
    r"^%% (\S+) (.*)\n((?:(?!%%).*\n)+)", Path(__file__).with_name("wordings.txt").read_text(), re.M
)
DRESSES = {
    "plain": "{}\n",
    "colour and CRLF": "\x1b[01;31m\x1b[K{}\x1b[m\r\n",
    "timestamps": "2025-01-02T03:04:05.678Z {}\n",
    "ranks": "[rank3]: {}\n",
}
FULL = "cp: error writing 'a': No space left on device"


def dressed(text, dress):
    return "".join(DRESSES[dress].format(line) for line in text.splitlines())


@pytest.mark.parametrize("cause, text", [pytest.param(c, t, id=f"{c} {name}") for c, name, t in WORDINGS])
def test_wording_is_understood_in_any_dress(site, cause, text):
    found = {dress: site.json("diagnose", stdin=dressed(text, dress))["cause"] for dress in DRESSES}
    assert found == dict.fromkeys(DRESSES, cause)


@needs_shared
@pytest.mark.parametrize("dress", DRESSES)
def test_labelled_logs_get_their_cause_and_true_evidence(site, dress):
    labels = list(csv.DictReader((LOGS / "labels.tsv").read_text().splitlines(), delimiter="\t"))
    assert labels
    for label in labels:
        text = (LOGS / label["file"]).read_text()
        found = site.json("diagnose", "-", stdin=dressed(text, dress))
        assert found["cause"] == label["cause"], label
        assert bool(found["evidence"]) == bool(found["advice"]) == (label["cause"] != "none")
        for line in found["evidence"]:
            assert text.splitlines()[line["line"] - 1][:80] in line["text"]


@pytest.mark.parametrize(
    "text, summary",
    [
        (
            "CUDA out of memory. Tried to allocate 3.06 GiB (GPU 0; 15.78 GiB total capacity; 1.92 GiB free)",
            "out of GPU memory: 3.06 GiB requested, 1.92 GiB free, 15.78 GiB capacity",
        ),
        (
            "=>> PBS: job killed: mem 3145728kb exceeded limit 2097152kb",
            "out of host memory: 3 GiB used, 2 GiB limit",
        ),
    ],
)
def test_summary_gives_the_sizes(site, text, summary):
    assert site.json("diagnose", stdin=text)["summary"] == summary


def test_compile_error_comes_with_its_source_line(site):
    lines = [
        "cc -c a.c",
        "a.c:1:9: error: 'n' undeclared",
        "    1 | int m = n;",
        "      |         ^",
        "make: *** [a.o] Error 1",
    ]
    found = site.json("diagnose", stdin="\n".join(lines))
    assert found["evidence"] == [{"line": n + 1, "text": lines[n], "file": "-"} for n in (1, 2, 3)]
    assert "      2 | a.c:1:9: error" in site.run("diagnose", stdin="\n".join(lines)).stdout


def test_gzip_is_read_even_when_cut_short(site):
    packed = gzip.compress(("line\n" * 200000 + FULL + "\n" + "line\n" * 50).encode())
    for data in (packed, packed[:-8]):
        (site.root / "log.gz").write_bytes(data)
        assert site.json("diagnose", "log.gz")["evidence"] == [
            {"line": 200001, "text": FULL, "file": "log.gz"}
        ]


def test_a_line_larger_than_memory_and_binary_bytes_are_read(site):
    with (site.root / "log").open("wb") as log:
        log.seek(100 << 20)
        log.write(b"\xff\x1b]0;\x07" + FULL.encode())
    found = site.json(
        "diagnose", "log", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (50 << 20, 50 << 20))
    )
    assert found["cause"] == "disk-full"
    assert found["evidence"][0]["line"] == 1
    assert found["evidence"][0]["text"].isprintable()


def test_an_empty_log_shows_no_failure(site):
    assert site.json("diagnose", stdin="")["cause"] == "none"


@pytest.mark.parametrize("name", ["absent.log", "recipes"])
def test_an_unreadable_log_is_bad_input(site, name):
    assert name in site.run("diagnose", name, code=2).stderr


def test_an_unknown_failure_quotes_the_error_nearest_the_end(site):
    lines = ["Failed to extract cache", *["working"] * 20, "Error: the mesh is inverted", "exit status 2"]
    found = site.json("diagnose", stdin="\n".join(lines))
    assert found["cause"] == "unknown"
    assert found["summary"].endswith("the mesh is inverted")
    assert [line["line"] for line in found["evidence"]] == [22, 23]


def test_a_cmake_error_far_above_the_end_is_what_is_shown(site):
    error = "CMake Error at a.cmake:9 (set_target_properties):\n  It has no such target:\n  fmt-header-only\n"
    (site.root / "log").write_text(
        error + "-- Looking for x - found\n" * 300 + "-- Configuring incomplete, errors occurred!\n"
    )
    assert [line["line"] for line in site.json("diagnose", "log")["evidence"]] == [1, 2, 3]


FIELD = SHARED / "field-logs"
FIELD_LABELS = list(csv.DictReader((FIELD / "labels.tsv").open(), delimiter="\t")) if FIELD.is_dir() else []
KNOWN_MISSES = "102.log 110.log 122.log 124.log 148.log 151.log 160.log".split()


@needs_shared
@pytest.mark.parametrize("label", FIELD_LABELS, ids=[label["file"] for label in FIELD_LABELS])
def test_public_quotations(site, label, request):
    if label["file"] in KNOWN_MISSES:
        request.applymarker(pytest.mark.xfail(strict=True, reason="kiln names another cause"))
    found = site.json("diagnose", FIELD / label["file"])
    assert found["cause"] in (label["cause"], *label["also_accepted"].split(","))


@needs_shared
def test_jobs_of_many_ranks(site):
    for job, truth in json.loads((FIELD / "jobs/truth.json").read_text()).items():
        found = site.json("diagnose", FIELD / "jobs" / job)
        assert {key: found[key] for key in truth} == truth, job


def test_a_folder_is_one_job_without_its_scripts(site):
    files = {"job/a/rank3.log": "ValueError: bad\n", "job/rank0.log": "fine\n", "job/train.py": FULL}
    write_tree(site.root, files)
    found = site.json("diagnose", "job")
    assert (found["cause"], found["rank"], found["host"]) == ("program-error", 3, None)
    assert found["evidence"][0]["file"] == "job/a/rank3.log"


def test_the_patterns_of_the_manual(site):
    manual = (ROOT / "docs/diagnosis.md").read_text()
    write_tree(site.root, {"site.yaml": re.search(r"```yaml\n(.*?)```", manual, re.S)[1]})
    site.env["KILN_PATTERNS"] = "site.yaml"
    found = site.json("diagnose", stdin="[rank2]: SCRATCH-AGENT: lease lost\n")
    assert (found["cause"], found["rank"]) == ("filesystem", 2) and "status page" in found["advice"]
    assert site.json("diagnose", stdin="prolog: /tmp/x: Permission denied\n")["cause"] == "none"
    failed = site.json("run", "--", "sh", "-c", "echo 'FlexNet error -15'; exit 1", code=1)
    assert failed["results"][0]["cause"] == "network"
    write_tree(site.root, {"site.yaml": "patterns:\n  - {contains: oops, cause: netwrok}\n"})
    assert "site.yaml:2: unknown cause 'netwrok'; did you mean" in site.run("diagnose", code=2).stderr


def test_slurms_accounting_tells_what_the_log_does_not(site):
    rows = f"7|FAILED|1:0|||8G|00:10:00|01:00:00|n[01-02]|8|2|{site.root}\\n"
    rows += "7.0|OUT_OF_MEMORY|0:125|4190000K|n02||00:09:00||n[01-02]|8|2|"
    programs = {"bin/scontrol": "#!/bin/sh\nexit 1\n", "bin/sacct": f"#!/bin/sh\nprintf '{rows}'\n"}
    write_tree(site.root, programs | {"slurm-7.out": "step 1\n"})
    found = site.json("diagnose", "--job", 7, env={"PATH": f"{site.root}/bin"})
    assert found["summary"] == "out of host memory, at n02: 4 GiB used, 4 GiB limit"
    assert found["job"]["output"] == [f"{site.root}/slurm-7.out"]
