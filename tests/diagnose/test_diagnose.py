import csv
import gzip
import re
import resource
from pathlib import Path

import pytest

from harness import SHARED, needs_shared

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
    assert found["evidence"] == [{"line": n + 1, "text": lines[n]} for n in (1, 2, 3)]
    assert "      2 | a.c:1:9: error" in site.run("diagnose", stdin="\n".join(lines)).stdout


def test_gzip_is_read_even_when_cut_short(site):
    packed = gzip.compress(("line\n" * 200000 + FULL + "\n" + "line\n" * 50).encode())
    for data in (packed, packed[:-8]):
        (site.root / "log.gz").write_bytes(data)
        assert site.json("diagnose", "log.gz")["evidence"] == [{"line": 200001, "text": FULL}]


def test_a_line_larger_than_memory_and_binary_bytes_are_read(site):
    with (site.root / "log").open("wb") as log:
        log.seek(400 << 20)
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
