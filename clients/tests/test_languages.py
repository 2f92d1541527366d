"""The libraries of Go, Node and Java, and every language's example program.

clients/check-languages builds the libraries first.
"""

import json
import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from scipy import ndimage

from faults import faulty, freezing
from servers import ROOT, replica

CLIENTS = ROOT / "clients"
DOCS = (ROOT / "docs/clients.md").read_text()
MAVEN = ["mvn", "--batch-mode", "--quiet"]


def run(*command, cwd=ROOT, **environment):
    result = subprocess.run(
        command, cwd=cwd, env=os.environ | environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
    # Maven resets the terminal's colours even when it is told to be quiet.
    return result.stdout.replace("\x1b[0m", "").splitlines(), result.stderr


def run_documented(start, folder, **environment):
    """Runs the `sh` block of docs/clients.md that begins with `start`."""
    blocks = re.findall(r"^```sh\n(.*?)^```", DOCS, re.M | re.S)
    (block,) = [block for block in blocks if block.startswith(start)]
    run("bash", "-euc", block, cwd=folder, **environment)


@pytest.mark.parametrize(
    ("language", "command"),
    [
        ("go", ["go", "test", "-count=1", "."]),
        ("node", ["npm", "test"]),
        ("java", [*MAVEN, "-DfailIfNoTests", "surefire:test"]),
    ],
)
def test_each_library_passes_its_own_tests(language, command):
    with (
        replica(f"--grid=town={ROOT}/samples/town.asc") as server,
        faulty(server.address) as relay,
        freezing(server.address) as frozen,
    ):
        run(*command, cwd=CLIENTS / language, GRIDSOLVE_RELAY=relay, GRIDSOLVE_FREEZING=frozen)


def clone(beside, language):
    """Copies what a clone has of one library."""
    folder, built = beside.with_name("clone"), ("node_modules", "dist", "generated", "*.tgz")
    for part in ("proto", f"clients/{language}"):
        shutil.copytree(ROOT / part, folder / part, ignore=shutil.ignore_patterns(*built))
    return str(folder)


def build_go(folder, address):
    shutil.copytree(CLIENTS / "go/example", folder)
    run("go", "mod", "init", "example", cwd=folder)
    run_documented("go mod edit", folder, CLONE=clone(folder, "go"))
    return ["go", "run", ".", address]


def build_node(folder, address):
    shutil.copytree(CLIENTS / "node/example", folder)
    tools = json.loads((CLIENTS / "node/package.json").read_text())["devDependencies"]
    (folder / "package.json").write_text('{"type": "module"}')
    run_documented('(cd "$CLONE/clients/node"', folder, CLONE=clone(folder, "node"))
    with (folder / "main.ts").open("a") as example:
        example.write(re.findall(r"^import type .*", DOCS, re.M)[0])
    wanted = [f"{tool}@{tools[tool]}" for tool in ("typescript", "@types/node")]
    run("npm", "install", "--ignore-scripts", "--no-audit", *wanted, cwd=folder)
    run("npx", "tsc", "--strict", "--module", "nodenext", "--types", "node", "main.ts", cwd=folder)
    return ["node", "main.js", address]


def build_java(folder, address):
    shutil.copytree(CLIENTS / "java/example", folder, ignore=shutil.ignore_patterns("target"))
    (dependency,) = re.findall(r"^```xml\n(.*?)^```", DOCS, re.M | re.S)
    assert "".join(dependency.split()) in "".join((folder / "pom.xml").read_text().split())
    return [*MAVEN, "compile", "exec:java", f"-Dexec.args={address}"]


@pytest.mark.parametrize("build", [build_go, build_node, build_java])
def test_each_example_builds_outside_the_checkout_and_finds_the_best_site(server, tmp_path, build):
    people = np.array([[5, 0, 0, 0], [0, 0, 0, 20], [0, 0, 40, 30]])
    rows, cols = np.indices(people.shape)
    distances = {
        (row, col): np.minimum(rows + cols, abs(rows - row) + abs(cols - col))
        for row, col in np.ndindex(people.shape)
    }
    served, (row, col) = max((people[grid <= 1].sum(), site) for site, grid in distances.items())

    folder = tmp_path / "example"
    (site, cells, refusal), progress = run(*build(folder, server.address), cwd=folder)
    assert site == f"build at {row},{col} to serve {served}"
    assert list(map(float, re.findall(r"[\d.]+", cells))) == distances[row, col].ravel().tolist()
    assert refusal == "refused: stones"
    assert "coverage 100%" in progress


def test_buf_generates_the_go_stubs_from_a_copy_of_the_contract(tmp_path):
    shutil.copytree(ROOT / "proto", tmp_path / "proto")
    shutil.copy(ROOT / "buf.gen.yaml", tmp_path)
    run("buf", "generate", cwd=tmp_path)
    run("diff", "-r", tmp_path / "go/v1", CLIENTS / "go/v1")


def test_the_documented_command_generates_stubs_from_a_copy_of_the_contract(tmp_path):
    # Java stands for any language, since its build has fetched protoc and a gRPC plugin.
    tools = {path.name: path for path in (CLIENTS / "java/target").rglob("*.exe")}
    (protoc,) = [path for name, path in tools.items() if "grpc" not in name]
    (plugin,) = [path for name, path in tools.items() if "grpc" in name]
    (tmp_path / "protoc").symlink_to(protoc)
    shutil.copytree(ROOT / "proto", tmp_path / "proto")
    path = f"{tmp_path}:{os.environ['PATH']}"
    run_documented("protoc", tmp_path, PATH=path, TARGET="java", PLUGIN=str(plugin))
    written = {path.name for path in (tmp_path / "io/gridsolve/v1").iterdir()}
    assert {"Grid.java", "Siting.java", "SolverServiceGrpc.java"} <= written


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


@pytest.mark.parametrize(
    "command",
    [
        [sys.executable, CLIENTS / "python/example.py"],
        ["cargo", "run", "--quiet", "--locked", "--example", "client"],
    ],
    ids=["python", "rust"],
)
def test_python_and_rust_print_scipys_answers_and_show_progress(server, expected, command):
    answers, progress = run(*command, server.address)
    assert answers == expected
    assert progress.index("coverage   0%") < progress.index("coverage 100%")


def test_the_embedded_solvers_need_no_server():
    answers, _ = run("cargo", "run", "--quiet", "--locked", "--example", "embed")
    assert {"moves: 5", "points: 4", "distances: [2, 1, 0, 1, 2, 1, 0, 1, 2]"} <= set(answers)
