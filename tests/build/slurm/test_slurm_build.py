import json
import signal

import pytest
from harness import Site, by_name, tarball, wait_until, write_tree
from slurm_lab import NODES, needs_slurm, slurm_lab

pytestmark = needs_slurm

HOG = "python3 -c 'import time; held = b\"x\" * ({} << 20); time.sleep(600)'"
# Six processes share their pages. kiln counts those once, and Slurm, which adds up RSS, six times.
# The first run lasts until Slurm has noticed.
SHARER = """import os, sys, time
is_first = not os.path.exists(sys.argv[1])
open(sys.argv[1], "w")
held = b"x" * (25 << 20)
for _ in range(5):
    if os.fork() == 0:
        break
time.sleep(600 if is_first else 2)
"""


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    with slurm_lab(tmp_path_factory.mktemp("slurm")) as running:
        yield running


@pytest.fixture
def site(lab, tmp_path):
    yield lab.attach(Site(tmp_path))
    left = lab.run("squeue", "--noheader", "--states=pending,running").stdout
    lab.cancel_jobs()
    assert not left


def build(site, *args, **options):
    return by_name(site.json("build", "--slurm", *args, **options)["results"], "module")


def tries(result, *keys):
    return [tuple(attempt[key] for key in keys) for attempt in result["attempts"]]


def job(lab, result):
    return lab.run("scontrol", "show", "job", result["job_id"]).stdout.split()


def interpose(site, name, script):
    """Runs `script` before Slurm's own command."""
    write_tree(site.root / "bin", {name: f'#!/bin/bash\n{script}\nexec /usr/bin/{name} "$@"\n'})
    site.env["PATH"] = f"{site.root / 'bin'}:{site.env['PATH']}"


def waiting_recipe(site):
    """Its first build never ends."""
    started = site.root / "started"
    site.recipe("slow", postinstallcmds=[f"test -e {started} || {{ touch {started}; sleep 600; }}"])
    site.recipe("app", dependencies=["slow/1.0"])
    return started


def test_dependent_recipes_become_sized_jobs_and_one_report(site, lab):
    site.prefix = site.root / "100%j it's $(touch oops)"
    data, digest = tarball({"base-1.0/file": "text"})
    (site.root / "base.tar.gz").write_bytes(data)
    site.recipe("base", sources=["base.tar.gz"], source_urls=[site.root.as_uri()], checksums=[digest],
                requires={"memory": "300MiB", "cpus": 2})
    site.recipe("learned", dependencies=["base/1.0"])
    write_tree(site.prefix, {".kiln/memory/learned.json": json.dumps(
        {"schema": 1, "peaks": [["big.cpp", 400 << 20], ["small.cpp", 40 << 20]]})})
    site.recipe("app", dependencies=["base/1.0", "learned/1.0"], largest_job="200MiB",
                tests=[{"name": "kept", "tier": "model", "run": 'test "$KEPT" = yes'}])
    config = write_tree(site.root, {"config.yaml": "account: apps\ntime: 1h\nkeep-env: KEPT\n"})
    results = build(site, "app", "--config", config / "config.yaml", "--partition", "p", "--tier", "all",
                    "--sbatch-args", "--comment='$HOME;x' -x node1", "--report-dir", "out",
                    env={"KEPT": "yes", "SQUEUE_PARTITION": "other"})

    assert [result["status"] for result in results.values()] == ["success"] * 3
    assert all(result["host"] in NODES[1:] for result in results.values())
    assert results["app/1.0"]["tests"][0]["status"] == "passed"
    assert {"MinMemoryNode=300M", "CPUs/Task=2", "Account=apps", "TimeLimit=01:00:00",
            "Comment=$HOME;x"} <= set(job(lab, results["base/1.0"]))
    assert "MinMemoryNode=756M" in job(lab, results["learned/1.0"])
    assert "MinMemoryNode=506M" in job(lab, results["app/1.0"])
    assert (site.prefix / "sources/b/base/base.tar.gz").read_bytes() == data
    assert not (site.root / "oops").exists()
    with open(results["app/1.0"]["attempts"][0]["log"]) as log:
        assert "SUCCESS" in log.read()
    for report in "report.md", "report.html":
        assert "Slurm jobs" in (site.root / "out" / report).read_text()
    assert all(result["already_installed"] and not result["attempts"]
               for result in build(site, "app").values())


def test_a_failure_stops_only_its_dependents_and_squeue_may_fail_in_passing(site):
    site.recipe("bad", files={"bad.c": "int main(void) { return missing; }\n", "Makefile": "bad:\n"})
    site.recipe("gone", sources=["gone.tar.gz"], source_urls=[site.root.as_uri()])
    site.recipe("middle", dependencies=["bad/1.0"])
    site.recipe("top", dependencies=["middle/1.0"])
    site.recipe("apart")
    interpose(site, "squeue", "echo >> asked; (($(wc -l < asked) % 2)) && exit 1")
    results = build(site, "top", "apart", "gone", code=1)
    assert tries(results["bad/1.0"], "state", "cause") == [("FAILED", "compile-error")]
    assert results["middle/1.0"]["reason"] == "needs bad/1.0, which failed"
    assert results["top/1.0"]["status"] == "skipped"
    assert results["apart/1.0"]["status"] == "success"
    assert (results["gone/1.0"]["cause"], results["gone/1.0"]["job_id"]) == ("download", "")


def test_a_job_that_slurm_kills_for_memory_resumes_with_more(site):
    site.recipe("big", files={"Makefile": f"all:\n\techo >> {site.root}/compiled\n", "sharer.py": SHARER},
                files_to_copy=[[["sharer.py"], "bin"]],
                postinstallcmds=[f"python3 sharer.py {site.root}/ran"])
    site.recipe("app", dependencies=["big/1.0"])
    results = build(site, "app", env={"KILN_MEMORY": "160M"})
    assert tries(results["big/1.0"], "memory", "cause") == [(160 << 20, "oom-host"), (320 << 20, "none")]
    with open(results["big/1.0"]["attempts"][0]["log"]) as log:
        assert "exceeded memory limit" in log.read()
    assert (site.root / "compiled").read_text() == "\n"
    assert results["app/1.0"]["status"] == "success"


def test_a_job_runs_out_of_tries(site):
    site.recipe("big", postinstallcmds=[HOG.format(300)])
    site.recipe("app", dependencies=["big/1.0"])
    results = build(site, "app", "--sbatch-args=--mem-per-cpu 60", "--resubmit", 1, code=4)
    assert tries(results["big/1.0"], "memory", "cause") == [(60 << 20, "oom-host"), (120 << 20, "oom-host")]
    assert results["app/1.0"]["status"] == "skipped"


def test_a_job_at_its_time_limit_is_resubmitted_with_more(site, lab):
    started = waiting_recipe(site)
    process = site.start("build", "app", "--slurm", "--json", "--time", "5m")
    wait_until(started.exists)
    running = lab.run("squeue", "--noheader", "--name=kiln:slow/1.0", "--format=%i").stdout.strip()
    lab.run("scontrol", "update", f"JobId={running}", "EndTime=now+1")
    slow, app = json.loads(process.communicate(timeout=600)[0])["results"]
    assert tries(slow, "state", "cause", "minutes") == [("TIMEOUT", "timeout", 5), ("COMPLETED", "none", 10)]
    assert (process.returncode, app["status"]) == (0, "success")


def test_software_is_checked_before_submitting_and_hardware_in_the_job(site):
    site.recipe("tool", requires={"programs": ["no-such-program"]})
    assert build(site, "tool", code=3)["tool/1.0"]["job_id"] == ""

    site.recipe("gpu", requires={"cuda": {"devices": 1, "model": "no such GPU"}})
    site.recipe("plain")
    shown = site.run("build", "--slurm", "gpu", "plain", "--report-dir", "out", code=3).stdout
    record = json.loads((site.root / "out/report.json").read_text())
    gpu, plain = record["results"]
    assert (gpu["host"], gpu["failure"]["step"], plain["status"]) == ("node4", "preflight", "success")
    assert by_name(record["findings"])["cuda.model"]["status"] == "failed"
    assert "gpu/1.0 failed in step 'preflight'" in shown and "nothing was downloaded" not in shown


def test_a_request_that_no_node_meets_is_reported_in_slurms_words(site):
    site.recipe("huge", requires={"memory": "4GiB"})
    failure = build(site, "huge", code=1)["huge/1.0"]["failure"]
    assert failure["step"] == "submit" and "Memory specification" in failure["summary"]


def test_ctrl_c_cancels_its_jobs_and_no_others(site, lab):
    other = lab.run("sbatch", "--parsable", "--hold", "--wrap=true").stdout.strip()
    started = waiting_recipe(site)
    interpose(site, "scancel", "sleep 0.5")
    process = site.start("build", "app", "--slurm", "--json")
    wait_until(lambda: started.exists() and "kiln:app" in lab.run("squeue", "--format=%j").stdout)
    process.send_signal(signal.SIGINT)
    results = json.loads(process.communicate(timeout=600)[0])["results"]
    assert process.returncode == 130
    assert [result["reason"] for result in results] == ["interrupted"] * 2
    wait_until(lambda: lab.run("squeue", "--noheader", "--format=%i").stdout.split() == [other])
    assert all("JobState=CANCELLED" in job(lab, result) for result in results)
    lab.run("scancel", other)


def test_completed_without_a_record_is_a_failure(site):
    site.recipe("lost")
    site.recipe("app", dependencies=["lost/1.0"])
    interpose(site, "sbatch", '[[ $* == *kiln:lost* ]] && echo "#!/bin/true" > "${@: -1}"')
    results = build(site, "app", "--record-wait", "2s", code=1)
    assert tries(results["lost/1.0"], "state") == [("COMPLETED",)]
    assert "left no record" in results["lost/1.0"]["reason"]
    assert results["app/1.0"]["status"] == "skipped"
    assert site.json("list")["modules"] == []


def test_sync_builds_and_updates_through_jobs_that_read_the_site_file(site):
    site.recipe("lib")
    site.recipe("app", dependencies=["lib"])
    site.recipe("refused", requires={"programs": ["no-such-tool"]})
    rule = {"add": {"postinstallcmds": ["echo $KILN_JOBS > %(installdir)s/own"]}}
    keys = {
        "targets": {"any": {"cpu": site.json("probe")["cpu"]["architecture"]}},
        "memory": "100M",
        "jobs": 1,
    }
    wanted = site.site_file({"app": {"rules": [rule]}}, "refused", **keys)
    results = site.json("sync", wanted, "--slurm", code=1)["results"]
    assert [(one["status"], bool(one["job_id"])) for one in results] == [("success", True)] * 2 + [
        ("failed", False)
    ]
    assert (site.prefix / "any/software/app/1.0/own").exists()
    site.recipe("lib", postinstallcmds=["true"])
    site.site_file({"app": {"rules": [rule]}}, **keys)
    assert [one["status"] for one in site.json("sync", wanted, "--slurm", "--update")["results"]] == [
        "success"
    ] * 2
    assert site.json("outdated", wanted)["modules"] == []
