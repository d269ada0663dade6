"""Saves what `eb -x` prints for each file named on standard input, as FOLDER/FILE.txt.

Usage: dry_runs.py FOLDER EB-OPTIONS... It runs with EasyBuild on PYTHONPATH, and loads that only once.
"""
import os
import signal
import sys
from pathlib import Path

from easybuild.framework.easyblock import EasyBlock  # type: ignore
from easybuild.main import main_with_hooks  # type: ignore
from easybuild.tools.toolchain.utilities import search_toolchain  # type: ignore


def assume_start_folder(block: EasyBlock) -> None:
    """A dry run unpacks nothing, and many easyblocks give up without this folder."""
    folder = Path(block.builddir, f"{block.name}-{block.version}", block.cfg["start_dir"] or "")
    folder.mkdir(parents=True, exist_ok=True)
    block.cfg["start_dir"] = str(folder)
    os.chdir(folder)


def start_dry_run(file: str, saved: Path, options: list[str]) -> None:
    if os.fork() != 0:
        return
    partial = saved.with_suffix(".partial")
    with open(partial, "w") as output:
        os.dup2(output.fileno(), 1)
        os.dup2(output.fileno(), 2)
    # A thousand extensions take many minutes, and print no commands.
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.alarm(60)
    try:
        sys.argv = ["eb", file, "-x", "--allow-use-as-root-and-accept-consequences", *options]
        main_with_hooks()
    finally:
        sys.stdout.flush()
        partial.rename(saved)
        os._exit(0)


def main() -> None:
    folder, *options = sys.argv[1:]
    search_toolchain("")
    EasyBlock.guess_start_dir = assume_start_folder
    running = 0
    for file in sys.stdin.read().splitlines():
        if running == len(os.sched_getaffinity(0)):
            os.wait()
            running -= 1
        start_dry_run(file, Path(folder, Path(file).name + ".txt"), options)
        running += 1
    for _ in range(running):
        os.wait()


if __name__ == "__main__":
    main()
