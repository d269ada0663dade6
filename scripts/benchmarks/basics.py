"""The cost of a probe, and of a build around its compiler."""
import shlex
import shutil

from .common import Bench, faster, row, shown, within

YAML = """name: one
version: 1.0
easyblock: MakeCp
sources: [one.c]
buildopts: one
files_to_copy: [[[one], bin]]
sanity_check_paths: {files: [bin/one], dirs: []}
"""
EASYCONFIG = """easyblock = 'MakeCp'
name = 'one'
version = '1.0'
homepage = 'https://example.org'
description = 'One file.'
toolchain = SYSTEM
sources = [{'filename': 'one.c', 'extract_cmd': 'cp %s .'}]
buildopts = 'one'
files_to_copy = [(['one'], 'bin')]
sanity_check_paths = {'files': ['bin/one'], 'dirs': []}
"""


def probe(bench: Bench) -> None:
    lstopo = shutil.which("lstopo-no-graphics") or "lstopo"
    plain, full, peer = bench.medians(
        [[bench.kiln, "probe"], [bench.kiln, "probe", "--json"], [lstopo, "--of", "xml", "-"]], runs=50
    )
    within("`probe`", plain, "`lstopo --of xml`", peer, 2)
    within("`probe --json`, with all packages", full, "`lstopo --of xml`", peer, 1.5)


def rebuild(bench: Bench) -> None:
    for name, text in {
        "one.c": "int main(void) { return 0; }\n",
        "one.yaml": YAML,
        "one-1.0.eb": EASYCONFIG,
    }.items():
        (bench.folder / name).write_text(text)
    ours = [bench.kiln, "build", "one.yaml", "--rebuild", "--prefix", "kiln"]
    if not bench.eb:
        row("Rebuild a one-file recipe", shown(bench.medians([ours], runs=9)[0]), "skipped: no --eb", "", "")
        return
    theirs = [*shlex.split(bench.eb), "one-1.0.eb", "--rebuild", f"--prefix={bench.folder}/eb"]
    times = bench.medians([ours, theirs], runs=9)
    faster("Rebuild a one-file recipe", times[0], "`eb --rebuild`", times[1], 20)
