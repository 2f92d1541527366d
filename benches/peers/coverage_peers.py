"""Coverage of open ground beside OpenCV. Both sides write into arrays that they already have."""

from contextlib import ExitStack
from functools import partial
from itertools import chain

import cv2
import numpy as np
from scipy import ndimage

import inputs
from harness import Bench, Task, Timed, Timer, Worker, require
from inputs import Array
from tables import (
    duration,
    print_comparison,
    print_comparison_header,
    print_cost,
    print_cost_header,
    print_header,
    print_row,
    ratio,
)

SIDE = 8192
SUMMARY_SIDE = 4096
SUMMARY_DENSITIES = (0.001, 0.01)
STRIP = (16, 1_000_000)
# The metres across and down one arc-second at 50 degrees north.
OBLONG = (19.9, 30.9)
# Each metric's distance and mask in OpenCV.
OPENCV = {
    "manhattan": (cv2.DIST_L1, 3),
    "chessboard": (cv2.DIST_C, 3),
    "euclidean": (cv2.DIST_L2, cv2.DIST_MASK_PRECISE),
}


def summaries(bench: Bench) -> None:
    """Only the summary of 4096 x 4096, under Manhattan and Euclidean, beside OpenCV's distances."""
    print_comparison_header()
    for name, city in inputs.open_cities(bench.data, SUMMARY_SIDE, *SUMMARY_DENSITIES):
        for metric in ("manhattan", "euclidean"):
            work = f"{metric.title()} summary, {name}"
            with bench.worker(task="coverage", city=city, metric=metric) as ours:
                distances = _beside_opencv(bench, work, ours, city, metric)
            _require_summary(ours, _summary(distances), work)


def summary_calls(bench: Bench) -> None:
    """The same as whole calls from Python, beside OpenCV in the caller's process."""
    print_comparison_header()
    cities = chain(
        inputs.open_cities(bench.data, SUMMARY_SIDE, *SUMMARY_DENSITIES),
        inputs.other_blocks(bench.data, SUMMARY_SIDE),
    )
    with bench.client() as client:
        for name, city in cities:
            for metric in ("manhattan", "euclidean"):
                call = Timed(partial(client.coverage_totals, city, metric=metric))
                call()
                work = f"{metric.title()} summary from Python, {name}"
                expected = _summary(_beside_opencv(bench, work, call, city, metric))
                cells = call.result.summary.cells
                summary = cells.mean_distance, cells.max_distance
                require(np.allclose(summary, expected, 1e-6, 0), work)


def shapes(bench: Bench) -> None:
    """Summaries under octile and of narrow cities: a cell's time over Manhattan's on a square."""
    metrics = ("manhattan", "euclidean", "octile")
    wide, tall = "{:,} x {:,}".format(*STRIP), "{1:,} x {0:,}".format(*STRIP)
    cases = [("manhattan", "square"), ("octile", "square")]
    cases += [(metric, shape) for shape in (wide, tall) for metric in metrics]
    print_header("Stations", *(f"{metric.title()}, {shape}" for metric, shape in cases))
    for name, square in inputs.open_cities(bench.data, SUMMARY_SIDE, *SUMMARY_DENSITIES):
        # The square's bands, laid end to end.
        strip = np.hstack(np.vsplit(square, len(square) // STRIP[0]))[:, : STRIP[1]]
        cities = {"square": square, wide: strip, tall: np.ascontiguousarray(strip.T)}
        with ExitStack() as stack:
            workers = [
                stack.enter_context(
                    bench.worker(task="coverage", city=cities[shape], metric=metric)
                )
                for metric, shape in cases
            ]
            times = bench.medians(*workers)
        expected: dict[str, list[float]] = {}
        for worker, (metric, shape) in zip(workers, cases, strict=True):
            # A city and its transpose have one summary.
            alike = wide if shape == tall else shape
            work = f"{metric.title()} summary, {alike}, {name}"
            if work not in expected:
                expected[work] = bench.once(work, partial(_plain_summary, cities[alike], metric))
            _require_summary(worker, expected[work], work)
        each = np.divide(times, [cities[shape].size for _, shape in cases])
        print_row(name, duration(times[0]), *map(ratio, each[1:] / each[0]))


def oblong(bench: Bench) -> None:
    """Euclidean summaries of cells that are not square, beside SciPy, since OpenCV has none."""
    print_comparison_header()
    for name, city in inputs.open_cities(bench.data, SUMMARY_SIDE, *SUMMARY_DENSITIES):
        work = f"Euclidean summary of oblong cells, {name}"
        peer = Timed(partial(ndimage.distance_transform_edt, 1 - city, OBLONG[::-1]))
        with bench.worker(task="coverage", city=city, metric="euclidean", cell_size=OBLONG) as ours:
            our_time, their_time = bench.medians(ours, peer)
        _require_summary(ours, _summary(peer.result), work)
        print_comparison(work, our_time, "SciPy", their_time)


def oblong_steps(bench: Bench) -> None:
    """Manhattan and octile summaries of cells that are not square, beside Euclidean ones."""
    print_cost_header()
    metrics = ("euclidean", "manhattan", "octile")
    for name, city in inputs.open_cities(bench.data, SUMMARY_SIDE, *SUMMARY_DENSITIES):
        # Cells of 1 by 2 make many ties.
        for size in (OBLONG, (1, 2)):
            task: Task = {"task": "coverage", "city": city, "cell_size": size}
            with ExitStack() as stack:
                workers = [stack.enter_context(bench.worker(metric=it, **task)) for it in metrics]
                twin, *times = bench.medians(*workers)
            for metric, worker, time in zip(metrics[1:], workers[1:], times, strict=True):
                work = f"{metric.title()} on cells of {size[0]} x {size[1]}, {name}"
                _require_summary(worker, _plain_summary(city, metric, size), work)
                print_cost(work, time, twin)


def open_ground(bench: Bench) -> None:
    """Distances of 8192 x 8192 under each metric, and with nearest stations, beside OpenCV."""
    print_comparison_header()
    for name, city in inputs.open_cities(bench.data, SIDE, 0.0001, 0.01, 0.1):
        _distances(bench, f"Manhattan, {name}", city, "manhattan", "uint16")
        _nearest(bench, f"Manhattan with `nearest`, {name}", city, "manhattan")
        _distances(bench, f"Euclidean, {name}", city, "euclidean", "float32")
        _distances(bench, f"Chessboard, {name}", city, "chessboard", "uint16")
        _nearest(bench, f"Chessboard with `nearest`, {name}", city, "chessboard")


def python_call(bench: Bench) -> None:
    """A whole call of 8192 x 8192 from Python, beside OpenCV in the caller's process."""
    print_comparison_header()
    with bench.client() as client:
        for name, city in inputs.open_cities(bench.data, SIDE, 0.0001, 0.01, 0.1):
            call = Timed(partial(client.coverage, city, dtype=np.uint16))
            call()
            work = f"Manhattan from Python, NumPy to NumPy, {name}"
            distances = _beside_opencv(bench, work, call, city, "manhattan")
            require(np.array_equal(call.result.distances, distances), work)


def _distances(bench: Bench, work: str, city: Array, metric: str, dtype: str) -> None:
    output = bench.scratch / "output"
    with bench.worker(
        task="coverage", city=city, metric=metric, dtype=dtype, output=output
    ) as ours:
        distances = _beside_opencv(bench, work, ours, city, metric)
    require(np.allclose(np.fromfile(output, dtype), distances.ravel(), 1e-6, 0), work)


def _beside_opencv(bench: Bench, work: str, ours: Timer, city: Array, metric: str) -> Array:
    """Prints a row, and gives OpenCV's distances."""
    # OpenCV measures to the zeros.
    transform = partial(cv2.distanceTransform, 1 - city, *OPENCV[metric])
    distances = np.ones(city.shape, np.float32)
    peers = [Timed(partial(transform, distances, cv2.CV_32F))]
    # Its 8-bit Manhattan counts too where no distance overflows it.
    if metric == "manhattan" and transform(distances).max() <= 255:
        peers.append(Timed(partial(transform, np.ones(city.shape, np.uint8), cv2.CV_8U)))
    our_time, *their_times = bench.medians(ours, *peers)
    print_comparison(work, our_time, "OpenCV", min(their_times))
    return distances


def _nearest(bench: Bench, work: str, city: Array, metric: str) -> None:
    output = bench.scratch / "output"
    buffers = np.ones(city.shape, np.float32), np.ones(city.shape, np.int32)
    peer = Timed(
        partial(
            cv2.distanceTransformWithLabels,
            1 - city,
            *OPENCV[metric],
            *buffers,
            cv2.DIST_LABEL_PIXEL,
        )
    )
    with bench.worker(
        task="coverage", city=city, metric=metric, dtype="uint16", nearest=True, output=output
    ) as ours:
        our_time, their_time = bench.medians(ours, peer)
    distances = np.fromfile(output, np.uint16, city.size).reshape(city.shape)
    nearest = np.fromfile(output, np.int32, offset=distances.nbytes).reshape(city.shape)
    require(np.array_equal(distances, peer.result[0]), work)
    # OpenCV breaks ties in its own way, so each of our stations must be at the right distance.
    rows, cols = (indices.astype(np.int16) for indices in np.nonzero(city))
    line = np.arange(len(city), dtype=np.int16)
    down, across = abs(rows[nearest] - line[:, None]), abs(cols[nearest] - line)
    require(
        np.array_equal(
            down + across if metric == "manhattan" else np.maximum(down, across), distances
        ),
        work,
    )
    print_comparison(work, our_time, "OpenCV", their_time)


def _summary(distances: Array) -> list[float]:
    return [float(distances.mean(dtype=float)), float(distances.max())]


def _require_summary(ours: Worker, expected: list[float], work: str) -> None:
    summary = ours.figures["mean_distance"], ours.figures["max_distance"]
    require(np.allclose(summary, expected, 1e-6, 0), work)


def _plain_summary(city: Array, metric: str, size: tuple[float, float] = (1, 1)) -> list[float]:
    """By SciPy or a chamfer transform, since OpenCV has no octile and rounds on long rows."""
    width, height = size
    if metric == "euclidean":
        return _summary(ndimage.distance_transform_edt(1 - city, (height, width)))
    diagonal = np.hypot(width, height) if metric == "octile" else width + height
    distances, along = np.where(city, 0, np.inf), width * np.arange(city.shape[1])
    for rows in (distances, distances[::-1, ::-1]):
        above = np.full(len(along), np.inf)
        for row in rows:
            np.minimum(row, above + height, out=row)
            np.minimum(row[1:], above[:-1] + diagonal, out=row[1:])
            np.minimum(row[:-1], above[1:] + diagonal, out=row[:-1])
            above = row[:] = np.minimum.accumulate(row - along) + along
    return _summary(distances)
