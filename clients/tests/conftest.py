import numpy as np
import pytest

import gridsolve
from servers import replica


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
