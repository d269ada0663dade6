"""Projects for the stand-in compiler of memory/fakes. A source says how much memory to hold, and how long."""
import shutil

from harness import BUILD, write_tree

MIB = 1 << 20


def install_compiler(root, name="g++", kind="dynamic"):
    (root / "bin").mkdir(exist_ok=True)
    return shutil.copy(BUILD / f"fakes/compiler-{kind}", root / "bin" / name)


def project(compiler, heavy=0, light=0, mib=100):
    return {
        "Makefile": f"all: $(patsubst %.c,%.o,$(wildcard *.c))\n%.o: %.c\n\t@{compiler} -c $< -o $@\n",
        **{f"heavy{i}.c": f"{mib} 300" for i in range(heavy)},
        **{f"light{i}.c": "2 100" for i in range(light)},
    }


def write_project(site, name="g++", kind="dynamic", through="", **sizes):
    write_tree(site.root, project(f"{through} {install_compiler(site.root, name, kind)}", **sizes))


def objects_in(folder):
    """Each different content, with how many objects have it."""
    texts = [file.read_text() for file in folder.glob("*.o")]
    assert all(text.startswith("begun whole ") for text in texts), texts
    return sorted(texts.count(text) for text in set(texts))
