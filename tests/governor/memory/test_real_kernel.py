import json
import subprocess

from guest import exit_codes, needs_guest, run_in_guest
from harness import write_tree
from stand_in import MIB, objects_in, write_project

# Real gcc: quick even under emulation, and the assembler holds the 100 MiB section in memory.
HEAVY = '__asm__(".data\\n.incbin \\"/dev/shm/zeros\\"\\n.text");\n'
SCRIPT = """
truncate -s 100M /dev/shm/zeros
cat /usr/lib/gcc/*/*/cc1 /usr/bin/as /usr/bin/make $KILN >/dev/null
echo +memory >/sys/fs/cgroup/cgroup.subtree_control
within() { mkdir /sys/fs/cgroup/$1; echo $2 >/sys/fs/cgroup/$1/memory.max
           sh -c 'echo 0 >/sys/fs/cgroup/$0/cgroup.procs; shift; exec "$@"' "$@"; }
cp -r recipes/a-src plain
build="$KILN build recipes/a-1.0.yaml --no-sandbox"  # the sandbox would hide /dev/shm/zeros
within make 190M make -C plain -j4; echo exit make $?
grep oom_kill /sys/fs/cgroup/make/memory.events >make.events
within fits 190M $build -j4 --prefix fits --report-dir fits; echo exit fits $?
within small 70M $build -j4 --prefix small --report-dir small; echo exit small $?
mkdir /sys/fs/cgroup/given
$build --memory 70M --cgroup /sys/fs/cgroup/given --prefix own --report-dir own
echo exit own $?
ls -d /sys/fs/cgroup/given/*/; echo exit left-over $?
"""


# Each holds its most for a while, and then asks its cgroup what that could not drop.
LOADS = {
    "anonymous": "x = b'x' * (150 << 20)",
    "forks": "x = b'x' * (90 << 20); os.fork() and os.fork()",
    "mapped": "big = open('/usr/lib/x86_64-linux-gnu/libc.a'); x = b'x' * (60 << 20); "
    "m = mmap.mmap(big.fileno(), 0, prot=mmap.PROT_READ); m.find(b'not there')",
    "shared": "m = mmap.mmap(-1, 80 << 20); os.fork(); m[::4096] = bytes(20480)",
    "temporary": "open(os.environ['TMPDIR'] + '/file', 'wb').writelines([bytes(1 << 20)] * 100)",
}
COMPARE = """
echo +memory >/sys/fs/cgroup/cgroup.subtree_control
within() { mkdir /sys/fs/cgroup/$1; echo $2 >/sys/fs/cgroup/$1/memory.max
           sh -c 'echo 0 >/sys/fs/cgroup/$0/cgroup.procs; shift; exec "$@"' "$@"; }
for load in *.py; do
  within $load max $KILN run --prefix p --report-dir $load.out -- python3 -IS $load /sys/fs/cgroup/$load
  rm -f $TMPDIR/file
done
mount -t ext4 /dev/vda disk
export GROW_SLOWLY=1
within parks 150M $KILN run --prefix p --park-dir disk --report-dir parks -- make -j4; echo exit parks $?
cp /sys/fs/cgroup/parks/memory.events parks.events
"""


@needs_guest
def test_the_size_is_a_cgroup_s_and_parked_jobs_fit_under_its_limit(site):
    for name, code in LOADS.items():
        ask = "shutil.copy(sys.argv[1] + '/memory.stat', sys.argv[0] + '.stat')"
        script = f"import mmap, os, shutil, sys, time\nme = os.getpid()\n{code}\ntime.sleep(2)\n"
        write_tree(site.root, {f"{name}.py": script + f"os.getpid() == me and {ask}\ntime.sleep(0.5)\n"})
    write_project(site, "generate", "static", heavy=4, mib=90)
    (site.root / "disk").mkdir()
    subprocess.run(["/usr/sbin/mkfs.ext4", "-q", site.root / "disk.img", "1G"], check=True)
    modules = "modprobe -d $KERNEL -a virtio_blk crc32c_generic ext4"
    log = run_in_guest(site.root, modules + COMPARE, disks=[site.root / "disk.img"])
    for name in LOADS:
        stat = {key: int(size) for key, size in map(str.split, (site.root / f"{name}.py.stat").open())}
        charged = stat["anon"] + stat["shmem"] + stat["pagetables"] + stat["kernel_stack"]
        peak = json.loads((site.root / f"{name}.py.out/report.json").read_text())["peak_memory"]
        print(f"{name}: kiln {peak / MIB:.1f} MiB, the cgroup {charged / MIB:.1f} MiB")
        assert abs(peak - charged) < charged / 10
    assert exit_codes(log) == {"parks": 0} and objects_in(site.root) == [4], log
    assert json.loads((site.root / "parks/report.json").read_text())["memory"]["parked"] > 0
    assert "oom_kill 0" in (site.root / "parks.events").read_text()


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
