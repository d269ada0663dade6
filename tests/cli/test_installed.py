"""What `cmake --install` and CPack deliver, away from the checkout."""
import json
import os
import shutil
import subprocess

import jsonschema
import pytest
import yaml
from harness import BUILD, LMOD, ROOT, as_user, needs_root


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    subprocess.run(
        ["cmake", "--install", BUILD, "--prefix", folder / "first"], check=True, capture_output=True
    )
    return (folder / "first").rename(folder / "has moved")


def shell(script, **environment):
    return subprocess.run(
        ["bash", "-c", script],
        env={"PATH": "/usr/bin:/bin", **environment},
        cwd="/",
        text=True,
        capture_output=True,
        check=True,
    )


def test_its_module_gives_the_program_and_a_man_page_with_every_example(site, installed):
    load = f'eval "$({LMOD} bash load kiln)"; '
    environment = {
        "MODULEPATH": str(installed / "share/kiln/modules"),
        "HOME": str(site.root),
        "MANWIDTH": "200",
    }
    assert shell(load + "command -v kiln", **environment).stdout == f"{installed}/bin/kiln\n"
    if modules := os.environ.get("ENVIRONMENT_MODULES_CMD"):
        assert (
            shell(f'eval "$(tclsh {modules} bash load kiln)"; command -v kiln', **environment).stdout
            == f"{installed}/bin/kiln\n"
        )
    page = shell(load + "man --warnings kiln", **environment)
    assert page.stderr == ""
    commands = site.commands()
    assert ["build"] in commands and ["pr", "test"] in commands
    for command in commands:
        example = site.run(*command, "--help").stdout.split("Example:\n")[1].strip()
        assert " ".join(["kiln", *command]) in example and example in page.stdout
    assert (installed / "share/doc/kiln/LICENSE").exists()


@pytest.mark.parametrize(
    "line, offered",
    [
        ("ver", ["verify"]),
        ("pr s", ["status"]),
        ("build x --mem", ["--memory"]),
        ("build --tier m", ["model"]),
        ("remove a", ["a/1.0"]),
        ("build re", []),
    ],
)
def test_completion(site, installed, line, offered):
    site.run("build", site.recipe("a"))
    script = (
        f"source '{installed}/share/bash-completion/completions/kiln'; "
        f"COMP_WORDS=('{installed}/bin/kiln' {line}); "
        'COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _kiln; echo "${COMPREPLY[@]}"'
    )
    assert shell(script, KILN_PREFIX=str(site.prefix)).stdout.split() == offered


def test_the_schema_accepts_the_shipped_recipes_and_catches_slips(installed):
    schema = json.loads((installed / "share/kiln/recipe.schema.json").read_text())
    jsonschema.Draft7Validator.check_schema(schema)
    validator = jsonschema.Draft7Validator(schema)
    others = "profiles", "easyblocks"
    recipes = [file for file in ROOT.glob("recipes/*/*.yaml") if file.parent.name not in others]
    assert len(recipes) > 5
    for file in recipes:
        validator.validate(yaml.safe_load(file.read_text()))
    for slip in (
        {"soruces": []},
        {"configopts": {"a": "b"}},
        {"with_gold": {"a": "b"}},
        {"requires": {"cuda": {"device": 1}}},
        {"tests": [{"nmae": "a"}]},
    ):
        assert not validator.is_valid({"name": "a", "version": 1.1, **slip})


@needs_root
@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="no dpkg-dev")
def test_the_deb_builds_a_shipped_recipe_as_an_ordinary_user(open_site):
    site = open_site
    subprocess.run(
        ["cpack", "--config", BUILD / "CPackConfig.cmake", "-B", site.root], check=True, capture_output=True
    )
    (package,) = site.root.glob("kiln_*.deb")
    depends = subprocess.run(
        ["dpkg-deb", "-f", package, "Depends"], check=True, text=True, capture_output=True
    ).stdout
    assert "libhwloc" in depends and "libarchive" in depends
    subprocess.run(["dpkg-deb", "-x", package, site.root / "root"], check=True)
    as_user(site, 5001).program = site.root / "root/usr/bin/kiln"
    (result,) = site.json("build", "gloo-allreduce")["results"]
    assert result["recipe"].startswith(f"{site.root}/root/usr/share/kiln/") and site.json("verify")["ok"]


@pytest.mark.skipif(not shutil.which("rpmbuild"), reason="no rpmbuild")
@pytest.mark.slow
def test_the_rpm_requires_what_kiln_loads_and_owns_only_its_own_folders(site):
    subprocess.run(
        ["cpack", "-G", "RPM", "--config", BUILD / "CPackConfig.cmake", "-B", site.root],
        check=True,
        capture_output=True,
    )
    (package,) = site.root.glob("kiln-*.rpm")

    def query(option):
        return shell(f"rpm --dbpath {site.root}/db -qp {option} {package}").stdout.splitlines()

    requires = query("--requires")
    assert {"libcurl.so.4()(64bit)", "libarchive.so.13()(64bit)", "patch"} <= set(requires)
    assert any(name.startswith("libhwloc.so") for name in requires)
    assert not [name for name in requires if "python" in name or "verbs" in name]
    assert [name for name in query("--provides") if ".so" in name] == []
    assert [path for path in query("--list") if "/kiln" not in path] == []

    shell(f"cd {site.root} && rpm2cpio {package} | cpio -id")
    site.program = site.root / "usr/bin/kiln"
    site.run("build", site.recipe("a", postinstallcmds=["touch %(installdir)s/made"]))
    assert (site.tree("a/1.0") / "made").exists()
