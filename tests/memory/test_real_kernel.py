import json

from guest import exit_codes, needs_guest, run_in_guest

# Real gcc: quick even under emulation, and the assembler holds the 100 MiB section in memory.
HEAVY = '__asm__(".data\\n.incbin \\"/dev/shm/zeros\\"\\n.text");\n'
SCRIPT = """
truncate -s 100M /dev/shm/zeros
cat /usr/lib/gcc/*/*/cc1 /usr/bin/as /usr/bin/make $KILN >/dev/null
echo +memory >/sys/fs/cgroup/cgroup.subtree_control
within() { mkdir /sys/fs/cgroup/$1; echo $2 >/sys/fs/cgroup/$1/memory.max
           sh -c 'echo 0 >/sys/fs/cgroup/$0/cgroup.procs; shift; exec "$@"' "$@"; }
cp -r recipes/a-src plain
within make 190M make -C plain -j4; echo exit make $?
grep oom_kill /sys/fs/cgroup/make/memory.events >make.events
within fits 190M $KILN build recipes/a-1.0.yaml -j4 --prefix fits --report-dir fits; echo exit fits $?
within small 70M $KILN build recipes/a-1.0.yaml -j4 --prefix small --report-dir small; echo exit small $?
mkdir /sys/fs/cgroup/given
$KILN build recipes/a-1.0.yaml --memory 70M --cgroup /sys/fs/cgroup/given --prefix own --report-dir own
echo exit own $?
ls -d /sys/fs/cgroup/given/*/; echo exit left-over $?
"""


@needs_guest
def test_kiln_finishes_where_the_kernel_kills_make(site):
    files = {f"heavy{i}.c": HEAVY for i in range(4)}
    files[
        "Makefile"
    ] = "all: heavy0.o heavy1.o heavy2.o heavy3.o\n\ttouch done\n%.o: %.c\n\tgcc -c $< -o /dev/null\n"
    site.recipe("a", files=files, files_to_copy=[[["done"], "bin"]])
    log = run_in_guest(site.root, SCRIPT)
    assert exit_codes(log) == {"make": 2, "fits": 0, "small": 4, "own": 4, "left-over": 2}, log
    assert int((site.root / "make.events").read_text().split()[1]) > 0
    record = json.loads((site.root / "small/report.json").read_text())
    [result] = record["results"]
    assert record["budget"] == {"bytes": 70 << 20, "source": "cgroup"}
    assert result["cause"] == "oom-host" and result["failure"]["memory"]["witness"] == "kernel"
    assert "out of memory" in result["reason"] and "heavy" in result["reason"]
