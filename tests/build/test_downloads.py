import http.server
import threading

import pytest
from harness import tarball

DATA, DIGEST = tarball({"a-1.0/file": "text"})


@pytest.fixture
def server():
    """The first part of a path picks the behaviour."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            kind = self.path.split("/")[1]
            httpd.requests.append(kind)
            body = b"<!DOCTYPE html>Sign in" if kind == "html" else DATA
            self.send_response(404 if kind == "gone" else 503 if httpd.requests == ["flaky"] else 200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[:20] if kind == "short" else body)

        def log_message(self, *args):
            pass

    httpd = http.server.HTTPServer(("127.0.0.1", 0), Handler)
    httpd.requests = []
    httpd.url = f"http://127.0.0.1:{httpd.server_port}"
    threading.Thread(target=httpd.serve_forever, args=[0.01], daemon=True).start()
    yield httpd
    httpd.shutdown()


def recipe(site, server, *kinds):
    site.recipe(
        "a", sources=["SOURCE_TAR_GZ"], checksums=[DIGEST], source_urls=[f"{server.url}/{k}" for k in kinds]
    )


def test_mirrors_then_the_cache_offline(site, server):
    recipe(site, server, "gone", "html", "good")
    assert "--offline forbids a download" in site.run("build", "a", "--offline", code=3).stdout
    site.run("fetch", "a")
    site.run("build", "a", "--offline")
    assert server.requests == ["gone", "html", "good"]
    assert (site.prefix / "sources/a/a/a-1.0.tar.gz").read_bytes() == DATA


def test_a_passing_fault_is_retried(site, server):
    recipe(site, server, "flaky")
    site.run("build", "a")
    assert server.requests == ["flaky", "flaky"]


@pytest.mark.parametrize(
    "kind, cause, words", [("short", "download", "/short/"), ("html", "checksum", DIGEST)]
)
def test_a_bad_download_is_never_cached(site, server, kind, cause, words):
    recipe(site, server, kind)
    [result] = site.json("build", "a", "--download-attempts", 1, code=1)["results"]
    assert result["cause"] == cause and words in result["reason"]
    assert list((site.prefix / "sources/a/a").iterdir()) == []


@pytest.mark.parametrize(
    "entries", [{"../out": "x"}, {"a/link": ("link", "/etc")}, {"a/up": ("link", "../.."), "a/up/out": "x"}]
)
def test_an_archive_cannot_reach_outside(site, entries):
    (site.recipes / "a.tar.gz").write_bytes(tarball(entries)[0])
    site.recipe("a", sources=["a.tar.gz"])
    assert "leads outside" in site.json("build", "a", code=1)["results"][0]["reason"]
    assert not list(site.root.rglob("out"))


def test_any_of_several_checksums_will_do_and_a_mismatch_shows_them_all(site, server):
    keys = {"sources": ["a-1.0.tar.gz"], "source_urls": [f"{server.url}/good"]}
    site.recipe("a", checksums=[["0" * 64, "1" * 64]], **keys)
    reason = site.json("fetch", "a", code=1)["sources"][0]["reason"]
    assert (
        f"expected {'0' * 64} or {'1' * 64}, actual {DIGEST}, from {server.url}/good/a-1.0.tar.gz" in reason
    )
    site.recipe("a", checksums=[["0" * 64, DIGEST]], **keys)
    site.run("build", "a")


def test_an_archive_past_the_limit_is_refused(site):
    site.recipe(
        "a", sources=["a-1.0.tar.gz"], checksums=[site.source("a", "1.0", {"zeros": "0" * 2_000_000})]
    )
    assert "limit of 1 MiB" in site.json("build", "a", "--max-unpacked", "1M", code=1)["results"][0]["reason"]
