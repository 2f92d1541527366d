"""The fields that say what the ground is like, which coverage and stones share."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from gridsolve._arguments import gridlike, keywords, numeric
from gridsolve._arguments.maps import Change, LandCover, Placement, TravelMode
from gridsolve._encoding import packing, wire
from gridsolve._errors import InvalidArgumentError
from gridsolve.v1 import grid_pb2, solver_pb2

CLASSES = "land_cover.classes"


def small_fields(options: Mapping[str, Any]) -> dict[str, Any]:
    """Returns those that hold no grid, as a request's keyword arguments."""
    metric, changes = options.get("metric"), options.get("changes", ())
    listed = [changes] if isinstance(changes, (Change, Mapping)) else changes
    return {
        "metric": None if metric is None else keywords.enum("metric", metric, keywords.Metric),
        "cell_size": keywords.cell_size(options.get("cell_size")),
        "placement": _placement(keywords.record(Placement, "placement", options.get("placement"))),
        "changes": [_change(f"changes[{at}]", change) for at, change in enumerate(listed)],
    }


def land_cover(options: Mapping[str, Any]) -> LandCover | None:
    """Returns the option, if it is given."""
    return keywords.record(LandCover, "land_cover", options.get("land_cover"))


def encode_land_cover(number: int, cover: LandCover, classes: gridlike.Grid) -> wire.Parts:
    """Encodes land cover as the field `number`."""
    field, message = "land_cover.speeds", solver_pb2.LandCover()
    if not hasattr(cover.speeds, "items"):
        raise InvalidArgumentError(f"{field} must map each class to its km/h", field)
    modes: Any = cover.modes
    for value, speed in cover.speeds.items():
        mode = modes.get(value) if hasattr(modes, "get") else modes
        message.speeds.add(
            value=numeric.integer(field, value),
            km_per_hour=numeric.real(field, speed),
            mode=mode and keywords.enum("land_cover.modes", mode, TravelMode, "travel_mode"),
        )
    grid = packing.encode_fields(solver_pb2.LandCover, **{CLASSES: classes})
    return wire.nest(number, [message.SerializeToString(), *grid])


def _placement(placement: Placement | None) -> grid_pb2.Placement | None:
    if placement is None:
        return None
    if not isinstance(placement.crs, str):
        raise InvalidArgumentError(
            f'placement.crs is {placement.crs!r}, not text such as "EPSG:32736"', "placement.crs"
        )
    sides = {name: value for name, value in asdict(placement).items() if name != "crs"}
    numbers = {name: numeric.real(f"placement.{name}", value) for name, value in sides.items()}
    return grid_pb2.Placement(crs=placement.crs, **numbers)


def _change(field: str, given: object) -> solver_pb2.Change:
    change = keywords.record(Change, field, given)
    effects: dict[str, Any] = {}
    for name, read in (
        ("close", numeric.flag),
        ("cost_factor", numeric.real),
        ("cost", numeric.real),
        ("land_class", numeric.integer),
    ):
        value = getattr(change, name, None)
        if value is not None and (value := read(f"{field}.{name}", value)) is not False:
            effects[name] = value
    # Protobuf would keep only the last of several.
    if change is None or len(effects) != 1:
        raise InvalidArgumentError(
            f"{field} needs exactly one of close, cost_factor, cost and land_class", field
        )
    return solver_pb2.Change(geojson=_geojson(f"{field}.geojson", change.geojson), **effects)


def _geojson(field: str, shapes: Any) -> str:
    if isinstance(shapes, str):
        return shapes
    if getattr(shapes, "crs", None) is not None:
        # GeoPandas writes coordinates as they are, whatever their system.
        shapes = shapes.geometry.to_crs(4326)
    try:
        return json.dumps(getattr(shapes, "__geo_interface__", shapes), separators=(",", ":"))
    except (TypeError, ValueError) as error:
        raise InvalidArgumentError(f"{field} is not GeoJSON: {error}", field) from None
