"""Recipes, profiles and constants as people save and type them, and past their limits."""
import pytest

RECIPE = """name: demo
version: 1.10
versionsuffix: 010
description: Café, released 2018-12-19
homepage: 2018-12-19
easyblock: Bundle
sanity_check_commands: true
osdependencies: OS_PKG_MINE
requires: {memory: 4 MiB}
tests:
  - &base {name: one, run: "true", timeout: 1m}
  - {<<: *base, name: two}
"""
CONSTANTS = "OS_PKG_MINE: &mine\n  packages: bash  # très utile\nOS_PKG_SAME: {<<: *mine}\n"
PROFILE = "name: nœud\nrequires: &needs\n  total_memory: 4096KB\n  programs: sh\n"
SAVED = {
    "plain": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "both": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
}


@pytest.mark.parametrize("saved", SAVED)
def test_each_kind_of_file_however_it_is_saved(site, saved):
    for name, text in {"demo.yaml": RECIPE, "constants.yaml": CONSTANTS, "../node.yaml": PROFILE}.items():
        (site.recipes / name).write_bytes(SAVED[saved](text).encode())
    shown = site.json("show", "demo")
    assert (shown["module"], shown["homepage"], shown["osdependencies"]) == (
        "demo/1.10010",
        "2018-12-19",
        ["bash"],
    )
    assert shown["description"] == "Café, released 2018-12-19"
    assert [test["name"] for test in site.json("build", "demo")["results"][0]["tests"]] == ["one", "two"]
    assert site.json("validate", "node.yaml")["profile"] == "nœud"


BOMB = "a0: &a0 [x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 8}]\n" for i in range(12)
)


@pytest.mark.parametrize(
    "command", [["lint"], ["validate"], ["show", "PyTorch", "--constants"]], ids=lambda words: words[0]
)
@pytest.mark.parametrize(
    "text, words",
    [
        ("name: a\nname: b\n", ":2: duplicate key 'name'"),
        ("name: a\nrequires:\n\tcpus: 1\n", ":3: a tab"),
        ("name: a\n---\nname: b\n", ":2: a second YAML document"),
        ("name: a\nx: %(name)s\n", ":2: a value that starts with %"),
        ("#" * 5_000_000, "larger than the limit of 4 MiB"),
        ("a: " + "[" * 100_000, "nested deeper than the limit of 64"),
        (BOMB, "with aliases expanded"),
        ("a: " + "[" * 4_000_000, "limit of 400000 brackets"),
    ],
    ids=["duplicate", "tab", "document", "percent", "size", "nesting", "aliases", "punctuation"],
)
def test_a_fault_is_named_in_each_kind_of_file(site, command, text, words):
    (site.root / "file.yaml").write_text(text)
    done = site.run(*command, "file.yaml", code=2)
    assert words in done.stdout + done.stderr


@pytest.mark.parametrize(
    "keys",
    [
        {"name": "a/b"},
        {"name": ".."},
        {"version": "../1"},
        {"version": "1/2"},
        {"versionsuffix": "/../x"},
        {"versionprefix": "../"},
        {"toolchain": {"name": "GCC", "version": "../1"}},
        {"dependencies": [["..", "1"]]},
    ],
    ids=str,
)
def test_a_name_cannot_lead_out_of_the_store(site, keys):
    identity = {"name": "a", "version": "1", **keys}
    (site.root / "a.yaml").write_text(repr(identity))
    (site.root / "a.eb").write_text("".join(f"{key} = {value!r}\n" for key, value in identity.items()))
    for file in ("a.yaml", "a.eb"):
        assert file + ":" in site.run("build", file, code=2).stderr
    assert not site.prefix.exists()
