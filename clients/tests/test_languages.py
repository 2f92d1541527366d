"""The example programs, each on its own gRPC stack. clients/check builds them first."""

import subprocess
import sys

import numpy as np
import pytest
from scipy import ndimage

from servers import ROOT

CLIENTS = ROOT / "clients"
COMMANDS = {
    "python": [sys.executable, CLIENTS / "python/example.py", "{}"],
    "go": [CLIENTS / ".build/go-client", "{}"],
    "node": ["npm", "--prefix", CLIENTS / "node", "--silent", "start", "{}"],
    "java": ["mvn", "-B", "-q", "-f", CLIENTS / "java", "exec:java", "-Dexec.args={}"],
    "rust": ["cargo", "run", "--quiet", "--locked", "--example", "client", "{}"],
}


def run(command, address=""):
    command = [str(word).replace("{}", address) for word in command]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    # Maven resets the terminal's colours even when it is told to be quiet.
    return result.stdout.replace("\x1b[0m", "").splitlines(), result.stderr


@pytest.fixture(scope="module")
def expected():
    empty = np.ones((1500, 2000), bool)
    empty.flat[::10_007] = False
    distances = ndimage.distance_transform_cdt(empty, "taxicab").astype(np.uint16)
    assert distances.nbytes > 4 << 20
    checksum = 0
    for distance in distances.ravel().tolist():
        checksum = (checksum * 31 + distance) % 1_000_003
    return [
        "moves: 5",
        "points: 4",
        f"stations: {(~empty).sum()}",
        f"checksum: {checksum}",
        "refused stones: stones at row 0, column 1 is -4; counts start at 0",
    ]


@pytest.mark.parametrize("language", COMMANDS)
def test_every_language_prints_the_same_answers_and_shows_progress(server, expected, language):
    answers, progress = run(COMMANDS[language], server.address)
    assert answers == expected
    assert progress.index("coverage   0%") < progress.index("coverage 100%")


def test_the_embedded_solvers_need_no_server():
    answers, _ = run(["cargo", "run", "--quiet", "--locked", "--example", "embed"])
    assert {"moves: 5", "points: 4", "distances: [2, 1, 0, 1, 2, 1, 0, 1, 2]"} <= set(answers)
