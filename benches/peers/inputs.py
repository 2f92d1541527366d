"""Seeded inputs, and the public data sets when their folder is given."""

from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from numpy.typing import NDArray
from scipy import ndimage

Array = NDArray[Any]
Pair = tuple[Array, Array]

OBSTACLE = 3
# DOTmark's images hold this many stones a cell on average.
MEAN_STONES = 100_000
# In km/h, by the first digit of an NLCD class: water, built up, barren, forest, shrub, grass,
# farmland and wetland.
SPEEDS = {1: 0.5, 2: 15, 3: 2, 4: 2.5, 5: 3.5, 7: 4.5, 8: 4.5, 9: 1.5}
LAND_COVER_KM = 0.0315


def open_city(side: int, density: float) -> Array:
    """A square city with stations in about this share of its cells."""
    city = np.zeros(side * side, np.uint8)
    city[np.random.default_rng(1).integers(0, city.size, int(density * city.size))] = 1
    return city.reshape(side, side)


def street_map(data: Path | None, side: int = 1024) -> tuple[str, Array]:
    """Berlin's streets, or blocks of buildings at random, repeated to fill a square."""
    if data:
        rows = (data / "maps/Berlin_0_1024.map").read_text().split("\n")[4:1028]
        name, blocked = "Berlin_0_1024", np.array([list(row) for row in rows]) != "."
    else:
        blocks = np.random.default_rng(2).random((64, 64)) < 0.3
        name, blocked = "random blocks", np.kron(blocks, np.ones((16, 16), bool))
    blocked = np.pad(blocked, (0, side - len(blocked)), "symmetric")
    return name, blocked.astype(np.uint8) * OBSTACLE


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


def image_pairs(data: Path | None, side: int) -> dict[str, Pair]:
    """DOTmark's pairs of this size, or pairs of random fields from rough to smooth."""
    if not data:
        return {f"field {blur}": field_pair(side, blur) for blur in (0, 0.01, 0.05, 0.2)}

    def read(folder: Path, number: int) -> Array:
        return np.loadtxt(folder / f"data{side}_{number}.csv", np.int64, delimiter=",")

    folders = sorted(path.parent for path in data.glob(f"dotmark/*/data{side}_1001.csv"))
    if not folders:
        raise SystemExit(f"{data} has no DOTmark pairs of size {side}")
    return {folder.name: (read(folder, 1001), read(folder, 1002)) for folder in folders}


def field_pair(side: int, blur: float) -> Pair:
    """Two images with equal totals: noise, blurred over this share of their side."""
    random = np.random.default_rng(6)

    def image() -> Array:
        noise = np.fft.fft2(random.standard_normal((side, side)))
        field = np.fft.ifft2(ndimage.fourier_gaussian(noise, blur * side)).real
        weights = (field - field.min()).ravel()
        counts = random.multinomial(MEAN_STONES * field.size, weights / weights.sum())
        return counts.reshape(side, side)

    return image(), image()
