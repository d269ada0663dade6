import json
import re
import shlex
import time

import pytest
from fake_github import CONTRIBUTOR, FakeGithub, error
from harness import write_tree

COMMIT = "a" * 40


@pytest.fixture
def post(site, github):
    site.recipe("a")
    site.run("build", "a", "--report-dir", "out")
    return lambda *args, **options: site.json(
        "report", "out", "--pr", 1, "--commit", COMMIT, *args, **options
    )


def test_a_dry_run_sends_nothing(post, github):
    gist, comment, status = post("--dry-run")["requests"]
    assert (
        "@USER" in comment["body"]["body"]
        and status["url"].endswith(COMMIT)
        and gist["body"]["public"] is False
    )
    assert github.requests == []


def test_a_run_that_built_nothing_is_not_posted(site, post):
    site.run("build", "a", "--report-dir", "out")
    assert "built nothing" in post(code=2)["error"]


def test_lost_replies_and_server_errors_make_no_duplicate(post, github):
    for i in range(230):
        github.add_comment("someone", f"comment {i}")
    github.faults = {
        "get_user": [error(502, "Bad Gateway")],
        "create_gist": ["lost"],
        "create_comment": [error(500, "Server Error"), "lost"],
    }
    assert post()["comment_url"].endswith("/231") and post()["updated"]
    assert (len(github.comments), len(github.gists)) == (231, 1)


def test_someone_elses_comment_is_never_edited(post, github):
    post()
    assert post(env={"GITHUB_TOKEN": CONTRIBUTOR})["status_set"] is False
    assert [comment["user"]["login"] for comment in github.comments] == ["maintainer", "contributor"]


def test_rate_limits_are_waited_out_or_reported(post, github):
    reset = int(time.time()) + 3
    spent = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": reset}
    github.faults["get_user"] = [
        (*error(429, "Slow down"), {"Retry-After": 1}),
        (*error(403, "API rate limit"), spent),
    ]
    post()
    first, second, third = [request[3] for request in github.requests[:3]]
    assert second - first >= 1 and third >= reset
    github.faults["get_user"] = [error(403, "You have exceeded a secondary rate limit")]
    assert "lifts in 1 min" in post("--github-wait", "5s", code=5)["upload_error"]


def test_a_renamed_repository_is_followed_and_another_host_gets_no_token(post, github):
    github.moved["/repos/old/name"] = github.url + "/repos/site/recipes"
    post("--repo", "old/name")
    assert len(github.comments) == 1
    other = FakeGithub(github.folder)
    github.moved["/repos/old/name"] = other.url + "/repos/site/recipes"
    post("--repo", "old/name", code=5)
    other.server.shutdown()
    assert other.requests and not any(request[2] for request in other.requests)


def test_without_the_gist_scope_the_comment_is_still_posted(post, github):
    github.faults["create_gist"] = [error(404, "Not Found")]
    assert post()["gist_url"] == "" and "could not be uploaded" in github.comments[0]["body"]


def test_a_failed_upload_prints_a_command_that_works(site, post, github):
    github.faults["create_comment"] = [error(403, "Resource not accessible")]
    site.run(*shlex.split(post(code=5)["post_again"])[1:])
    assert len(github.comments) == 1


def test_the_token_may_come_from_gh(site, post, github):
    tools = write_tree(
        site.root / "bin", {"gh": f'#!/bin/sh\n[ "$1 $2" = "auth token" ] && echo {CONTRIBUTOR}\n'}
    )
    post(env={"GITHUB_TOKEN": "", "PATH": str(tools)})
    assert github.comments[0]["user"]["login"] == "contributor"


def test_a_thousand_failures_fit(site, github):
    site.recipe("a", postinstallcmds=["yes error: $(seq -s é 200) | head; false"])
    site.run("build", "a", "--report-dir", "out", code=1)
    record = json.loads((site.root / "out/report.json").read_text())
    record["results"] *= 1000
    (site.root / "out/report.json").write_text(json.dumps(record))
    site.run("report", "out", "--pr", 1)
    assert (
        "0 out of 1000" in github.comments[0]["body"]
        and "more are in the full report" in github.comments[0]["body"]
    )


def test_secrets_are_masked_and_log_text_stays_text(site, github):
    shaped = "ghp_" + "Z" * 36
    text = f"error: ``` </details> @everyone <img src=x> hunter2/secret {shaped}"
    text += " https://me:pw123@example.org/?token=abcdef"
    site.recipe("a", tests=[{"name": "@everyone <b>", "run": f"echo '{text}'; false"}])
    site.run(
        "build",
        "a",
        "--report-dir",
        "out",
        code=1,
        env={"DB_PASSWORD": "hunter2/secret", "PRIVATE": "nobody-asked"},
    )
    site.run("report", "out", "--pr", 1)
    body = github.comments[0]["body"]
    for published in [
        body,
        json.dumps(github.gists),
        *(file.read_text() for file in (site.root / "out").iterdir()),
    ]:
        assert "***" in published and not re.search("hunter2|ZZZZ|pw123|abcdef|nobody-asked", published)
    outside_code = re.sub(r"(?ms)^(`{4,})text\n.*?^\1$", "", body)
    assert re.findall(r"@\w+", outside_code) == ["@maintainer"]
    assert re.findall(r"</?\w+", outside_code) == ["<details", "<summary", "</summary", "</details"]
