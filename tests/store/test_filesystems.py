"""Odd prefixes, and filesystems that are full or run no programs. Mounts are in the test's namespace."""
import json
import os
import subprocess

import pytest
from harness import KILN, module_load, needs_root

INTERPRETERS = {
    "python3 -E": "import sys; print(sys.flags.ignore_environment and sys.argv[1])",
    "perl": 'print "$ARGV[0]\\n";',
    "bash": 'echo "$1"',
}


@pytest.mark.parametrize(
    "name", ["with two  spaces", "it's $HOME", "/".join(["x" * 99] * 3)], ids=["spaces", "quote", "long"]
)
def test_scripts_run_from_any_prefix(site, name):
    site.prefix = site.root / name
    site.recipe(
        "tools", easyblock="Adopt", adopt_programs={line.split()[0]: line.split()[0] for line in INTERPRETERS}
    )
    files = {f"bin/run-{line.split()[0]}": f"#!@/bin/{line}\n{code}\n" for line, code in INTERPRETERS.items()}
    site.recipe(
        "app",
        files=files,
        dependencies=["tools"],
        files_to_copy=["bin"],
        build_cmd='sed -i "1s|@|$EBROOTTOOLS|" bin/*',
        maxparallel=1,
        sanity_check_commands=["run-perl works"],
    )
    site.run("build", "app")
    script = "run-python3 'a b'; run-perl 'a b'; run-bash 'a b'"
    assert module_load(site, "app/1.0", script) == "a b\n" * 3
    assert site.json("verify")["ok"]


def in_namespace(site, mount_options, script):
    """Runs the script with a tmpfs at ./disk, and `kiln` as a command."""
    (site.root / "disk").mkdir()
    shell = f'kiln() {{ {KILN} "$@"; }}; mount -t tmpfs -o {mount_options} none disk || exit 99\n{script}'
    done = subprocess.run(
        ["unshare", "-m", "bash", "-c", shell],
        cwd=site.root,
        text=True,
        capture_output=True,
        env={**site.env, "KILN_PREFIX": str(site.prefix)},
    )
    if done.returncode == 99 or "unshare failed" in done.stderr:
        pytest.skip("this machine allows no mount namespace")
    return done


@needs_root
@pytest.mark.parametrize(
    "options, fill, words, cause",
    [
        ("noexec", "true", "is mounted noexec", "permission"),
        ("size=1M", "cat /dev/zero > disk/fill", "is full, with 0 B free", "disk-full"),
        ("nr_inodes=8", "true", "no inodes left", "disk-full"),
    ],
)
def test_a_useless_build_folder_is_refused_at_once(site, options, fill, words, cause):
    site.recipe("a", postinstallcmds=[f"touch {site.root}/ran"])
    done = in_namespace(site, options, f"{fill}; kiln build a --buildpath disk/build --json")
    (result,) = json.loads(done.stdout)["results"]
    assert (done.returncode, result["cause"]) == (3, cause) and not (site.root / "ran").exists()
    assert f"the tmpfs at {site.root}/disk" in result["reason"] and words in result["reason"]
    assert "--buildpath" in result["failure"]["advice"]


@needs_root
@pytest.mark.parametrize("way", ["", "--no-namespace"])
@pytest.mark.parametrize("ending", ["", "|| true"], ids=["in-the-install", "in-kiln"])
def test_a_disk_that_fills_during_a_rebuild_costs_no_install(site, way, ending):
    site.prefix = site.root / "disk"
    site.recipe(
        "a",
        postinstallcmds=[
            f"if [ -e {site.root}/again ]; then cat /dev/zero > %(installdir)s/fill {ending}; "
            "else echo old > %(installdir)s/f; fi"
        ],
    )
    done = in_namespace(
        site,
        "size=2M",
        f"""kiln build a >&2 && touch again
        kiln build a --rebuild {way} --json > failed.json
        test -s disk/modules/all/a/1.0.lua && cat disk/software/a/1.0/f &&
        kiln clean >&2 && kiln verify >&2""",
    )
    assert (done.returncode, done.stdout) == (0, "old\n"), done.stderr
    (result,) = json.loads((site.root / "failed.json").read_text())["results"]
    assert result["cause"] == "disk-full" and os.fspath(site.prefix) in result["reason"]


def test_an_interpreter_elsewhere_with_a_space_and_a_scripts_encoding(site):
    (site.root / "my env").mkdir()
    (site.root / "my env/python").symlink_to("/usr/bin/python3")
    script = rf'#!{site.root}/my env/python -E\n# coding: latin-1\nassert ord("\351") == 233\n'
    site.recipe(
        "a",
        postinstallcmds=[f"cd %(installdir)s; mkdir bin; printf '{script}' > bin/a; chmod +x bin/a"],
        sanity_check_commands=["a"],
    )
    site.run("build", "a")
