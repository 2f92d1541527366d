"""Writes a fuzz target's first corpus, from the project's samples and the tests' cases.

Usage: seeds.py readers|request FOLDER. The requests need `buf`.
"""

import hashlib
import json
import random
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
MAX_BYTES = 8192
# In the order of the first byte of an input to `request`.
METHODS = ["SpreadStones", "ComputeCoverage", "PlayGridGame"]

# What the tests write for themselves, and so have no file of.
TEXTS = [
    b"grid = [[2, 0, 1],\n [0, nan, 1.5]]",
    b"type octile\nheight 2\nwidth 3\nmap\n.@T\nG.W\n",
    b"P2\n# plain\n3 2\n300\n0 1 2\n3 4 300\n",
    b"Stock\n;a;b\n" + b"".join(b"%d;1,5;2.000,25\n" % row for row in range(60)),
    "name\tBreite\tLänge\tn\nA\t52,5\t13,4\t3\n".encode("utf-16"),
    b"class,label,speed,mode\n1,road,50,MOTORIZED\n2,field,4.5,WALKING\n",
    b'id,WKT,n\n1,"SRID=3857;MULTIPOINT ((1e6 2e6), (3 4))",2\n2,POINT EMPTY,\n',
    b'{"type":"FeatureCollection","crs":{"type":"name","properties":{"name":"ESRI:54009"}},'
    b'"features":[{"type":"Feature","geometry":{"type":"Point","coordinates":[1e5,2e5]}}]}',
]
GRID = b"ncols 2\nnrows 2\nxllcorner 500000\nyllcorner 400000\ncellsize 100\n0 1\n2 3\n"


def beside(ending: str, content: bytes) -> bytes:
    """What follows a file to give it a sidecar whose name has this ending."""
    return b"\n@@" + ending.encode() + b"\n" + content


def readers() -> Iterator[bytes]:
    """Each file with its sidecars, and a grid in each of the tests' coordinate systems."""
    fixtures = ROOT / "tests/files/fixtures"
    folders = [ROOT / "samples", ROOT / "tests/cli/fixtures", ROOT / "tests/files/tables", fixtures]
    for folder in folders + sorted((ROOT / "tests/files/reports").glob("*/")):
        paths = sorted(path for path in folder.glob("*") if path.suffix not in (".py", ".md"))
        for path in paths:
            stem = path.name.partition(".")[0]
            others = [it for it in paths if it != path and it.name.startswith(stem + ".")]
            yield path.read_bytes()
            yield path.read_bytes() + b"".join(beside(it.suffix, it.read_bytes()) for it in others)
    for line in (fixtures / "systems.jsonl").read_text().splitlines():
        for value in json.loads(line).values():
            if isinstance(value, str) and "[" in value:
                yield GRID + beside(".prj", value.encode())
    yield from TEXTS


def encoded(rpc: str, message: object) -> bytes:
    """An input to `request` that is this message of protobuf JSON."""
    convert = ["buf", "convert", "--from=-#format=json", "--to=-#format=binpb"]
    return bytes([METHODS.index(rpc)]) + subprocess.check_output(
        [*convert, f"--type=gridsolve.v1.{rpc}Request"],
        input=json.dumps(message).encode(),
        cwd=ROOT,
    )


def on_map(system: dict[str, Any]) -> dict[str, Any]:
    """A request with well-known text and GeoJSON, about the place that the tests have for it."""
    lon, lat, size = system["lon"], system["lat"], system["size"]
    corner = {"left": system["x"] - 2.5 * size, "top": system["y"] + 2.5 * size}
    ring = [[lon, lat], [lon + 0.001, lat, 12], [lon, lat + 0.001], [lon, lat]]
    shape = {"type": "Polygon", "coordinates": [ring]}
    feature = {"type": "Feature", "properties": {"name": "a"}, "geometry": shape}
    collection = {"type": "FeatureCollection", "features": [feature]}
    return {
        "city": {"rows": 5, "cols": 5, "sparse": {}},
        "placement": {"crs": system["prj"], **corner, "cell_width": size, "cell_height": size},
        "stations": [{"lat": lat, "lon": lon}],
        "destinations": [{}],
        "thresholds": [100],
        "changes": [{"geojson": json.dumps(collection), "cost_factor": 2}],
        "features": {"isochrones": True, "service_areas": True, "routes": True},
    }


def request() -> Iterator[bytes]:
    """The contract's cases as they are encoded, and noise for the target's own recipes."""
    for path in sorted((ROOT / "tests/contract").glob("*.jsonl")):
        for case in map(json.loads, path.read_text().splitlines()):
            yield encoded(case["rpc"], case["request"])
    for line in (ROOT / "tests/files/fixtures/systems.jsonl").read_text().splitlines():
        yield encoded("ComputeCoverage", on_map(json.loads(line)))
    noise = random.Random(1)
    for index in range(3000):
        yield bytes([len(METHODS) + index % 2]) + noise.randbytes(noise.choice([50, 200, 1000]))


def main() -> None:
    """Names each seed by its hash."""
    seeds, folder = {"readers": readers, "request": request}[sys.argv[1]], Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    for seed in seeds():
        if len(seed) <= MAX_BYTES:
            (folder / hashlib.sha256(seed).hexdigest()[:16]).write_bytes(seed)


if __name__ == "__main__":
    main()
