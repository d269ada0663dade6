"""What kiln's own easyblocks and its RPATH wrapper do, held against files that a developer has looked at.

Installs do not notice an edit of those. So these tests do, and ask whether it is worth a revision."""
import difflib
import os
import re
import subprocess
from pathlib import Path

import pytest
import yaml
from harness import BUILD, ROOT, Site, write_tree

HERE = Path(__file__).parent
RECIPES = yaml.safe_load((HERE / "recipes.yaml").read_text())
USUAL_KEYS = {
    "dialect": "easybuild",
    "version": "1.0",
    "toolchain": {"name": "foss", "version": "2024a"},
    "sources": ["source.tar.gz"],
}
DECIDE = """Decide on the revision in {where}.
If installs should be built again for this, raise `revision` and give the reason. Otherwise leave it.
Then run scripts/renew-golden, and commit the new file. docs/dev/revisions.md has the details."""


def shipped_easyblocks():
    """The file that has the revision of each, by its name. EB_NAME is a file over C++ of the same name."""
    built_in = yaml.safe_load((ROOT / "recipes/revisions.yaml").read_text())["easyblocks"]
    files = dict.fromkeys(built_in, Path("recipes/revisions.yaml"))
    for file in sorted((ROOT / "recipes/easyblocks").rglob("*.yaml")):
        files[("EB_" if file.stem in built_in else "") + file.stem] = file.relative_to(ROOT)
    return files


SHIPPED = shipped_easyblocks()


def recipe_for(easyblock):
    return {"name": easyblock, "easyblock": easyblock, **USUAL_KEYS, **RECIPES[easyblock]}


def hold_against(golden, text, where):
    if os.environ.get("KILN_RENEW_GOLDEN"):
        golden.write_text(text)
    name = golden.relative_to(ROOT)
    if not golden.exists():
        pytest.fail(f"{name} is missing.\n{DECIDE.format(where=where)}", pytrace=False)
    changes = "".join(difflib.unified_diff(golden.read_text().splitlines(True), text.splitlines(True)))
    if changes:
        pytest.fail(f"{name} no longer holds:\n{changes}\n{DECIDE.format(where=where)}", pytrace=False)


def as_text(shown):
    lines, last_heading = [], None
    for command in shown["commands"]:
        heading = f"== {command['step']}" + (f", in {command['dir']}" if command["dir"] else "")
        lines += [command["run"]] if heading == last_heading else [heading, command["run"]]
        last_heading = heading
    lines.append("== must exist")
    for kind, entries in shown["sanity_paths"].items():
        lines += [f"{kind}: {' or '.join(paths)}" for paths in entries]
    lines.append("== module")
    lines += [f"{name} = {value}" for name, value in shown["variables"].items()]
    lines += [f"{name} += {':'.join(paths)}" for name, paths in shown["search_paths"].items() if paths]
    return re.sub(r"/apps/build/[^/\s]+-[0-9a-f]{8}", "/build", "\n".join(lines) + "\n")


def syntax_errors(shown):
    """Each command is a script of its own. Only a build has the values of some templates."""
    scripts = [one["run"] for one in shown["commands"] if one["dir"] or one["step"] == "sanity"]
    filled = {re.sub(r"%\(\w+\)s", "VALUE", script) for script in scripts}
    checks = [subprocess.run(["bash", "-n"], input=one, text=True, capture_output=True) for one in filled]
    return "".join(check.stderr for check in checks)


@pytest.fixture(scope="module")
def same_everywhere(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("golden"))
    site.prefix = Path("/apps")
    (site.recipes / "constants.yaml").write_text("ARCH: x86_64\n")
    return site


@pytest.mark.parametrize("easyblock", SHIPPED)
def test_an_easyblock_runs_what_its_golden_file_says(same_everywhere, easyblock):
    where = SHIPPED[easyblock]
    if easyblock not in RECIPES:
        pytest.fail(f"Give {easyblock} a recipe in tests/golden/recipes.yaml.\n{DECIDE.format(where=where)}")
    file = same_everywhere.recipes / f"{easyblock}.yaml"
    file.write_text(yaml.safe_dump(recipe_for(easyblock)))
    shown = same_everywhere.json("show", file, "--commands", "--jobs=4", "--cuda-compute-capabilities=8.0")
    assert syntax_errors(shown) == ""
    hold_against(HERE / "easyblocks" / f"{easyblock}.txt", as_text(shown), where)


def test_each_file_states_its_revision_and_no_golden_file_is_left_over():
    for file in (ROOT / "recipes/easyblocks").rglob("*.yaml"):
        assert re.search(r"^revision: \d+", file.read_text(), re.MULTILINE), f"{file} needs `revision: 1`"
    assert {file.stem for file in (HERE / "easyblocks").iterdir()} | set(RECIPES) <= set(SHIPPED)


def test_the_rpath_wrapper_links_as_its_golden_file_says(tmp_path):
    for folder in ("dependency/lib", "searched/lib", "build/lib", "cuda/lib/stubs"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "dependency/lib64").symlink_to("lib")
    real = write_tree(tmp_path, {"real": '#!/bin/sh\nprintf "%s\\n" "$*"\n'}) / "real"
    (tmp_path / "a blank").mkdir()
    responses = {
        "link.rsp": f"a.o '-L{tmp_path}/a blank'\n@{tmp_path}/nested.rsp",
        "nested.rsp": f"-L {tmp_path}/dependency/lib --enable-new-dtags",
        "compile.rsp": "-c a.c",
        "itself.rsp": f"@{tmp_path}/itself.rsp",
    }
    write_tree(tmp_path, responses)
    calls = [
        "cc --version",
        "cc -c a.c",
        "cc -E a.c",
        "cc -x c-header a.h",
        "cc a.o -o a",
        "cc -shared a.o -L/top/dependency/lib -L /top/dependency/lib64",
        "cc a.o -L/top/build/lib -L/top/cuda/lib/stubs -L/top/absent -L/usr/lib -L/usr/local/lib -L.",
        "cc a.o -Wl,--enable-new-dtags",
        "cc -static-pie a.o",
        "ld a.o -L/top/dependency/lib",
        "ld -S a.o",
        "ld -r a.o",
        "cc a.o -Wl,-L,/top/dependency/lib",
        "cc a.o -Wl,-E -Xlinker --library-path -Xlinker /top/dependency/lib",
        "cc @/top/link.rsp",
        "cc a.o -Wl,@/top/nested.rsp",
        "cc @/top/compile.rsp",
        "cc @/top/itself.rsp",
        "ld @/top/nested.rsp a.o",
    ]
    text = ""
    for call in calls:
        program, *words = call.replace("/top", str(tmp_path)).split()
        linker = "" if program == "ld" else "-Wl,"
        script = f'real={real} linker={linker} skipped={tmp_path}/build always=(/install/lib); source "$0"'
        passed = subprocess.check_output(
            ["bash", "-c", script, BUILD / "libexec/kiln/rpath-wrapper.sh", *words],
            env={"LIBRARY_PATH": f"{tmp_path}/searched/lib"},
            text=True,
        )
        text += f"{call}\n    {passed.replace(str(tmp_path), '/top')}"
    hold_against(HERE / "rpath-wrapper.txt", text, "recipes/revisions.yaml")
