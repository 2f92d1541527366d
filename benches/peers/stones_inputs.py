"""Seeded inputs of stones, and DOTmark when the folder of public data is given."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from scipy import ndimage

from inputs import Array

Pair = tuple[Array, Array]
# A request's grids, by the names of its fields.
Grids = dict[str, Array]

# DOTmark's images hold this many stones a cell on average.
MEAN_STONES = 100_000

AT_MOST_ONE = "`at_most` 1, 99.9% full"
UNEVEN_ROOM = "room of 0 to 4, 99.8% full"
OBSTACLES = "a smooth pair, 20% obstacles"


def image_pairs(data: Path | None, side: int) -> dict[str, Pair]:
    """DOTmark's pairs of this size, or pairs of random fields from rough to smooth."""
    if not data:
        return {f"field {blur}": _field_pair(side, blur) for blur in (0, 0.01, 0.05, 0.2)}
    folders = sorted(path.parent for path in data.glob(f"dotmark/*/data{side}_1001.csv"))
    if not folders:
        raise SystemExit(f"{data} has no DOTmark pairs of size {side}")
    return {folder.name: _dotmark_pair(folder, side) for folder in folders}


def kinds(data: Path | None) -> dict[str, Callable[[int], Grids]]:
    """Each kind of request that can be made at any size, by its side."""
    return {
        AT_MOST_ONE: lambda side: nearly_full(np.ones((side, side), np.int64), 0.999),
        UNEVEN_ROOM: lambda side: nearly_full(
            np.random.default_rng(13).integers(0, 5, (side, side)), 0.998
        ),
        OBSTACLES: lambda side: smooth(data, side, _scattered_obstacles(side, 0.2)),
        "a smooth pair, one obstacle": lambda side: smooth(data, side, _one_obstacle(side)),
        "a smooth pair": partial(smooth, data),
        "noise": lambda side: noise((side, side)),
    }


def noise(shape: tuple[int, int]) -> Grids:
    """Two images of uniform noise, with equal totals."""
    stones, target = np.random.default_rng(14).random((2, *shape))
    return {"stones": _counts(stones), "target": _counts(target)}


def nearly_full(room: Array, share: float) -> Grids:
    """Stones that fill this share of the room, each dropped on any cell."""
    cells = np.random.default_rng(15).integers(0, room.size, int(share * room.sum()))
    return {"stones": np.bincount(cells, minlength=room.size).reshape(room.shape), "at_most": room}


def _scattered_obstacles(side: int, share: float) -> Array:
    """The cells that they cut off from the rest are obstacles too."""
    regions, _ = ndimage.label(np.random.default_rng(16).random((side, side)) >= share)
    return np.asarray(regions != np.bincount(regions[regions > 0]).argmax(), np.uint8)


def _one_obstacle(side: int) -> Array:
    obstacles = np.zeros((side, side), np.uint8)
    obstacles[side // 2, side // 2] = 1
    return obstacles


def smooth(data: Path | None, side: int, obstacles: Array | None = None) -> Grids:
    """DOTmark's GRFsmooth or a random field, interpolated from 256 x 256, on the open cells."""
    pair = _dotmark_pair(data / "dotmark/GRFsmooth", 256) if data else _field_pair(256, 0.05)
    stones, target = (ndimage.zoom(image.astype(float), side / 256, order=1) for image in pair)
    if obstacles is None:
        return {"stones": _counts(stones), "target": _counts(target)}
    stones[obstacles > 0] = target[obstacles > 0] = 0
    return {"stones": _counts(stones), "target": _counts(target), "obstacles": obstacles}


def _counts(weights: Array) -> Array:
    """Whole stones in proportion to the weights, and exactly MEAN_STONES a cell in all."""
    running = weights.cumsum()
    running = np.rint(running / running[-1] * MEAN_STONES * weights.size).astype(np.int64)
    return np.asarray(np.diff(running, prepend=0).reshape(weights.shape))


def _dotmark_pair(folder: Path, side: int) -> Pair:
    stones, target = (
        np.loadtxt(folder / f"data{side}_{number}.csv", np.int64, delimiter=",")
        for number in (1001, 1002)
    )
    return stones, target


def _field_pair(side: int, blur: float) -> Pair:
    """Two images with equal totals: noise, blurred over this share of their side."""
    spectra = np.fft.fft2(np.random.default_rng(6).standard_normal((2, side, side)))
    fields = np.fft.ifft2(ndimage.fourier_gaussian(spectra, (0, blur * side, blur * side))).real
    stones, target = (_counts(field - field.min()) for field in fields)
    return stones, target
