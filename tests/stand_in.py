"""Projects for the stand-in compiler of memory/fakes. A source says how much memory to hold, and how long."""
import contextlib
import json
import shutil
import subprocess
import threading

from harness import BUILD, process_status, write_tree

MIB = 1 << 20


class Gate:
    """A compile whose source names the gate holds its memory until the gate opens. So jobs overlap, and kiln
    sees them, however slowly each is started."""

    def __init__(self, folder):
        self.file = folder / "gate"
        self.file.touch()

    def __str__(self):
        return str(self.file)

    def open(self):
        self.file.unlink(missing_ok=True)

    def a_job_has_made_way(self):
        """Whether one that came to the gate has been paused or ended."""
        return any(process_status(pid).get("State", "Z") in "tTZ" for pid in self.file.read_text().split())

    @contextlib.contextmanager
    def shut_until_a_job_makes_way(self):
        over = threading.Event()

        def watch():
            while not self.a_job_has_made_way() and not over.wait(0.02):
                pass
            self.open()

        watcher = threading.Thread(target=watch)
        watcher.start()
        try:
            yield
        finally:
            over.set()
            watcher.join()


def install_compiler(root, name="g++", kind="dynamic"):
    (root / "bin").mkdir(exist_ok=True)
    return shutil.copy(BUILD / f"fakes/compiler-{kind}", root / "bin" / name)


def project(compiler, heavy=0, light=0, mib=100, gate=""):
    return {
        "Makefile": f"all: $(patsubst %.c,%.o,$(wildcard *.c))\n%.o: %.c\n\t@{compiler} -c $< -o $@\n",
        **{f"heavy{i}.c": f"{mib} 300 {gate}" for i in range(heavy)},
        **{f"light{i}.c": "2 100" for i in range(light)},
    }


def write_project(site, name="g++", kind="dynamic", through="", **sizes):
    write_tree(site.root, project(f"{through} {install_compiler(site.root, name, kind)}", **sizes))


def objects_in(folder):
    """Each different content, with how many objects have it."""
    texts = [file.read_text() for file in folder.glob("*.o")]
    assert all(text.startswith("begun whole ") for text in texts), texts
    return sorted(texts.count(text) for text in set(texts))


def run_until_sampled(site, *args):
    """The record of `kiln run`, whose command may call ./docker to wait until kiln has measured it. kiln
    warns of a program of that name in the first sample that has one."""
    write_tree(site.root, {"docker": "#!/bin/sh\nuntil [ -e sampled ]; do sleep 0.2; done\n"})
    with site.start("run", "--json", *args, stdin=subprocess.DEVNULL) as process:
        assert any("docker hands its work" in line for line in process.stderr)
        (site.root / "sampled").touch()
        out, err = process.communicate()
    assert process.returncode == 0, out + err
    return json.loads(out)
