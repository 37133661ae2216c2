"""Gives a test a network of its own, with nothing in it but the loopback address.

No flag stops Chromium from asking the kernel whether it has a route to a public IPv6 address. It sends
nothing when it does, and in such a network there is not even a route.
"""
import ctypes
import fcntl
import os
import socket
import struct
from pathlib import Path

CLONE_NEWUSER, CLONE_NEWNET = 0x10000000, 0x40000000
SIOCSIFFLAGS, IFF_UP = 0x8914, 1


def enter():
    unshare = ctypes.CDLL(None).unshare
    user, group = os.getuid(), os.getgid()
    if unshare(CLONE_NEWNET) != 0:
        if unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0:
            return False
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    return True


def use_private_network():
    """Moves this process and its future children there, if the system allows. Call it before any server."""
    child = os.fork()
    if child == 0:  # a move that fails half way cannot be undone, so a child tries first
        worked = False
        try:
            worked = enter()
        finally:
            os._exit(0 if worked else 1)
    return os.waitpid(child, 0)[1] == 0 and enter()
