"""Seeded inputs of coverage and the game, and the public data when its folder is given."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import rasterio
from numpy.typing import NDArray
from scipy import ndimage

Array = NDArray[Any]

OBSTACLE = 3
ROADS = 60
# In km/h, by the first digit of an NLCD class: water, built up, barren, forest, shrub, grass,
# farmland and wetland.
SPEEDS = {1: 0.5, 2: 15, 3: 2, 4: 2.5, 5: 3.5, 7: 4.5, 8: 4.5, 9: 1.5}
LAND_COVER_KM = 0.0315


def open_city(side: int, density: float) -> Array:
    """A square city with stations in about this share of its cells."""
    city = np.zeros(side * side, np.uint8)
    city[np.random.default_rng(1).integers(0, city.size, int(density * city.size))] = 1
    return city.reshape(side, side)


def roads(side: int) -> Array:
    """A square city with stations along straight roads, each through any cell at any angle."""
    city, random = np.zeros((side, side), np.uint8), np.random.default_rng(12)
    for _ in range(ROADS):
        middle, angle = random.uniform(0, side, 2), random.uniform(0, np.pi)
        half = 2 * side * np.array([np.cos(angle), np.sin(angle)])
        start, end = (np.rint(middle + way * half).astype(int).tolist() for way in (-1, 1))
        cv2.line(city, start, end, [1])
    return city


def scattered(side: int, *densities: float) -> Iterator[tuple[str, Array]]:
    """An `open_city` of each density, with its name."""
    for density in densities:
        yield f"stations in {density * 100:g}%", open_city(side, density)


def open_cities(data: Path | None, side: int, *densities: float) -> Iterator[tuple[str, Array]]:
    """Stations at each density, along roads, and as the blocks of a street map that is enlarged."""
    yield from scattered(side, *densities)
    yield f"{ROADS} roads", roads(side)
    name, streets = street_map(data)
    yield f"the blocks of {name}", enlarged(streets // OBSTACLE, side)


def enlarged(grid: Array, side: int) -> Array:
    """A square grid with each cell repeated, to a side that is a multiple of its own."""
    return grid.repeat(side // len(grid), 0).repeat(side // len(grid), 1)


def other_blocks(data: Path | None, side: int) -> Iterator[tuple[str, Array]]:
    """Stations as the blocks of streets once more, at a finer scale and at a coarser one."""
    name, streets = street_map(data, side // 2)
    yield f"the blocks of {name}, mirrored", enlarged(streets // OBSTACLE, side)
    if data:
        yield "the blocks of Berlin_0_256", enlarged(_berlin(data, 256).astype(np.uint8), side)


def _berlin(data: Path, side: int) -> Array:
    rows = (data / f"maps/Berlin_0_{side}.map").read_text().split()[-side:]
    return np.asarray(np.array([list(row) for row in rows]) != ".")


def street_map(data: Path | None, side: int = 1024) -> tuple[str, Array]:
    """Berlin's streets, or blocks of buildings at random, repeated to fill a square."""
    if data:
        name, blocked = "Berlin_0_1024", _berlin(data, 1024)
    else:
        blocks = np.random.default_rng(2).random((64, 64)) < 0.3
        name, blocked = "a random map", np.kron(blocks, np.ones((16, 16), bool))
    blocked = np.pad(blocked, (0, side - len(blocked)), "symmetric")
    return name, blocked.astype(np.uint8) * OBSTACLE


def spiral(side: int, pitch: int) -> Array:
    """Walls a cell thick and so far apart, along one corridor from the top left to the middle."""
    walls = np.zeros((side, side), bool)
    for turn in range(pitch - 1, side // 2, pitch):
        far = side - 1 - turn
        walls[turn, max(0, turn - pitch) : far + 1] = walls[turn : far + 1, far] = True
        walls[far, turn : far + 1] = walls[turn + pitch : far + 1, turn] = True
    return walls


def stations(city: Array, count: int = 50) -> Array:
    """Rows and columns of open cells."""
    cells = np.random.default_rng(3).choice(np.flatnonzero(city != OBSTACLE), count, replace=False)
    return np.column_stack(np.unravel_index(cells, city.shape))


def costs(side: int) -> Array:
    """Costs from 1 to 10."""
    return np.random.default_rng(4).uniform(1, 10, (side, side))


def hills(shape: tuple[int, ...], blur: int, seed: int) -> Array:
    """Noise that is blurred over so many cells, with a standard deviation of 1."""
    noise = np.random.default_rng(seed).standard_normal(shape, np.float32)
    field: Array = ndimage.uniform_filter(ndimage.uniform_filter(noise, 2 * blur), 2 * blur)
    return np.asarray(field / field.std())


def people(shape: tuple[int, ...]) -> Array:
    """Some people in every cell, and ten times the median in one cell of a hundred."""
    return np.asarray(np.exp(hills(shape, 10, seed=7)))


def districts(side: int) -> Array:
    """A hundred zones with winding borders."""
    line = np.arange(side)
    bend = (side / 40 * np.sin(line * 50 / side)).astype(int)
    rows, cols = (line[:, None] + bend) * 10 // side, (line + bend[:, None]) * 10 // side
    return np.asarray(10 * rows.clip(0, 9) + cols.clip(0, 9), np.uint8)


def _raster(path: Path) -> Array:
    with rasterio.open(path) as raster:
        return np.asarray(raster.read(1))


def friction(data: Path | None, shape: tuple[int, int] = (1262, 1702)) -> tuple[str, Array]:
    """Senegal's friction surface, or costs at random, mirrored to a shape: 2 x 2 by default."""
    if data:
        name, cells = "Senegal", _raster(data / "senegal/friction.tif")
    else:
        name, cells = "random costs", np.exp(hills((631, 851), 2, seed=8)) / 100
    more = [(0, wanted - size) for wanted, size in zip(shape, cells.shape, strict=True)]
    return name, np.pad(cells, more, "symmetric")


def heights(data: Path | None, side: int) -> tuple[str, Array]:
    """Zion's heights in metres, or made-up hills, mirrored to fill a square."""
    if not data:
        return "made-up hills", 300 * hills((side, side), 10, seed=11)
    cells = _raster(data / "rasters/zion_srtm_u16.tif").astype(np.float32)
    return "Zion", np.pad(cells, [(0, side - size) for size in cells.shape], "symmetric")


def walking_minutes(data: Path | None, side: int) -> Array:
    """The time to cross each cell of the south-west of Zion's land cover, or of made-up land."""
    if not data:
        return np.asarray(0.6 * np.exp(hills((side, side), 3, seed=9) / 3))
    classes = _raster(data / "rasters/zion_nlcd2011.tif")
    top, left = min(900, len(classes) - side), min(300, classes.shape[1] - side)
    digits = classes[top : top + side, left : left + side] // 10
    return np.asarray(60 * LAND_COVER_KM / np.vectorize(SPEEDS.get, [float])(digits))


def points(cols: int) -> Array:
    """Two rows for the game."""
    return np.random.default_rng(5).integers(1, 100_000, (2, cols), np.int32)
