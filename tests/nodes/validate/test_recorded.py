"""Kernel logs and sysfs trees: those of real machines in ../shared, and small ones made here."""

import csv
import gzip
import struct
import tarfile

import pytest
from harness import SHARED, by_name, needs_shared, write_tree

RECORDED = SHARED / "machines/recorded"
LOST = "[ 91.5] NVRM: Xid (PCI:0000:9b:00): 79, pid='<unknown>', GPU has fallen off the bus.\n"


def machine(site, archive, name):
    with tarfile.open(RECORDED / f"{archive}.tar.gz") as tar:
        tar.extractall(site.root, [entry for entry in tar if entry.name.removeprefix("./").startswith(name)])
    return site.root / name


def failures(site, profile, *args, code=1):
    found = site.json("validate", profile, *args, code=code)["findings"]
    return {one["name"]: one["device"] for one in found if one["status"] == "failed"}


@needs_shared
def test_every_recorded_kernel_log_gets_its_verdict_and_devices(site):
    profile = site.profile({"kernel_log": "clean"})
    for row in csv.DictReader((RECORDED / "labels.tsv").open(), delimiter="\t"):
        log = "--kernel-log", RECORDED / row["file"]
        events = site.json("validate", profile, *log, "--with-facts", code=int(row["verdict"] == "failed"))
        events = events["facts"]["events"]
        addresses = {one["device"] for one in events if one["severity"] == "failed" and ":" in one["device"]}
        assert addresses == set(row["pci"].split(",")) - {"-"}, row
        xids = {code for code in row["codes"].split(",") if "xid-" in code}
        assert xids <= {one["code"] for one in events}, row


@pytest.mark.parametrize(
    "content, status",
    [
        (gzip.compress(LOST.encode(), mtime=0), "failed"),
        (b"\xef\xbb\xbf" + LOST.replace("\n", "\r\n").encode(), "failed"),
        (b"May  1 10:00:00 n1 sudo: ann : COMMAND=grep " + LOST.encode(), "passed"),
        (b"12,7,100,-;" + LOST.encode(), "passed"),
        (LOST.encode("utf-16"), "unknown"),
        (gzip.compress(b"quiet\n" * 9999, mtime=0)[:-20], "unknown"),
        (b"dmesg: read kernel buffer failed: Operation not permitted\n", "unknown"),
        (b"-- No entries --\n", "unknown"),
        (b"", "unknown"),
        (None, "unknown"),
    ],
)
def test_a_log_is_clean_only_if_it_was_read(site, content, status):
    if content is not None:
        (site.root / "log").write_bytes(content)
    profile = site.profile({"kernel_log": "clean"})
    code = int(status != "passed")
    [finding] = site.json("validate", profile, "--kernel-log", "log", code=code)["findings"]
    assert finding["status"] == status


def test_an_acknowledged_event_passes_until_it_comes_again(site):
    profile, log = site.profile({"kernel_log": "clean"}), ("--kernel-log", "log")
    write_tree(site.root, {"log": LOST})
    assert failures(site, profile, *log) == {"kernel_log": "0000:9b:00.0"}
    assert "no open event" in site.run("acknowledge", "0000:9c:00.0", *log, code=2).stderr
    assert site.run("acknowledge", "0000:9B:00", *log).stdout == "acknowledged xid-79 0000:9b:00.0\n"
    assert failures(site, profile, *log, code=0) == {}
    write_tree(site.root, {"log": LOST * 2})
    assert failures(site, profile, *log) == {"kernel_log": "0000:9b:00.0"}


@needs_shared
@pytest.mark.parametrize(
    "name, architecture, partitions, links",
    [("mi210", "gfx90a", 8, 3), ("mi300-cpx", "gfx942", 63, 7), ("mi308", "gfx942", 32, 7)],
)
def test_recorded_amd_gpus(site, name, architecture, partitions, links):
    root = "--sysroot", machine(site, "amdgpu", name)
    gpus = site.json("probe", *root)["gpus"]
    assert [(gpu["vendor"], gpu["architecture"], gpu["links"]) for gpu in gpus] == [
        ("amd", architecture, links)
    ] * 8
    assert sum(gpu["partitions"] for gpu in gpus) == partitions
    site.run("validate", "--learn", *root, "--output", "good.yaml")
    site.run("validate", "good.yaml", *root)
    write_tree(
        root[1] / "sys/bus/pci/devices" / gpus[5]["address"],
        {"ras/umc_err_count": "ue: 2\nce: 9\n", "ras/gpu_vram_bad_pages": "0x01 : 0x1000 : F\n"},
    )
    address = gpus[5]["address"]
    assert failures(site, "good.yaml", *root) == {"gpus.ecc": address, "gpus.remapping": address}


@needs_shared
@pytest.mark.parametrize("name", ["h100", "mixed", "iwarp"])
def test_recorded_adapters_pass_what_they_teach(site, name):
    root = "--sysroot", machine(site, "infiniband", name)
    site.run("validate", "--learn", *root, "--output", "good.yaml")
    assert "ibverbs.links" in by_name(site.json("validate", "good.yaml", *root)["findings"])


@needs_shared
def test_one_port_of_a_recorded_node_goes_bad(site):
    root = "--sysroot", machine(site, "infiniband", "h100")
    port = root[1] / "sys/class/infiniband/mlx5_6/ports/1"
    site.run("validate", "--learn", *root, "--output", "good.yaml")
    write_tree(port, {"counters/link_downed": "3\n"})
    site.run("validate", site.profile({"ibverbs": {"devices": 9, "link_layer": "*N*"}}), *root)
    assert failures(site, "good.yaml", *root) == {"ibverbs.error_growth": "mlx5_6:1"}
    write_tree(port, {"rate": "800 Gb/sec (4X XDR)\n"})
    assert failures(site, "good.yaml", *root, code=0) == {}
    write_tree(port, {"rate": "200 Gb/sec (2X NDR)\n"})
    assert failures(site, "good.yaml", *root) == {"ibverbs.ports 1": "mlx5_6:1"}
    write_tree(port.parents[2] / "mlx5_7/ports/1", {"rate": "200 Gb/sec (2X NDR)\n"})
    assert "mlx5_6:1" in site.run("validate", "--learn", *root, code=3).stderr


def test_fans_supplies_and_drives(site):
    files = {
        "hwmon/hwmon0/name": "nct6779",
        "hwmon/hwmon0/fan1_input": "9000",
        "hwmon/hwmon0/fan1_min": "1000",
        "hwmon/hwmon0/fan2_input": "0",  # nothing is plugged in there
        "hwmon/hwmon1/name": "dps920ab",
        "hwmon/hwmon1/power1_input": "400000000",
        "hwmon/hwmon1/in1_alarm": "0",
        "nvme/nvme0/state": "live",
    }
    write_tree(site.root / "m/sys/class", files)
    profile = site.profile({"sensors": {"health": "clean"}, "nvme": {"health": "clean"}})
    assert failures(site, profile, "--sysroot", "m", code=0) == {}
    broken = {"hwmon/hwmon0/fan1_input": "300", "hwmon/hwmon1/in1_alarm": "1", "nvme/nvme0/state": "dead"}
    write_tree(site.root / "m/sys/class", broken)
    assert failures(site, profile, "--sysroot", "m") == {
        "sensors.health": "nct6779 hwmon0 fan1, dps920ab hwmon1 in1",
        "nvme.health": "nvme0",
    }


def test_the_bmc(site):
    records = """\
FAN1             | 41h | ok  | 29.1 | 8400 RPM
FAN2             | 42h | lcr | 29.2 | 0 RPM
FANB             | 43h | ns  | 29.3 | No Reading
PS1 Status       | C8h | ok  | 10.1 | Presence detected
PS2 Status       | C9h | ok  | 10.2 | Presence detected, Power Supply AC lost
Intrusion        | AAh | ok  | 23.1 |
"""
    profile = site.profile({"bmc": "clean"})
    write_tree(site.root, {"bin/ipmitool": "#!/bin/sh\necho Could not open device >&2; exit 1\n"})
    site.env["PATH"] = f"{site.root}/bin:/usr/bin"
    assert site.json("validate", profile, code=1)["findings"][0]["status"] == "unknown"
    write_tree(site.root, {"bin/ipmitool": f"#!/bin/sh\ncat <<END\n{records}END\n"})
    assert failures(site, profile) == {"bmc": "FAN2, PS2 Status"}


def test_the_path_from_a_gpu_to_its_slot(site):
    bridge = site.root / "m/sys/devices/pci0000:00/0000:00:01.0"
    card = {"vendor": "0x10de", "class": "0x030200", "iommu_group/type": "DMA-FQ"}
    write_tree(bridge / "0000:01:00.0", card | {"current_link_width": "8", "max_link_width": "16"})
    (site.root / "m/sys/bus/pci/devices").mkdir(parents=True)
    (site.root / "m/sys/bus/pci/devices/0000:01:00.0").symlink_to(bridge / "0000:01:00.0")
    # AER, and then ACS with both redirects.
    extended = struct.pack("<HH", 1, 0x1401).ljust(0x40, b"\0") + struct.pack("<4H", 0x0D, 1, 0x5F, 0x1D)
    (bridge / "config").write_bytes((bytes(0x100) + extended).ljust(4096, b"\0"))
    profile = site.profile({"gpudirect": {"acs": False, "iommu": "identity"}, "gpus": {"health": "clean"}})
    wrong = ["gpudirect.acs", "gpudirect.iommu", "gpus.pcie_link"]
    assert failures(site, profile, "--sysroot", "m") == dict.fromkeys(wrong, "0000:01:00.0")
    (bridge / "config").write_bytes(bytes(64))
    assert "gpudirect.acs" not in failures(site, profile, "--sysroot", "m")
    (bridge / "0000:01:00.0/config").write_bytes(b"\xff" * 64)
    assert failures(site, profile, "--sysroot", "m")["gpus.answer"] == "0000:01:00.0"
