"""Processes for the tests to talk to, all on loopback."""

import os
import re
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("GRIDSOLVE_BINARY", ROOT / "target/release/gridsolve")).resolve()


def wait_for(condition, what):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return result


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def running(command, **options):
    """Starts a server from its whole command line, and adds `address` and `log` to the process."""
    with tempfile.NamedTemporaryFile() as log:
        process = subprocess.Popen(command, stderr=log, **options)
        process.log = Path(log.name).read_text

        def listening():
            assert process.poll() is None, process.log()
            return re.search(r"(?<!metrics )listening on (127\.0\.0\.1:\d+)\s", process.log())

        try:
            process.address = wait_for(listening, "the server to listen")[1]
            yield process
        finally:
            process.kill()
            process.wait()


def replica(*flags, listen="127.0.0.1:0"):
    return running([BINARY, "serve", "--listen", listen, *flags])
