"""Under kiln a command has the same files, output and exit code as without it."""
import json
import os
import pty
import random
import shutil
import signal
import subprocess

import pytest
from harness import KILN, SYSTEM_PATH, needs_programs, wait_until, write_tree
from stand_in import Gate, install_compiler, objects_in, write_project

UNSEEN = ["run", "--summary", "none", "--exit-code", "command"]
C = "int main(void) { return 0; }\n"
# It succeeds if the page size is in the auxiliary vector, and that is behind the environment.
VECTOR = """#include <sys/auxv.h>
int main(int count, char** words, char** variables) {
  while (*variables++) {}
  unsigned long* entry = (unsigned long*)variables;
  while (entry[0] != AT_NULL && entry[0] != AT_PAGESZ) entry += 2;
  return entry[0] == AT_NULL || entry[1] != getauxval(AT_PAGESZ);
}
"""


def both_ways(site, script, **options):
    """The exit code and output of a script, by itself and under kiln."""
    runs = [
        subprocess.run([*kiln, "sh", "-c", script], cwd=site.root, env=site.env, text=True, **options)
        for kiln in ([], [KILN, *UNSEEN, "--memory", "1G", "--"])
    ]
    return [(run.returncode, run.stdout, run.stderr) for run in runs]


SCRIPTS = {
    "exit code": "echo out; gcc -c missing.c; exit 7",
    "environment": "env | sort; env -i env; env -i LD_PRELOAD=libm.so.6 sh -c 'env | grep LD_'",
    "libraries": "ldd /bin/sh | cut -d' ' -f1",
    "order": "for i in $(seq 300); do echo out $i; echo error $i >&2; done",
    "pipes": "gcc -E a.c | gcc -xc - -o a && gcc -S a.c -o - | cksum &&"
    " gcc -S -xc /dev/stdin -o /dev/stdout <a.c",
    "much output": "yes '#warning w' | head -3000 >w.c; gcc -c w.c -o w.o",
    "sanitizer": "gcc -fsanitize=address a.c -o a && ASAN_OPTIONS=detect_leaks=0 ./a",
    "sanitizer's library": "gcc a.c -o a -Wl,--no-as-needed -lasan && ASAN_OPTIONS=detect_leaks=0 ./a",
    "auxiliary vector": "gcc vector.c -o v && ./v && env -i ./v && LD_PRELOAD=libm.so.6 ./v",
    "32 bits": "gcc -m32 -nostdlib -fPIC -pie quiet.c -o quiet && ./quiet",
    "object on stdout": "clang -c a.c -o - >a.o && cksum a.o",
    "system": """python3 -c "import os; print(os.system(open('script').read()))"; echo env | sed e | sort""",
    "no program": "./missing; ./a.c; ./no-interpreter; env ./no-first-line",
    "closed output": "gcc -c a.c >&- 2>&- <&- && cksum a.o",
}


@pytest.mark.parametrize("name", SCRIPTS)
def test_a_script_cannot_tell(site, name):
    if name == "32 bits" and not os.path.exists("/lib/ld-linux.so.2"):
        pytest.skip("libc6-i386 is not installed")
    if name == "object on stdout" and not shutil.which("clang", path=SYSTEM_PATH):
        pytest.skip("clang is not installed")
    quiet = 'void _start(void) { __asm__ volatile("movl $1, %eax; xorl %ebx, %ebx; int $0x80"); }'
    write_tree(
        site.root, {"a.c": C, "quiet.c": quiet, "no-interpreter": "#!/missing\n", "no-first-line": "echo ran"}
    )
    write_tree(site.root, {"script": "echo $0 'a  b'; env | sort; missing; exit 3", "vector.c": VECTOR})
    (site.root / "no-first-line").chmod(0o755)
    plain, governed = both_ways(
        site, SCRIPTS[name], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    assert governed == plain and plain[0] == (7 if name == "exit code" else 0)


def test_the_two_streams_stay_apart_and_the_summary_goes_where_it_is_told(site):
    plain, governed = both_ways(site, "cat; gcc -M missing.c", input="typed", capture_output=True)
    assert governed == plain and plain[:2] == (1, "typed") and "missing.c" in plain[2]
    ran = site.run("run", "--summary", "stderr", "--", "sh", "-c", "echo out; exit 7", code=1)
    assert ran.stdout == "out\n" and "exited with code 7" in ran.stderr
    hog = ["python3", "-c", "import time; x = b'x' * (200 << 20); time.sleep(600)"]
    assert "kiln: out of memory" in site.run(*UNSEEN, "--memory", "50M", "--", *hog, code=4).stderr


def test_output_that_cannot_be_written_is_a_failure_and_a_reader_may_leave(site):
    def shell(command):
        script = f"set -o pipefail; {KILN} {' '.join(UNSEEN)} -- {command}"
        ran = subprocess.run(
            ["bash", "-c", script], cwd=site.root, env=site.env, text=True, capture_output=True, timeout=300
        )
        return ran.returncode, ran.stdout, ran.stderr

    code, _, complaint = shell("echo lost >/dev/full")
    assert code == 1 and "No space left on device" in complaint
    assert shell("yes | head -1") == (128 + signal.SIGPIPE, "y\n", "")


def on_terminal(site, *command):
    master, slave = pty.openpty()
    options = {"stdin": slave, "stdout": slave, "stderr": slave, "env": {**site.env, "TERM": "xterm"}}
    with subprocess.Popen(command, cwd=site.root, **options), open(master, "rb", 0) as screen:
        os.close(slave)
        text = b""
        with pytest.raises(OSError):
            while True:
                text += screen.read(4096)
    return text


@needs_programs("ninja")
def test_a_terminal_keeps_its_colours_and_status_line_and_the_error_is_still_diagnosed(site):
    ninja = "rule cc\n  command = gcc -c $in -o $out\nbuild a.o: cc a.c\n"
    write_tree(site.root, {"a.c": C, "bad.c": "int f() { return x; }\n", "build.ninja": ninja})
    script = ["sh", "-c", "rm -f a.o; ninja; gcc -c bad.c"]
    plain = on_terminal(site, *script)
    assert b"\r[1/1]" in plain and b"\x1b[01;31m" in plain
    assert on_terminal(site, KILN, *UNSEEN, "--", *script) == plain
    assert b"compile-error" in on_terminal(site, KILN, "run", "--", *script)


def test_a_signal_for_a_job_ends_it_for_good(site):
    write_tree(site.root, {"slow.c": "1 600000"})
    script = f"{install_compiler(site.root)} -c slow.c -o slow.o & echo $! >pid; wait $!"
    with site.start(*UNSEEN, "--", "sh", "-c", script, stdin=subprocess.DEVNULL) as process:
        wait_until(lambda: (site.root / "slow.o").exists() and (site.root / "pid").read_text())
        os.kill(int((site.root / "pid").read_text()), signal.SIGTERM)
        process.communicate()
    assert process.returncode == 128 + signal.SIGTERM


def test_the_reader_of_a_pipe_does_not_keep_its_writer_out(site):
    write_project(site, light=1)
    writer = "until [ -s out.o ]; do sleep 0.02; done; bin/g++ -c light0.c -o -"
    site.run("run", "-j1", "--", "sh", "-c", f"({writer}) | bin/g++ -c light0.c -o out.o -i -")
    assert objects_in(site.root) == [1]


def test_a_link_that_has_borrowed_job_slots_is_never_run_again(site):
    write_project(site, heavy=2, mib=120, gate=Gate(site.root))
    links = [f"bin/g++ -c heavy{i}.c -o {i}.o -i /dev/null -fwpa" for i in range(2)]
    both = ["sh", "-c", f"{links[0]} & {links[1]}; wait"]
    memory = site.json("run", "--memory", "140M", "--park-dir", "none", "--", *both, code=4)["memory"]
    assert memory["reruns"] == []


@pytest.mark.parametrize(
    "command",
    [
        "bin/g++ -c light0.c -o a.o -i /dev/null @more",
        "bin/g++ -c light0.c -o ./in -i in",
        "bin/record-cc -c light0.c -o a.o",
        "sleep 600 & exec bin/g++ -c light0.c -o a.o",
    ],
    ids=["unknown words", "its own input", "a wrapper", "background jobs"],
)
def test_a_job_with_something_to_lose_is_not_run_again(site, command):
    write_project(site, light=1)
    install_compiler(site.root, "record-cc")
    write_tree(site.root, {"light0.c.kill": "", "in": "kept"})
    record = site.json("run", "--", "sh", "-c", command, code=1)
    assert record["results"][0]["cause"] == "killed"
    assert record["memory"]["reruns"] == [] and (site.root / "in").exists()


def test_an_ignored_signal_leaves_a_job_able_to_run_again(site):
    write_project(site, heavy=1, mib=1, gate=Gate(site.root))
    script = """trap '' HUP; bin/g++ -c heavy0.c -o a.o & until [ -s a.o ]; do sleep 0.02; done
        kill -HUP $!; kill -KILL $(cat /proc/$!/task/$!/children); rm gate; wait $!"""
    assert len(site.json("run", "--", "sh", "-c", script)["memory"]["reruns"]) == 1


def test_a_limit_on_file_size_does_not_end_kiln(site):
    write_project(site, heavy=3)
    limited = [
        "sh",
        "-c",
        'ulimit -f 9999; exec "$@"',
        "sh",
        KILN,
        *UNSEEN,
        "--memory",
        "170M",
        "--",
        "make",
        "-j3",
    ]
    subprocess.run(limited, cwd=site.root, env=site.env, stdin=subprocess.DEVNULL, check=True)
    assert objects_in(site.root) == [3]


RULES = [
    "{cc} -c {source} -o $@ -i {input}",
    "{cc} -c {source} -o - -i - <{input} >$@",
    "cat {input} | {cc} -c {source} -o $@ -i -",
    "{cc} -c {source} -o - -i {input} | {other} -c {source} -o - -i - >>$@",
    "{{ echo first; {cc} -c {source} -o - 2>&1; {other} -c {source} -o - -i {input}; }} >>$@",
    "env -i {cc} -c {source} -o $@ -i {input}",
    "mkfifo $@.pipe; cat {input} >$@.pipe & {cc} -c {source} -o $@ -i $@.pipe; rm $@.pipe",
    "echo once >>$@.runs; {cc} -c {source} -o $@ -i {input}",
]


# Every project has each of these once.
LARGE_READS = "for i in 1 2 3; do dd if=/dev/urandom bs={mib}M count=1 status=none | wc -c & done >>$@; wait"
POLLING = "perl poll.pl $@ & until [ -e $@.ready ]; do sleep 0.02; done; {cc} -c {source} -o $@; wait"
SANITIZED = "{{ ../compiled-for-asan {mib}; ../linked-with-asan {mib}; }} >$@"
POLLER = """vec($held, 10 << 20, 8) = 1;
open READY, ">$ARGV[0].ready";
select(undef, undef, undef, 0.001) until grep { $_ eq $ARGV[0] } glob "*";
"""
FILL = """#include <stdio.h>
#include <stdlib.h>
int main(int count, char** words) {
  long size = atol(words[1]) << 19, sum = 0;
  char* memory = malloc(size);
  for (long at = 0; at < size; at += 512) memory[at] = at / 512;
  for (long at = 0; at < size; at += 512) sum = sum % 1000003 * 31 + memory[at];
  return printf("%ld\\n", sum) < 0;
}
"""


def random_project(choose, compilers, can_park, gate):
    """It begins with two compiles that do not fit together, and wait at the gate.
    With no disk, only a plain compile can make room. The other jobs are then so small that all fit."""
    files = {
        "0.out": "start",
        "first.c": f"{55 if can_park else 70} 0 {gate}",
        "poll.pl": POLLER,
        "Makefile": f"all: {' '.join(f'{i}.out' for i in range(1, 13))}\n"
        f"a.first b.first:\n\t{compilers[0]} -c first.c -o $@\n",
        "inner.mk": "",
    }
    rules = [LARGE_READS, *choose.sample([POLLING, SANITIZED, *choose.choices(RULES, k=9)], 11)]
    for i, rule in enumerate(rules, 1):
        needed = f"{choose.choice([0, 0, choose.randrange(i)])}.out"
        cc, other = choose.choices(compilers, k=2)
        mib = choose.choice([1, 10, 30, 45, 55]) if rule in RULES else 45
        if not can_park:
            plain = (compilers[i % 2], RULES[0], 55)
            cc, rule, mib = plain if rule in RULES and choose.random() < 0.5 else (cc, rule, 4)
        files[f"{i}.c"] = f"{mib} {choose.choice([0, 40, 120])}"
        command = rule.format(cc=cc, other=other, source=f"{i}.c", input=needed, mib=mib)
        # A mistake comes last, so that it keeps no other rule from running.
        if i == len(rules) and choose.random() < 0.3 and rule in RULES and "mkfifo" not in command:
            files[f"{i}.c"] = "a mistake"
        if choose.random() < 0.3:
            files["inner.mk"] += f"{i}.out:\n\t{command}\n"
            command = "$(MAKE) -f inner.mk $@"
        files["Makefile"] += f"{i}.out: {needed} a.first b.first\n\t{command}\n"
    return files


def make_in(folder, files, environment, kiln):
    write_tree(folder, files)
    make = [*kiln, "make", "-k", "-j6", "--no-print-directory"]
    streams = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
    ran = subprocess.run(make, cwd=folder, env=environment, timeout=900, **streams)
    made = {file.name: file.read_bytes() for file in folder.iterdir() if file.is_file()}
    # Parallel jobs print in any order, with kiln or without.
    return ran.returncode, made, sorted(ran.stdout.splitlines()), sorted(ran.stderr.splitlines())


@needs_programs("perl")
@pytest.mark.parametrize("means", [pytest.param("pauses", marks=pytest.mark.slow), "reruns"])
@pytest.mark.parametrize("seed", range(int(os.environ.get("GOVERNOR_SEEDS", 3))))
def test_random_builds_give_the_same_bytes_in_a_tight_budget(site, seed, means):
    choose, can_park = random.Random(seed), means == "pauses"
    sanitize = "gcc fill.c -o compiled-for-asan -fsanitize=address &&"
    sanitize += " gcc fill.c -o linked-with-asan -Wl,--no-as-needed -lasan"
    write_tree(site.root, {"fill.c": FILL})
    subprocess.run(sanitize, shell=True, cwd=site.root, env=site.env, check=True)
    environment = {**site.env, "ASAN_OPTIONS": "detect_leaks=0"}
    kinds = {"g++": "dynamic", "gcc": "static", "named": "dynamic", "other": "dynamic", "alien": "static"}
    compilers = [install_compiler(site.root, *kind) for kind in kinds.items()]
    files = random_project(choose, compilers, can_park, site.root / "gate")
    options = ["--memory", choose.choice(["85M", "110M"]) if can_park else "140M", "--govern", "named"]
    options += choose.choice([[], ["-j2"], ["-j3"]]) + ([] if can_park else ["--park-dir", "none"])
    plain = make_in(site.root / "plain", files, environment, [])
    assert plain[0] == (2 if "a mistake" in files.values() else 0)
    kiln = [KILN, *UNSEEN, *options, "--report-dir", site.root / "report", "--"]
    with Gate(site.root).shut_until_a_job_makes_way():
        assert make_in(site.root / "governed", files, environment, kiln) == plain
    assert json.loads((site.root / "report/report.json").read_text())["memory"][means]
