"""What conftest.py promises every other test."""
import shutil
import socket

from harness import needs_namespaces


@needs_namespaces
def test_there_is_no_network_but_loopback():
    with open("/proc/net/route") as routes:
        assert routes.readlines()[1:] == []
    with socket.create_server(("127.0.0.1", 0)) as server:
        socket.create_connection(("localhost", server.getsockname()[1])).close()


def test_the_systems_programs_come_first():
    assert shutil.which("python3") == "/usr/bin/python3"
