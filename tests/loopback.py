"""Cuts this process, and all that it starts, off from every network but its own loopback."""
import ctypes
import fcntl
import os
import socket
import struct
from pathlib import Path

CLONE_NEWUSER, CLONE_NEWNET = 0x10000000, 0x40000000
SIOCSIFFLAGS, SIOCSIFADDR = 0x8914, 0x8916
IFF_UP = 1


def keep_to_loopback():
    """False where the machine allows no namespaces. Call it before any thread has started."""
    unshare = ctypes.CDLL(None).unshare
    uid, gid = os.geteuid(), os.getegid()
    if unshare(CLONE_NEWNET) != 0:
        # An ordinary user needs a user namespace. Ubuntu grants one with no rights in it, so try first.
        if os.system("unshare -rn true 2>/dev/null") != 0 or unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0:
            return False
        for name, text in ("setgroups", "deny"), ("uid_map", f"{uid} {uid} 1"), ("gid_map", f"{gid} {gid} 1"):
            Path("/proc/self", name).write_text(text)
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
        # On a host whose only address is 127.0.0.1, glibc does not resolve even that.
        second = struct.pack("16sH2x4s16x", b"lo:1", socket.AF_INET, socket.inet_aton("127.0.0.2"))
        fcntl.ioctl(any_socket, SIOCSIFADDR, second)
    return True
