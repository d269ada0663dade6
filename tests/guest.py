"""Runs a shell script in a QEMU guest with a real kernel, two NUMA nodes and the host's files."""
import os
import re
import shutil
import subprocess

import pytest
from harness import BUILD, KILN

LAB = BUILD / "guest"
needs_guest = pytest.mark.skipif(
    not (LAB / "initrd.cpio").exists() or not shutil.which("qemu-system-x86_64"),
    reason="no guest; scripts/prepare-guest makes one",
)


def start_guest(folder, script, disks=()):
    """The script starts in `folder`, which it may write to, with $KILN and $KERNEL (its modules) set."""
    (folder / "guest.sh").write_text(
        f"export PATH=/usr/sbin:/usr/bin HOME={folder} TMPDIR=/dev/shm KILN={KILN} KERNEL={LAB}/kernel\n"
        f"cd {folder}; (set -x; {script}\n) >guest.log 2>&1; sync; busybox poweroff -f\n"
    )
    os.chmod(folder, 0o777)
    numa = [
        f"-object memory-backend-ram,id=m{i},size=768M -numa node,nodeid={i},cpus={i},memdev=m{i}"
        for i in (0, 1)
    ]
    options = "-accel tcg -cpu max -m 1536 -smp 2,sockets=2 -nic none -display none -no-reboot " + " ".join(
        numa
    )
    return subprocess.Popen(
        [
            "qemu-system-x86_64",
            *options.split(),
            "-serial",
            f"file:{folder}/console.log",
            "-kernel",
            next(LAB.glob("kernel/boot/vmlinuz-*")),
            "-initrd",
            LAB / "initrd.cpio",
            "-append",
            f"console=ttyS0 quiet panic=-1 folder={folder}",
            "-virtfs",
            "local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap",
            "-virtfs",
            f"local,path={folder},mount_tag=rw,security_model=none",
            *[word for disk in disks for word in ("-drive", f"file={disk},format=raw,if=virtio")],
        ]
    )


def run_in_guest(folder, script, seconds=900, disks=()):
    with start_guest(folder, script, disks) as guest:
        try:
            assert guest.wait(seconds) == 0
        finally:
            guest.kill()
    assert (folder / "guest.log").exists(), (folder / "console.log").read_text()
    return (folder / "guest.log").read_text()


def exit_codes(log):
    """What the script printed as `echo exit NAME $?`."""
    return {name: int(code) for name, code in re.findall(r"^exit (\S+) (\d+)$", log, re.M)}
