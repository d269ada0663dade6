import contextlib
import gzip
import http.server
import os
import ssl
import subprocess
import threading
import time

import pytest
from harness import needs_programs, tarball

DATA, DIGEST = tarball({"a-1.0/file": "text"})


@contextlib.contextmanager
def serving(tls=None):
    """The first part of a path picks the behaviour."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            kind = self.path.split("/")[-2]
            httpd.requests.append(kind)
            httpd.times.append(time.monotonic())
            body = b"<!DOCTYPE html>Sign in" if kind == "html" else b"" if kind == "empty" else DATA
            if kind.startswith("wait-") and len(httpd.requests) == 1:
                self.send_response(429)
                self.send_header("Retry-After", kind[5:])
            elif kind.startswith("status-") or kind == "whole-range":
                self.send_response(206 if kind == "whole-range" else int(kind[7:]))
                size = len(body) + (kind != "whole-range")
                self.send_header("Content-Range", f"bytes 0-{len(body) - 1}/{size}")
            else:
                self.send_response(404 if kind == "gone" else 503 if httpd.requests == ["flaky"] else 200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[:20] if kind == "short" else body)

        def log_message(self, *args):
            pass

    httpd = http.server.HTTPServer(("127.0.0.1", 0), Handler)
    httpd.requests, httpd.times = [], []
    httpd.url = f"http{'s' if tls else ''}://127.0.0.1:{httpd.server_port}"
    if tls:
        httpd.socket = tls.wrap_socket(httpd.socket, server_side=True)
    threading.Thread(target=httpd.serve_forever, args=[0.01], daemon=True).start()
    try:
        yield httpd
    finally:
        httpd.shutdown()


@pytest.fixture
def server():
    with serving() as httpd:
        yield httpd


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


def test_an_empty_answer_is_no_source_even_without_a_checksum(site, server):
    site.recipe("a", sources=["SOURCE_TAR_GZ"], source_urls=[f"{server.url}/{k}" for k in ("empty", "good")])
    site.run("fetch", "a")
    assert (site.prefix / "sources/a/a/a-1.0.tar.gz").read_bytes() == DATA


def test_the_download_of_a_groups_software_is_closed_to_others(site, server):
    keys = {"sources": ["SOURCE_TAR_GZ"], "checksums": [DIGEST], "source_urls": [f"{server.url}/good"]}
    site.run("fetch", site.recipe("a", group=str(os.getegid()), **keys))
    assert (site.prefix / "sources/a/a/a-1.0.tar.gz").stat().st_mode & 0o007 == 0


def test_a_passing_fault_is_retried(site, server):
    recipe(site, server, "flaky")
    site.run("build", "a")
    assert server.requests == ["flaky", "flaky"]


def test_a_server_is_left_alone_for_as_long_as_it_asks(site, server):
    recipe(site, server, "wait-1")
    site.run("fetch", "a")
    assert server.times[1] - server.times[0] >= 1


def test_a_server_that_asks_for_a_day_is_passed_over(site, server):
    recipe(site, server, "wait-86400", "good")
    site.run("fetch", "a")
    assert server.requests == ["wait-86400", "good"]


@pytest.mark.parametrize(
    "variables, through",
    [
        ({"HTTP_PROXY": "proxy"}, "proxy"),
        ({"HTTP_PROXY": "origin", "http_proxy": "proxy"}, "proxy"),
        ({"HTTP_PROXY": "proxy", "NO_PROXY": "127.0.0.1"}, "origin"),
    ],
)
def test_a_proxy_may_be_named_in_capitals(site, server, variables, through):
    with serving() as proxy:
        servers = {"proxy": proxy, "origin": server}
        recipe(site, server, "good")
        site.run("fetch", "a", env={k: servers[v].url if v in servers else v for k, v in variables.items()})
        assert [name for name, one in servers.items() if one.requests] == [through]


@needs_programs("openssl")
@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "CURL_CA_BUNDLE", "SSL_CERT_DIR"])
def test_a_sites_own_authority_is_trusted_once_it_is_named(site, variable):
    (site.root / "trusted").mkdir()
    script = """openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key.pem \
        -out trusted/site.pem -subj /CN=site -addext subjectAltName=IP:127.0.0.1 && openssl rehash trusted"""
    subprocess.run(script, shell=True, cwd=site.root, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(site.root / "trusted/site.pem", site.root / "key.pem")
    with serving(tls) as server:
        recipe(site, server, "good")
        assert "certificate" in site.run("fetch", "a", code=1).stderr
        named = site.root / ("trusted" if variable == "SSL_CERT_DIR" else "trusted/site.pem")
        site.run("fetch", "a", env={variable: str(named)})


def test_each_rehearsal_refuses_a_wrong_copy_as_the_build_does(site):
    site.source("a", "1.0", {"file": "other"})
    site.recipe("a", sources=["a-1.0.tar.gz"], checksums=[DIGEST])
    for command in ["check", "a"], ["sync", site.site_file("a"), "--dry-run"], ["build", "a"]:
        result = site.run(*command, code=3)
        assert "checksum mismatch for a-1.0.tar.gz" in result.stdout + result.stderr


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


def test_an_archive_without_a_checksum_must_pass_that_of_gzip(site):
    data = gzip.compress(gzip.decompress(DATA) + bytes(1 << 20))
    (site.recipes / "a-1.0.tar.gz").write_bytes(data[:-8] + bytes(4) + data[-4:])
    site.recipe("a", sources=["SOURCE_TAR_GZ"])
    assert "it is damaged" in site.run("build", "a", code=1).stdout


def test_a_patch_that_lacks_a_binary_file_is_not_taken_as_applied(site):
    patch = "diff --git a/b b/b\nindex 1..2 100644\nBinary files a/b and b/b differ\n"
    (site.recipes / "b.patch").write_text(patch)
    site.recipe("a", files={"b": ""}, patches=["b.patch"])
    assert "b.patch only says: Binary files" in site.run("build", "a", code=1).stdout


@pytest.mark.parametrize("status", ["204", "206", "300", "302", "304"])
def test_only_a_whole_answer_is_the_file(site, server, status):
    site.recipe("a", sources=["SOURCE_TAR_GZ"], source_urls=[f"{server.url}/status-{status}"])
    assert f"the status {status}" in site.run("fetch", "a", code=1).stderr
    site.recipe("a", sources=["SOURCE_TAR_GZ"], source_urls=[f"{server.url}/whole-range"])
    site.run("fetch", "a")


@pytest.mark.parametrize("kind", ["good", "gone"])
@pytest.mark.parametrize("form", ["password", "user", "token", "key", "constant"])
def test_a_token_in_a_url_is_in_no_file_or_message(site, server, form, kind):
    token = "T0kenOfTheVendor1234"
    login = {"password": f"me:{token}@", "user": f"{token}@", "constant": "me:%(pin)s@"}.get(form, "")
    query = {"token": f"?token={token}", "key": f"?os=linux&download_key={token}"}.get(form, "")
    url = server.url.replace("://", "://" + login) + f"/{kind}/a-1.0.tar.gz{query}"
    url = url.replace("%(pin)s", token)
    text = f"local_pin = '{token}'\nsources = [{url!r}.replace('{token}', local_pin)]\n"
    keys = {"text": text} if form == "constant" else {"sources": [url]}
    site.easyconfig("a", postinstallcmds=[f"true {url}"], **keys)
    code = int(kind == "gone")
    runs = [site.run(*words, "a", code=code) for words in (["fetch", "--json"], ["build"])]
    if kind == "good":
        site.easyconfig("a", postinstallcmds=[f"true {url}"], description="New", **keys)
        runs += [site.run("build", "a", "--module-only"), site.run("sbom"), site.run("outdated")]
        assert site.tree("a/1.0/.kiln/module-recipe").is_dir()
    assert not [run.args for run in runs if token in run.stdout + run.stderr]
    files = [path for path in site.prefix.rglob("*") if path.is_file()]
    assert not [path for path in files if token.encode() in path.read_bytes() + bytes(path)]


@pytest.mark.parametrize(
    "name", ["a.txt?token=TOKEN", "URL/a.txt?sig=x/TOKEN", "URL/get?file=/a.txt&key=TOKEN"]
)
def test_a_token_is_no_part_of_a_files_name(site, name):
    name = name.replace("URL", "http://localhost")
    (site.recipes / "a.txt").write_text("")
    site.recipe("a", sources=[name], source_urls=["http://localhost"])
    site.run("sync", site.site_file("a"), "--offline")
    assert '"a.txt"' in site.tree("a/1.0/.kiln/inputs.json").read_text()
    files = [path for path in [*site.prefix.rglob("*"), *site.root.glob("*.lock")] if path.is_file()]
    assert not [path for path in files if b"TOKEN" in path.read_bytes() + bytes(path)]


def test_the_reports_of_a_groups_software_are_closed_to_others(site):
    site.recipe("a", group=str(os.getegid()), postinstallcmds=["echo licensed; false"])
    site.recipe("b")
    (site.root / "mine").mkdir()
    for folder in "new", "mine":
        site.run("build", "a", "--report-dir", folder, code=1, umask=0o022)
        assert {file.stat().st_mode & 0o777 for file in (site.root / folder).iterdir()} == {0o640}
    assert (site.root / "mine").stat().st_mode & 0o005
    site.run("build", "b", "--report-dir", "open", umask=0o022)
    assert (site.root / "open/report.json").stat().st_mode & 0o004


@pytest.mark.parametrize("name, code", [("table", 1), (".text.swp", 0)])
def test_diff_may_name_a_binary_file_only_if_the_sources_lack_it(site, name, code):
    patch = f"Binary files a/{name} and b/{name} differ\n--- a/text\n+++ b/text\n@@ -1 +1 @@\n-a\n+b\n"
    (site.recipes / "b.patch").write_text(patch)
    keys = {"patches": ["b.patch"], "files_to_copy": [[["text"], "lib"]]}
    site.recipe("a", files={"Makefile": "all:\n", "table": "", "text": "a\n"}, **keys)
    assert ("b.patch only says: Binary files" in site.run("build", "a", code=code).stdout) == bool(code)


def test_an_empty_patch_fails_and_a_shifted_one_leaves_no_backup(site):
    keys = {"patches": ["b.patch"], "files_to_copy": [[["text*"], "lib"]]}
    site.recipe("a", files={"Makefile": "all:\n", "text": "0\n1\na\n2\n"}, **keys)
    (site.recipes / "b.patch").write_text("")
    assert "b.patch is empty" in site.run("build", "a", code=1).stdout
    (site.recipes / "b.patch").write_text("--- a/text\n+++ b/text\n@@ -1,3 +1,3 @@\n 1\n-a\n+b\n 2\n")
    site.run("build", "a")
    assert os.listdir(site.tree("a/1.0/lib")) == ["text"]


def test_an_old_checksum_does_not_bring_another_versions_file_to_a_new_url(site, server):
    def fetch(version, kind, *flags, code=0):
        keys = {"sources": ["src.tar.gz"], "checksums": [DIGEST], "source_urls": [f"{server.url}/{kind}"]}
        site.recipe("a", version=version, **keys)
        return site.run("fetch", f"a/{version}", *flags, code=code).stderr

    fetch("1.0", "good")
    assert "checksum mismatch" in fetch("2.0", "html", code=1)
    fetch("1.0", "moved", "--offline")
    fetch("2.0", "good", "--offline")
    for flags in [], ["--offline"]:
        fetch("3.0", "third", *flags)
        fetch("4.0", "fourth", *flags)
