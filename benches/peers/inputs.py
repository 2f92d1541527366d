"""Seeded inputs, and the public data sets when their folder is given."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

Array = NDArray[Any]
Pair = tuple[Array, Array]

OBSTACLE = 3
# DOTmark's images hold this many stones a cell on average.
MEAN_STONES = 100_000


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
