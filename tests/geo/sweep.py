"""Compares where a server puts places with where PROJ does, in every system of the EPSG registry.

Usage: sweep.py SERVER [CACHE], with pyproj and the Python client. SERVER is such as
127.0.0.1:50051, and the file CACHE keeps PROJ's answers, which take a minute.

Each system is tried by its code and as the text of a .prj file, at 25 places spread over its area
of use. The server may refuse a system, but where it answers it must be within 100 m. This prints
the counts that sweep.txt keeps, then each system that misses, and fails if there is one.
"""

import functools
import json
import sys
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import grpc
import numpy as np
import pyproj
from gridsolve.v1 import grid_pb2, solver_pb2
from pyproj.database import query_crs_info
from pyproj.exceptions import CRSError, ProjError

MOST_METRES = 100
CELL_METRES = 4
MARGIN_CELLS = 2000
SHARES = np.linspace(0.02, 0.98, 5)

System = dict[str, Any]


@functools.cache
def shift_to(datum: str) -> pyproj.Transformer:
    """From WGS 84 to a geographic system, with a guess at the shift only where PROJ knows none."""
    try:
        return pyproj.Transformer.from_crs(4326, datum, always_xy=True, allow_ballpark=False)
    except ProjError:
        return pyproj.Transformer.from_crs(4326, datum, always_xy=True)


def systems() -> Iterator[System]:
    """Each system that PROJ can convert, with some places and their coordinates in it."""
    kinds: Any = ["PROJECTED_CRS", "GEOGRAPHIC_2D_CRS"]
    for info in query_crs_info("EPSG", kinds, allow_deprecated=True):
        crs, area = pyproj.CRS.from_epsg(info.code), info.area_of_use
        if area is None or crs.geodetic_crs is None:
            continue
        width = (area.east - area.west) % 360 or 360
        lons, lats = np.meshgrid(
            (area.west + width * SHARES + 180) % 360 - 180,
            area.south + (area.north - area.south) * SHARES,
        )
        try:
            project = pyproj.Transformer.from_crs(crs.geodetic_crs, crs, always_xy=True)
            points = project.transform(
                *shift_to(crs.geodetic_crs.to_string()).transform(lons, lats)
            )
        except ProjError:
            continue
        forms = {"code": f"EPSG:{info.code}"}
        try:
            forms[".prj"] = crs.to_wkt("WKT1_ESRI")
        except CRSError:
            print(f"EPSG:{info.code} has no .prj", file=sys.stderr)
        places = np.stack([lons, lats, *points]).reshape(4, -1)
        unit = crs.axis_info[0].unit_conversion_factor * (6_378_137 if crs.is_geographic else 1)
        places = places[:, np.isfinite(places).all(axis=0)]
        if places.size:
            yield {"code": info.code, "forms": forms, "metres": unit, "places": places.tolist()}


def misses(call: Any, crs: str, system: System) -> Any:
    """How far each place is from where PROJ has it, in the map's metres."""
    lons, lats, xs, ys = map(np.array, system["places"])
    size = CELL_METRES / system["metres"]
    left, top = xs.min() - MARGIN_CELLS * size, ys.max() + MARGIN_CELLS * size
    rows, cols = (top - ys) / size, (xs - left) / size
    request = solver_pb2.ComputeCoverageRequest(
        city=grid_pb2.Grid(
            rows=int(rows.max()) + MARGIN_CELLS,
            cols=int(cols.max()) + MARGIN_CELLS,
            sparse=grid_pb2.SparseCells(),
        ),
        placement=grid_pb2.Placement(
            crs=crs, left=left, top=top, cell_width=size, cell_height=size
        ),
        cell_size=solver_pb2.CellSize(width=1, height=1),
        destinations=[grid_pb2.Position(lat=y, lon=x) for x, y in zip(lons, lats, strict=True)],
        destinations_only=True,
        skip_misplaced=True,
    )
    trips = [trip for event in call(request) for trip in event.trips.trips]
    found = [
        (it.position.row, it.position.col) if it.HasField("position") else (np.inf, 0)
        for it in trips
    ]
    return CELL_METRES * np.hypot(*(np.array(found).T + 0.5 - [rows, cols]))


def main() -> None:
    """Sweeps them all."""
    warnings.simplefilter("ignore")
    cache = Path(sys.argv[2]) if len(sys.argv) > 2 else None
    known = json.loads(cache.read_text()) if cache and cache.exists() else list(systems())
    if cache:
        cache.write_text(json.dumps(known))
    call = grpc.insecure_channel(sys.argv[1]).unary_stream(
        "/gridsolve.v1.SolverService/ComputeCoverage",
        solver_pb2.ComputeCoverageRequest.SerializeToString,
        solver_pb2.ComputeCoverageResponse.FromString,
    )
    counts: Counter[tuple[str, str]] = Counter()
    failures = []
    for system in known:
        for form, crs in system["forms"].items():
            try:
                worst = misses(call, crs, system).max()
                outcome = next((f"within {m} m" for m in (10, MOST_METRES) if worst <= m), "missed")
            except grpc.RpcError as error:
                refusal = error.details() or ""
                if "coordinate system" not in refusal:
                    raise
                outcome = "places refused" if "datum" in refusal else "not supported"
            counts[form, outcome] += 1
            if outcome == "missed":
                failures.append(f"EPSG:{system['code']} by its {form} misses by {worst:.0f} m")
    print(f"PROJ {pyproj.proj_version_str}, {len(known)} systems")
    for (form, outcome), count in sorted(counts.items()):
        print(f"By {form}, {outcome}: {count}")
    sys.exit("\n".join(failures) or None)


if __name__ == "__main__":
    main()
