"""Shapes to cells, and cells to shapes. Here x is the column and y the row."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import rasterio.features
import shapely
from rasterio.enums import MergeAlg
from rasterio.transform import Affine

if TYPE_CHECKING:
    from numpy.typing import NDArray

    Indices = NDArray[np.intp]
    Shape = tuple[int, int]

_POLYGON = 3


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


def count_overlaps(shapes: NDArray[Any], shape: Shape) -> int:
    """Counts the cells whose centre is inside several polygons, and not just on their border."""
    inner = shapely.buffer(shapes, -1e-3, join_style="mitre")
    inner = inner[~shapely.is_empty(inner)]
    layers = np.zeros(shape, np.int32)
    if len(inner):
        rasterio.features.rasterize(
            inner, out=layers, transform=Affine.identity(), merge_alg=MergeAlg.add
        )
    return int((layers > 1).sum())


def touched(shapes: NDArray[Any], shape: Shape) -> NDArray[np.bool_]:
    """Marks every cell that holds any part of a shape."""
    cells = fill(shapes, shape) >= 0
    cells.flat[trace(shapes, shape)[0]] = True
    return cells


def outline(labels: NDArray[np.int32], count: int) -> NDArray[Any]:
    """Returns one multipolygon for the cells of each label from 0 to `count`, or None."""
    pieces: list[list[Any]] = [[] for _ in range(count)]
    for piece, label in rasterio.features.shapes(labels, labels >= 0):
        pieces[int(label)].append(shapely.geometry.shape(piece))
    return np.array([shapely.MultiPolygon(parts) if parts else None for parts in pieces], object)
