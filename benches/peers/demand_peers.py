"""Who is served: beside OpenCV with NumPy, and beside the same search without it."""

from functools import partial

import cv2
import numpy as np

import inputs
from coverage_peers import OPENCV
from harness import Bench, Timed, require
from inputs import Array
from tables import (
    print_comparison,
    print_comparison_header,
    print_cost,
    print_cost_header,
)
from travel_peers import task

SIDE = 4096
ZONES = 100


def demand(bench: Bench) -> None:
    """Weights, three thresholds and 100 zones, on open ground and added to a search."""
    print_comparison_header()
    weights, zones = inputs.people((SIDE, SIDE)), inputs.districts(SIDE)
    city = inputs.open_city(SIDE, 0.0001)
    # No distance is near enough to one of these for OpenCV's floats to put it on the other side.
    thresholds = [20.5, 40.5, 80.5]
    image, buffer = 1 - city, np.ones(city.shape, np.float32)

    def with_opencv(metric: str) -> tuple[Array, Array]:
        distances = cv2.distanceTransform(image, *OPENCV[metric], buffer)
        return _count(distances, weights, zones, thresholds)

    for metric in ("euclidean", "manhattan"):
        work, peer = f"Demand on open ground, {metric.title()}", Timed(partial(with_opencv, metric))
        with bench.worker(
            task="coverage",
            city=city,
            metric=metric,
            weights=weights,
            zones=zones,
            thresholds=thresholds,
        ) as ours:
            our_time, their_time = bench.medians(ours, peer)
        require(np.allclose(ours.figures["zones_within"], peer.result[0], 1e-9, 0), work)
        require(np.allclose(ours.figures["zones_mean_distance"], peer.result[1], 1e-6, 0), work)
        print_comparison(work, our_time, "OpenCV and NumPy", their_time)

    print_cost_header()
    name, costs = inputs.friction(bench.data, (SIDE, SIDE))
    work, output = f"Demand added to a search, {name} at 4096 x 4096", bench.scratch / "output"
    with bench.worker(**task(costs, dtype="float64", output=output)):
        distances = np.fromfile(output).reshape(costs.shape)
    thresholds = (np.quantile(distances[::16, ::16], [0.25, 0.5, 0.75]) * 1.001).tolist()
    with (
        bench.worker(**task(costs)) as plain,
        bench.worker(**task(costs, weights=weights, zones=zones, thresholds=thresholds)) as ours,
    ):
        without, with_demand = bench.medians(plain, ours)
    within = _count(distances, weights, zones, thresholds)[0]
    require(np.allclose(ours.figures["zones_within"], within, 1e-9, 0), work)
    print_cost(work, with_demand, without)


def _count(
    distances: Array, weights: Array, zones: Array, thresholds: list[float]
) -> tuple[Array, Array]:
    """Each zone's weight within each threshold, and its mean distance, in two `bincount`s."""
    bands = len(thresholds) + 1
    bins = zones.astype(np.uint16) * bands
    for threshold in thresholds:
        bins += distances > threshold
    sums = np.bincount(bins.ravel(), weights.ravel(), ZONES * bands).reshape(ZONES, bands).cumsum(1)
    return sums[:, :-1], np.bincount(zones.ravel(), (weights * distances).ravel()) / sums[:, -1]
