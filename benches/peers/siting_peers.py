"""Siting beside SciPy's Dijkstra and HiGHS, with like cells merged for them too."""

import time
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import gridsolve
import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse.csgraph import dijkstra

import inputs
from graphs import cell_numbers, step_graph
from harness import Bench, Timed, require
from inputs import Array
from tables import (
    duration,
    print_header,
    print_row,
    ratio,
)

Goal = Literal["most_covered", "least_distance"]

# In minutes. Twenty stations can then just about cover 300 x 300 cells, which is the hardest case.
RADIUS = 25.0
VILLAGES = 2000


@dataclass(frozen=True)
class Job:
    """Three stations stand already."""

    costs: Array
    weights: Array
    stations: Array
    candidates: Array
    count: int
    goal: Goal = "most_covered"
    max_gap: float = 0


def _job(bench: Bench, side: int, count: int, candidates: int) -> Job:
    costs = inputs.walking_minutes(bench.data, side)
    places = inputs.stations(np.zeros(costs.shape), 3 + candidates)
    return Job(costs, inputs.people(costs.shape).astype(float), places[:3], places[3:], count)


def siting_proof(bench: Bench) -> None:
    """10 of 400 candidates, proved optimal, beside SciPy and HiGHS."""
    _print_header()
    _compare(bench, "10 of 400, most covered, proved", _job(bench, 300, 10, 400), limit=120)


def siting_gap(bench: Bench) -> None:
    """20 of 400 candidates to a gap of 0.001, under each goal, beside SciPy and HiGHS."""
    _print_header()
    job = replace(_job(bench, 300, 20, 400), max_gap=0.001)
    _compare(bench, "20 of 400, most covered, gap 0.001", job, limit=60)
    # With people in every cell, HiGHS would have millions of variables.
    weights, random = job.weights.ravel(), np.random.default_rng(11)
    villages = np.zeros(weights.size)
    cells = random.choice(weights.size, VILLAGES, replace=False, p=weights / weights.sum())
    villages[cells] = random.integers(10, 500, VILLAGES)
    job = replace(job, weights=villages.reshape(job.costs.shape), goal="least_distance")
    _compare(bench, f"20 of 400, least distance of {VILLAGES:,} villages, gap 0.001", job, limit=60)


def siting_large(bench: Bench) -> None:
    """50 of 10,000 candidates on 1024 x 1024, to a gap of 0.01: time and memory."""
    print_header("50 of 10,000", "Time", "Peak memory", "Gap")
    job = _job(bench, 1024, 50, 10_000)
    for goal in ("most_covered", "least_distance"):
        # At this radius, fifty stations can cover most of the land.
        siting = {"count": job.count, "radius": 45, "goal": goal, "max_gap": 0.01}
        with bench.worker(
            task="coverage",
            city=np.zeros(job.costs.shape, np.uint8),
            costs=job.costs,
            weights=job.weights,
            stations=job.stations.tolist(),
            metric="octile",
            siting={**siting, "candidates": job.candidates.tolist()},
        ) as ours:
            seconds, gap = ours.figures["seconds"], ours.figures["gap"]
            print_row(goal, duration(seconds), ours.peak_memory(), f"{gap:.4f}")


def _print_header() -> None:
    print_header("Work", "gridsolve", "Gap", "SciPy and HiGHS", "Gap", "Times as fast")


def _compare(bench: Bench, work: str, job: Job, limit: float) -> None:
    """HiGHS is stopped after `limit` seconds, and the ratio is then only a least one."""
    siting = gridsolve.Siting(
        job.count, RADIUS, goal=job.goal, candidates=job.candidates, max_gap=job.max_gap
    )
    with bench.client() as client:
        call = partial(
            client.coverage_totals, costs=job.costs, weights=job.weights, metric="octile"
        )
        ours = Timed(lambda: call(stations=job.stations, siting=siting))
        (our_time,) = bench.medians(ours)
    sites, peer = ours.result.sites, bench.once(work, partial(_with_scipy, job, limit))

    # Our sites must be worth what we say, and neither side may pass the other's bound.
    sense = 1 if job.goal == "most_covered" else -1
    slack = 1e-7 * sites.after
    require(abs(_value(job, sites.positions) - sites.after) <= slack, work)
    require(abs(peer["before"] - sites.before) <= slack, work)
    require(sense * (peer["bound"] - sites.after) >= -slack, work)
    require(sense * (sites.bound - peer["after"]) >= -slack, work)

    more = "" if peer["finished"] else "over "
    print_row(
        work,
        duration(our_time),
        f"{sites.gap:.2g}",
        more + duration(peer["seconds"]),
        f"{peer['gap']:.2g}",
        more + ratio(peer["seconds"] / our_time),
    )


def _value(job: Job, sites: Array) -> float:
    sources = cell_numbers(np.concatenate([job.stations, sites]), job.costs)
    distances = dijkstra(step_graph(job.costs, diagonals=True), indices=sources, min_only=True)
    terms = distances <= RADIUS if job.goal == "most_covered" else distances.clip(max=RADIUS)
    return float(job.weights.ravel() @ terms)


def _with_scipy(job: Job, limit: float) -> dict[str, Any]:
    """Only the searches and HiGHS are timed, and not the graph, the merging or the model."""
    search = partial(dijkstra, step_graph(job.costs, diagonals=True), limit=RADIUS)
    start = time.perf_counter()
    old = search(indices=cell_numbers(job.stations, job.costs), min_only=True)
    new = search(indices=cell_numbers(job.candidates, job.costs)).T
    searching = time.perf_counter() - start

    model = _covering if job.goal == "most_covered" else _p_median
    prices, rows = model(job.weights.ravel(), old, new)
    is_site = np.arange(len(prices)) < len(job.candidates)
    solve = Timed(
        lambda: milp(
            prices,
            integrality=is_site,
            bounds=Bounds(0, 1),
            constraints=[*rows, LinearConstraint(is_site, job.count, job.count)],
            options={"time_limit": limit, "mip_rel_gap": job.max_gap},
        )
    )
    seconds, result = searching + solve(), solve.result
    before = _value(job, job.candidates[:0])
    # The objective leaves out what is covered already, and the cells that nothing can reach.
    beyond = RADIUS * job.weights.ravel()[np.isinf(old) & np.isinf(new).all(1)].sum()
    offset, sign = (before, -1) if job.goal == "most_covered" else (beyond, 1)
    is_found = result.x is not None
    return {
        "seconds": seconds,
        "finished": bool(result.success),
        "before": before,
        "after": offset + sign * result.fun if is_found else before,
        "bound": offset + sign * (result.mip_dual_bound if is_found else -np.inf),
        "gap": result.mip_gap if is_found else np.inf,
    }


def _covering(weights: Array, old: Array, new: Array) -> tuple[Array, list[LinearConstraint]]:
    """A variable for each site, and then for each class of cells that the same sites cover."""
    covers = np.isfinite(new)
    wanted = np.isinf(old) & covers.any(1) & (weights > 0)
    packed = np.ascontiguousarray(np.packbits(covers[wanted], axis=1))
    keys = packed.view(f"V{packed.shape[1]}").ravel()
    _, firsts, classes = np.unique(keys, return_index=True, return_inverse=True)
    matrix = sparse.csr_array(covers[wanted][firsts], dtype=float)
    prices = np.concatenate([np.zeros(new.shape[1]), -np.bincount(classes, weights[wanted])])
    return prices, [LinearConstraint(sparse.hstack([-matrix, sparse.eye_array(len(firsts))]), ub=0)]


def _p_median(weights: Array, old: Array, new: Array) -> tuple[Array, list[LinearConstraint]]:
    """A variable for each site, each pair of a cell and a nearer site, and each cell left as is."""
    wanted = (weights > 0) & (np.isfinite(old) | np.isfinite(new).any(1))
    weights, old, new = weights[wanted], old[wanted].clip(max=RADIUS), new[wanted]
    cells, sites = np.nonzero(new < old[:, None])
    pairs, ones = np.arange(len(cells)), np.ones(len(cells))
    of_site = sparse.csr_array((ones, (pairs, sites)), (len(pairs), new.shape[1]))
    of_cell = sparse.csr_array((ones, (cells, pairs)), (len(old), len(pairs)))
    matrix = sparse.block_array(
        [
            [-of_site, sparse.eye_array(len(pairs)), None],
            [None, of_cell, sparse.eye_array(len(old))],
        ],
        format="csr",
    )
    prices = np.r_[np.zeros(new.shape[1]), weights[cells] * new[cells, sites], weights * old]
    served = LinearConstraint(matrix[len(pairs) :], 1, 1)
    return prices, [LinearConstraint(matrix[: len(pairs)], ub=0), served]
