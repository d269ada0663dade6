import base64
import functools
import hashlib
import http.server
import io
import json
import os
import shutil
import subprocess
import tarfile
import threading

import pytest
from harness import built, by_name, module_load, needs_namespaces, write_tree

CACHE = ["--cache", "cache", "--trust", "key.pub"]


@pytest.fixture
def pushed(site):
    """lib and app are in the cache, and the store is empty again."""
    site.easyconfig(
        "lib",
        easyblock="CmdCp",
        files={"lib.c": "int answer(void) { return 42; }\n"},
        cmds_map=[(".*", "gcc -shared -fPIC lib.c -o libanswer.so")],
        files_to_copy=[(["libanswer.so"], "lib")],
        sanity_check_paths={"files": ["lib/libanswer.so"], "dirs": []},
    )
    odd = "cd %(installdir)s; ln -s $EBROOTLIB dependency; ln bin/app bin/twin; mkdir -m 500 empty"
    site.recipe(
        "app",
        easyblock="Script",
        files={"app.c": "int answer(void);\nint main(void) { return answer() != 42; }\n"},
        instead_of_step={"install": "mkdir %(installdir)s/bin; gcc app.c -lanswer -o %(installdir)s/bin/app"},
        postinstallcmds=[odd, "touch %(installdir)s/$'\\xff name'"],
        dependencies=["lib/1.0"],
        tests=[{"name": "runs", "run": "app"}],
    )
    site.run("build", "app")
    site.run("cache", "keygen", "key")
    assert site.json("cache push", "cache", "app", "--key", "key")["pushed"] == ["lib/1.0", "app/1.0"]
    site.prefix.rename(site.root / "first")
    return site


def from_cache(record):
    return {result["module"]: result["from_cache"] for result in record["results"]}


def listing(tree):
    command = ["find", "-name", ".kiln", "-prune", "-o", "-printf", "%p %m %n %l\\n"]
    return sorted(subprocess.check_output(command, cwd=tree).splitlines())


@pytest.fixture
def server(site):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=site.root)
    httpd = http.server.HTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=httpd.serve_forever, args=[0.01], daemon=True).start()
    yield f"http://127.0.0.1:{httpd.server_port}/cache/"
    httpd.shutdown()


def test_an_install_arrives_whole_and_tested_without_its_sources(pushed, server):
    (pushed.recipes / "lib-1.0.tar.gz").unlink()
    for place in "cache", server:
        shutil.rmtree(pushed.prefix, ignore_errors=True)
        record = pushed.json("build", "app", "--cache", place, "--trust", "key.pub")
        assert from_cache(record) == {"lib/1.0": True, "app/1.0": True}
        assert record["results"][1]["tests"][0]["status"] == "passed"
        assert listing(pushed.tree("app/1.0")) == listing(pushed.root / "first/software/app/1.0")
        assert module_load(pushed, "app/1.0", "app && echo ran") == "ran\n"
        assert pushed.json("verify")["ok"] and pushed.json("outdated")["modules"] == []
    assert (pushed.tree("app/1.0") / ".kiln/recipe/app-1.0.yaml").exists()
    assert pushed.json("cache push", "cache", "--key", "key")["present"] == ["lib/1.0", "app/1.0"]


def sign_again(site, change):
    """Changes app's entry as only the owner of the key could. OpenSSL's own tool signs it."""
    folder = site.root / "cache/app/1.0"
    entry = json.loads((folder / "last.json").read_text())["entry"]
    entry.update(change)
    (site.root / "body").write_text(body := f'"entry": {json.dumps(entry)}}}\n')
    command = ["openssl", "pkeyutl", "-sign", "-inkey", "key", "-rawin", "-in", "body"]
    signature = base64.b64encode(subprocess.check_output(command, cwd=site.root)).decode()
    for file in folder.glob("*.json"):
        file.write_text(f'{{"signature": "{signature}",\n{body}')


def signed_archive(site, *members):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, kind, target in members:
            entry = tarfile.TarInfo(name)
            entry.type, entry.linkname = kind, target
            archive.addfile(entry)
    digest = hashlib.sha256(buffer.getvalue()).hexdigest()
    (site.root / f"cache/app/1.0/{digest}.tar.zst").write_bytes(buffer.getvalue())
    sign_again(site, {"sha256": digest, "size": len(buffer.getvalue())})


def archive_of(site, name):
    return next((site.root / f"cache/{name}/1.0").glob("*.zst"))


def edit(file, change):
    file.write_bytes(change(file.read_bytes()))


def edit_entries(site, change):
    for file in (site.root / "cache/app/1.0").glob("*.json"):
        edit(file, change)


DAMAGE = {
    "has 100 bytes": lambda site: edit(archive_of(site, "app"), lambda data: data[:100]),
    "not the one that was signed": lambda site: edit(archive_of(site, "app"), lambda data: data[::-1]),
    "the one that was signed": lambda site: shutil.copy(archive_of(site, "lib"), archive_of(site, "app")),
    "No such file": lambda site: archive_of(site, "app").unlink(),
    "changed since it was signed": lambda site: edit_entries(
        site, lambda data: data.replace(b'"size":', b'"size":1')
    ),
    "no signature": lambda site: edit_entries(site, lambda data: b"<html>"),
    "is that of lib/1.0": lambda site: edit_entries(
        site, lambda data: (site.root / "cache/lib/1.0/last.json").read_bytes()
    ),
    "built on rhel 8": lambda site: sign_again(site, {"system": "rhel 8 x86_64"}),
    "built on a power9 CPU": lambda site: sign_again(site, {"cpu": "power9"}),
    "'../../../../escaped' leads outside": lambda site: signed_archive(
        site, ("../../../../escaped", tarfile.REGTYPE, "")
    ),
    "'out/escaped' leads outside": lambda site: signed_archive(
        site, ("out", tarfile.SYMTYPE, str(site.root)), ("out/escaped", tarfile.REGTYPE, "")
    ),
    "'stolen' leads outside": lambda site: signed_archive(
        site, ("stolen", tarfile.LNKTYPE, str(site.root / "key"))
    ),
}


def test_an_archive_that_does_not_fit_installs_nothing_and_kiln_builds(pushed):
    shutil.copytree(pushed.root / "cache", pushed.root / "sound")
    pushed.run("build", "lib", *CACHE)
    for words, damage in DAMAGE.items():
        shutil.rmtree(pushed.root / "cache")
        shutil.copytree(pushed.root / "sound", pushed.root / "cache")
        damage(pushed)
        result = pushed.json("build", "app", *CACHE)["results"][1]
        assert (result["status"], result["from_cache"]) == ("success", False) and words in result[
            "cache_miss"
        ]
        assert listing(pushed.tree("app/1.0")) == listing(pushed.root / "first/software/app/1.0")
        assert not (pushed.root / "escaped").exists()
        pushed.run("remove", "app")


def test_another_key_path_or_recipe_is_named(pushed):
    def miss(*words):
        return by_name(pushed.json("sync", "site.yaml", "--dry-run", *words)["results"], "module")["app/1.0"][
            "cache_miss"
        ]

    pushed.site_file("app", cache="cache")
    pushed.run("cache", "keygen", "other")
    assert "of no trusted key" in miss("--trust=other.pub")
    assert miss("--trust=other.pub", "--trust=key.pub") == ""
    assert f"for the path {pushed.tree('app/1.0')}" in miss("--trust=key.pub", "--prefix=elsewhere")
    edit(pushed.recipes / "lib-1.0.eb", lambda data: data.replace(b"gcc ", b"gcc -O2 "))
    assert "Inputs differ in lib/1.0" in miss("--trust=key.pub")
    assert "needs --trust" in pushed.run("sync", "site.yaml", code=2).stderr
    assert "not a public Ed25519 key" in pushed.run("sync", "site.yaml", "--trust=key", code=2).stderr
    assert "never replaced" in pushed.run("cache", "keygen", "key", code=2).stderr
    assert (pushed.root / "key").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("folder", ["bin", "plugins"])
def test_an_archive_that_lacks_a_system_library_here_is_not_used(site, folder):
    system = write_tree(site.root / "system", {"a.c": "int main(void) { return 0; }\n"})
    subprocess.run("gcc -shared a.c -o libsystem.so", shell=True, cwd=system, check=True)
    found = (
        f"$(test -e {system}/libsystem.so && echo -Wl,--no-as-needed -L{system} -Wl,-rpath,{system} -lsystem)"
    )
    site.recipe(
        "a", postinstallcmds=[f"cd %(installdir)s; mkdir {folder}; gcc {system}/a.c -o {folder}/a {found}"]
    )
    site.run("build", "a")
    site.run("cache", "keygen", "key")
    site.run("cache", "push", "cache", "--key=key")
    site.run("remove", "a")
    (system / "libsystem.so").unlink()
    [result] = site.json("build", "a", *CACHE)["results"]
    assert not result["from_cache"] and "lacks libsystem.so" in result["cache_miss"]
    assert site.json("verify")["ok"]


def test_pushes_at_once_lose_nothing_and_a_changed_install_is_refused(site):
    site.run("cache", "keygen", "key")
    names = [f"m{i}" for i in range(6)]
    for name in names:
        site.recipe(name, postinstallcmds=["head -c 300000 /dev/urandom > %(installdir)s/data"])
    prefixes = [site.root / "one", site.root / "two"]
    for prefix in prefixes:
        site.run("build", *names, "--prefix", prefix)
    pushes = [
        site.start("cache", "push", "cache", "--key=key", "--prefix", prefix) for prefix in prefixes * 2
    ]
    assert [push.communicate() and push.returncode for push in pushes] == [0] * 4
    for prefix in prefixes:
        shutil.rmtree(prefix)
        assert all(from_cache(site.json("build", *names, *CACHE, "--prefix", prefix)).values())
    os.truncate(prefixes[0] / "software/m0/1.0/data", 1)
    [failed] = site.json("cache push", "new", "m0", "--key=key", "--prefix", prefixes[0], code=1)["failed"]
    assert "have changed" in failed["reason"] and list((site.root / "new").rglob("*.*")) == [
        site.root / "new/m0/1.0"
    ]


@needs_namespaces
def test_sync_updates_from_the_cache_in_the_sandbox(pushed):
    wanted = pushed.site_file("app", cache="cache", trust="key.pub")
    recipe = pushed.recipes / "lib-1.0.eb"
    edit(recipe, lambda data: data.replace(b"gcc ", b"gcc -O2 "))
    assert not any(from_cache(pushed.json("sync", wanted)).values())
    pushed.run("cache", "push", "cache", "--key=key")
    edit(recipe, lambda data: data.replace(b"gcc -O2 ", b"gcc "))
    record = pushed.json("sync", wanted, "--update")
    assert built(record) == ["app/1.0", "lib/1.0"] and all(from_cache(record).values())
