"""Coverage beside OpenCV and SciPy. Both sides write into arrays that they already have."""

from functools import partial

import cv2
import gridsolve
import numpy as np
from scipy.sparse.csgraph import dijkstra

import inputs
from graphs import cell_numbers, step_graph
from harness import Bench, Timed, Timer, print_comparison, print_comparison_header, require
from inputs import Array

SIDE = 8192
DENSITIES = (0.0001, 0.1)
# Each metric's distance and mask in OpenCV.
OPENCV = {
    "manhattan": (cv2.DIST_L1, 3),
    "chessboard": (cv2.DIST_C, 3),
    "euclidean": (cv2.DIST_L2, cv2.DIST_MASK_PRECISE),
}


def open_ground(bench: Bench) -> None:
    """Each metric, with and without nearest stations, beside OpenCV."""
    print_comparison_header()
    for density in DENSITIES:
        city = inputs.open_city(SIDE, density)
        stations = f"stations in {density * 100:g}%"
        _distances(bench, f"Manhattan, {stations}", city, "manhattan", "uint16", goal=8)
        _nearest(bench, f"Manhattan with `nearest`, {stations}", city, "manhattan", goal=5)
        _distances(bench, f"Euclidean, {stations}", city, "euclidean", "float32", goal=3)
        _distances(bench, f"Chessboard, {stations}", city, "chessboard", "uint16")
        _nearest(bench, f"Chessboard with `nearest`, {stations}", city, "chessboard")


def python_call(bench: Bench) -> None:
    """A whole call from Python, beside OpenCV in the caller's process."""
    print_comparison_header()
    with bench.server() as port, gridsolve.Client(f"127.0.0.1:{port}") as client:
        for density in DENSITIES:
            city = inputs.open_city(SIDE, density)
            call = Timed(partial(client.coverage, city, dtype=np.uint16))
            call()
            work = f"Manhattan from Python, NumPy to NumPy, stations in {density * 100:g}%"
            _beside_opencv(bench, work, call, call.result.distances, city, "manhattan", goal=1.5)


def _distances(
    bench: Bench, work: str, city: Array, metric: str, dtype: str, goal: float = 0
) -> None:
    output = bench.scratch / "output"
    with bench.worker(
        task="coverage", city=city, metric=metric, dtype=dtype, output=output
    ) as ours:
        distances = np.fromfile(output, dtype).reshape(city.shape)
        _beside_opencv(bench, work, ours, distances, city, metric, goal)


def _beside_opencv(
    bench: Bench, work: str, ours: Timer, distances: Array, city: Array, metric: str, goal: float
) -> None:
    # OpenCV measures to the zeros. Its 8-bit Manhattan counts too where no distance overflows it.
    image = 1 - city
    outputs: list[tuple[type, int]] = [(np.float32, cv2.CV_32F)]
    if metric == "manhattan" and distances.max() <= 255:
        outputs.append((np.uint8, cv2.CV_8U))
    peers = [
        Timed(
            partial(
                cv2.distanceTransform, image, *OPENCV[metric], np.ones(city.shape, dtype), depth
            )
        )
        for dtype, depth in outputs
    ]
    our_time, *their_times = bench.medians(ours, *peers)
    for peer in peers:
        require(np.allclose(distances, peer.result, rtol=1e-6, atol=0), work)
    print_comparison(work, our_time, "OpenCV", min(their_times), goal)


def _nearest(bench: Bench, work: str, city: Array, metric: str, goal: float = 0) -> None:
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
    line = np.arange(SIDE, dtype=np.int16)
    down, across = abs(rows[nearest] - line[:, None]), abs(cols[nearest] - line)
    require(
        np.array_equal(
            down + across if metric == "manhattan" else np.maximum(down, across), distances
        ),
        work,
    )
    print_comparison(work, our_time, "OpenCV", their_time, goal)


def wavefront(bench: Bench) -> None:
    """Obstacles and costs, beside SciPy's Dijkstra on a graph that is already built."""
    print_comparison_header()
    name, streets = inputs.street_map(bench.data)
    _beside_scipy(bench, f"Obstacles: {name}, Manhattan", streets, None, goal=10)
    costs = inputs.costs(2048)
    _beside_scipy(
        bench, "Costs: 2048 x 2048, octile", np.zeros(costs.shape, np.uint8), costs, goal=4
    )


def _beside_scipy(bench: Bench, work: str, city: Array, costs: Array | None, goal: float) -> None:
    stations, output = inputs.stations(city), bench.scratch / "output"
    graph = step_graph(
        np.where(city, np.inf, 1 if costs is None else costs), diagonals=costs is not None
    )
    peer = Timed(partial(dijkstra, graph, indices=cell_numbers(stations, city), min_only=True))
    metric = "manhattan" if costs is None else "octile"
    with bench.worker(
        task="coverage",
        city=city,
        costs=costs,
        stations=stations.tolist(),
        metric=metric,
        dtype="float64",
        output=output,
    ) as ours:
        our_time, their_time = bench.medians(ours, peer)
    require(np.allclose(np.fromfile(output), peer.result, rtol=1e-12, atol=0), work)
    print_comparison(work, our_time, "SciPy", their_time, goal)
