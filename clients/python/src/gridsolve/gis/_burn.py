"""Shapes, lined up with cells. Here x is the column and y the row."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import rasterio.features
import shapely
from rasterio.transform import Affine

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Indices = NDArray[np.intp]
    Shape = tuple[int, int]

_POLYGON = 3
# A crossing that falls on the side or the corner of a cell belongs to that cell too.
_NEAR = 1e-6


def _parts(shapes: NDArray[Any]) -> tuple[NDArray[Any], Indices]:
    """Returns the single points, lines and polygons, and the shape that each is from."""
    # A collection may hold shapes of several parts.
    members, owners = shapely.get_parts(shapes, return_index=True)
    parts, member = shapely.get_parts(members, return_index=True)
    kept = ~shapely.is_empty(parts)
    return parts[kept], owners[member][kept]


def trace(shapes: NDArray[Any], shape: Shape) -> tuple[Indices, Indices]:
    """Finds the cells that lines and outlines pass through, as Amanatides and Woo (1987) do.

    Each cell shares a side with the one before it, even where a line goes exactly through a corner.
    So a road can be followed under any metric, and no diagonal step slips through a wall.

    Returns:
        The cells, as indices into the flattened grid, and the shape that passes each.
    """
    parts, owners = _parts(shapes)
    is_polygon = shapely.get_type_id(parts) == _POLYGON
    rings, ringed = shapely.get_rings(parts[is_polygon], return_index=True)
    owners = np.concatenate([owners[~is_polygon], owners[is_polygon][ringed]])
    lines = np.concatenate([parts[~is_polygon], rings])
    points, line = shapely.get_coordinates(lines, return_index=True)
    corners = np.clip(np.floor(points), 0, np.subtract(shape[::-1], 1)).astype(np.intp)
    starts = np.flatnonzero(line[:-1] == line[1:])

    # Each grid line that a segment crosses is one step along that axis, at some time from 0 to 1.
    segments, times, steps = [], [], []
    for axis, stride in enumerate((1, shape[1])):
        moves = corners[starts + 1, axis] - corners[starts, axis]
        segment = np.repeat(starts, abs(moves))
        sign = np.repeat(np.sign(moves), abs(moves))
        rank = np.arange(len(segment)) - np.searchsorted(segment, segment)
        crossed = corners[segment, axis] + sign * rank + (sign > 0)
        start, end = points[segment, axis], points[segment + 1, axis]
        segments.append(segment)
        times.append((crossed - start) / (end - start))
        steps.append(sign * stride)
    order = np.lexsort((np.concatenate(times), np.concatenate(segments)))
    segment, step = np.concatenate(segments)[order], np.concatenate(steps)[order]

    walked = np.cumsum(step)
    walked -= (walked - step)[np.searchsorted(segment, segment)]
    vertices = corners[:, 1] * shape[1] + corners[:, 0]
    cells = np.concatenate([vertices, vertices[segment] + walked])
    return cells, owners[np.concatenate([line, line[segment]])]


def fill(shapes: NDArray[Any], shape: Shape) -> NDArray[np.int32]:
    """Returns the last of the polygons that holds each cell's centre, or -1."""
    parts, owners = _parts(shapes)
    is_polygon = shapely.get_type_id(parts) == _POLYGON
    cells = np.full(shape, -1, np.int32)
    if is_polygon.any():
        numbered = zip(parts[is_polygon], owners[is_polygon].tolist(), strict=True)
        rasterio.features.rasterize(numbered, out=cells, transform=Affine.identity())
    return cells


def touched(shapes: NDArray[Any], shape: Shape) -> NDArray[np.bool_]:
    """Marks every cell that holds any part of a shape."""
    cells = fill(shapes, shape) >= 0
    cells.flat[trace(shapes, shape)[0]] = True
    return cells


def crossings(
    shared: NDArray[np.bool_], roads: NDArray[Any], barriers: NDArray[Any]
) -> NDArray[np.bool_]:
    """Keeps each run of cells, shared by a road and a barrier, in which the two really meet.

    Opening every shared cell would put a bridge wherever a road runs along a river's bank.
    """
    road, barrier = shapely.STRtree(barriers).query(roads, "intersects")
    meetings = shapely.intersection(roads[road], barriers[barrier])
    found = rasterio.features.shapes(shared.view(np.uint8), shared)
    runs = np.array([shapely.geometry.shape(run) for run, _ in found], object)
    met = shapely.STRtree(runs).query(meetings, "dwithin", _NEAR)[1]
    return fill(runs[np.unique(met)], shared.shape) >= 0
