"""The guest loses its power at seeded moments while kiln installs to ext4, and each disk is then examined.

A disk that is copied while QEMU stands still is what a cut at that moment would leave; the last moment of
each boot is a real SIGKILL. KILN_POWER_CUT_BOOTS asks for more boots.
"""
import os
import random
import re
import shutil
import signal
import subprocess
import time

import pytest
from guest import needs_guest, start_guest
from harness import KILN, needs_root, wait_until, write_tree

WAYS = {"first": "", "view": "--rebuild", "aside": "--rebuild --no-namespace"}
CUTS_A_BOOT = 10
RECIPE = """name: a
version: 1
easyblock: Bundle
modextravars: {RELEASE: "@"}
postinstallcmds: ['cd %(installdir)s; for i in {1..FILES}; do echo @ > $i; done']
"""
# Without these options, ext4 itself would write a file's data before its name, and hide a missing sync.
LOOP = """(mount -o data=writeback,noauto_da_alloc,commit=1 /dev/{device} {way}
for ((n = 1; ; ++n)); do
  sed "s/@/$n/g; s/FILES/$((n % 2 ? 5 : 70))/" a.yaml > /dev/shm/{way}.yaml
  [ {way} != first ] || {{ echo {way} removes $n >/dev/ttyS0; $KILN remove a --prefix {way}/p; }}
  $KILN build /dev/shm/{way}.yaml {flags} --prefix {way}/p --buildpath /dev/shm/{way} || break
  echo {way} installed $n >/dev/ttyS0
done) &
"""
EXAMINE = """mount -o loop "$1" "$2" || exit 99
"$0" list --prefix "$2/p" >&2 || exit
[ -e "$2/p/modules/all/a/1.lua" ] || { ! [ -e "$2/p/software/a/1" ]; exit; }
"$0" verify --prefix "$2/p" >&2 || exit
sed -n 's/.*"RELEASE", "\\(.*\\)".*/\\1/p' "$2/p/modules/all/a/1.lua"; cat "$2"/p/software/a/1/[0-9]*
"""


def last_said(console, way, word):
    return int((re.findall(rf"{way} {word} (\d+)\s", console) or [0])[-1])


def examine(folder, way, console):
    """The disk holds a whole install: the last one that kiln called done, or the one after it."""
    done = subprocess.run(
        ["unshare", "-m", "bash", "-c", EXAMINE, KILN, f"{way}.cut", folder / way],
        cwd=folder,
        env={"PATH": "/usr/sbin:/usr/bin", "HOME": str(folder)},
        capture_output=True,
        text=True,
    )
    if done.returncode == 99 and "loop" in done.stderr:
        pytest.skip("this machine has no loop device")
    assert done.returncode == 0, done.stderr
    installed = last_said(console, way, "installed")
    releases = [int(word) for word in done.stdout.split()]
    if not releases:
        assert last_said(console, way, "removes") > installed
        return
    assert set(releases) in ({installed}, {installed + 1}), (way, installed, releases)
    assert len(releases) == 1 + (5 if releases[0] % 2 else 70)


@needs_guest
@needs_root
@pytest.mark.parametrize("seed", range(int(os.environ.get("KILN_POWER_CUT_BOOTS", 1))))
def test_a_power_cut_leaves_the_old_or_the_new_install(tmp_path, seed):
    chance = random.Random(seed)
    write_tree(tmp_path, {"a.yaml": RECIPE})
    script = "modprobe -d $KERNEL -a virtio_blk crc32c_generic ext4\n"
    for device, (way, flags) in zip(["vda", "vdb", "vdc"], WAYS.items()):
        (tmp_path / way).mkdir()
        subprocess.run(["/sbin/mkfs.ext4", "-q", tmp_path / f"{way}.img", "32M"], check=True)
        script += LOOP.format(device=device, way=way, flags=flags)
    log = tmp_path / "console.log"
    with start_guest(tmp_path, script + "wait", [tmp_path / f"{way}.img" for way in WAYS]) as guest:
        try:
            wait_until(lambda: log.exists() and all(f"{w} installed 1" in log.read_text() for w in WAYS), 900)
            for cut in range(1, CUTS_A_BOOT + 1):
                if cut == CUTS_A_BOOT:  # so that the cuts have met a whole rebuild, however slow the guest
                    wait_until(lambda: all(f"{w} installed 2" in log.read_text() for w in WAYS), 900)
                time.sleep(chance.uniform(0, 2))
                guest.send_signal(signal.SIGKILL if cut == CUTS_A_BOOT else signal.SIGSTOP)
                os.waitid(os.P_PID, guest.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
                for way in WAYS:
                    shutil.copy(tmp_path / f"{way}.img", tmp_path / f"{way}.cut")
                    examine(tmp_path, way, log.read_text())
                guest.send_signal(signal.SIGCONT)
        finally:
            guest.kill()
