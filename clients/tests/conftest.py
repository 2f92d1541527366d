import asyncio
import os
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import gridsolve
from gridsolve._transport import attempts as _attempts
from relay import Blocking, relaying
from servers import BINARY, replica


@pytest.fixture(scope="session")
def server():
    with replica() as process:
        yield process


@pytest.fixture(scope="session")
def client(server):
    with gridsolve.Client(server.address) as connected:
        yield connected


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture(params=[gridsolve.Client, Blocking], ids=["blocking", "asyncio"])
def either_client(request):
    return request.param


@pytest.fixture
def relay(server, either_client, monkeypatch):
    """A relay, with a `client` of its own whose `waits` are noted instead of slept."""
    with relaying(server.address) as relay:
        relay.waits = []

        async def sleep(seconds):
            relay.waits.append(seconds)

        clock = SimpleNamespace(sleep=relay.waits.append, monotonic=lambda: sum(relay.waits))
        monkeypatch.setattr(_attempts, "time", clock)
        monkeypatch.setattr(asyncio, "sleep", sleep)
        with either_client(relay.address, retries=3) as relay.client:
            yield relay


@pytest.fixture
def binary_on_path(tmp_path_factory, monkeypatch):
    """Lets `gridsolve.local()` find the binary under test."""
    folder = tmp_path_factory.mktemp("bin")
    (folder / "gridsolve").symlink_to(BINARY)
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)


@pytest.fixture(scope="session")
def data():
    """The folder of other people's files."""
    if "GRIDSOLVE_DATA" not in os.environ:
        pytest.skip("GRIDSOLVE_DATA is not set")
    return Path(os.environ["GRIDSOLVE_DATA"])
