"""Matrices, assignments, access scores and siting beside SciPy, HiGHS, pysal's access and spopt."""

import csv
import warnings

import numpy as np
import pandas as pd
import pulp
import pytest
import rasterio
from access import fca, weights
from scipy import sparse
from scipy.optimize import linprog
from scipy.sparse.csgraph import dijkstra
from spopt.locate import LSCP, PCenter

import gridsolve

SHAPE = (40, 50)


@pytest.fixture
def costs(rng):
    """Rough land with two roads, so that many cells tie between stations."""
    cells = rng.uniform(1, 4, SHAPE)
    cells[13, :] = cells[:, 31] = 0.2
    return cells


@pytest.fixture
def people(rng):
    return rng.lognormal(0, 1, SHAPE) * (rng.random(SHAPE) < 0.7)


def places(rng, count):
    cells = rng.choice(np.prod(SHAPE), count, replace=False)
    return np.column_stack(np.unravel_index(cells, SHAPE))


def times_from(costs, sources):
    """SciPy's octile times, with a row for each source and a column for each cell."""
    cells = np.arange(costs.size).reshape(SHAPE)
    graph = sparse.lil_array((costs.size, costs.size))
    for here, there, length in [
        (np.s_[:, :-1], np.s_[:, 1:], 1),
        (np.s_[:-1], np.s_[1:], 1),
        (np.s_[:-1, :-1], np.s_[1:, 1:], 2**0.5),
        (np.s_[:-1, 1:], np.s_[1:, :-1], 2**0.5),
    ]:
        steps = length * (costs[here] + costs[there]) / 2
        graph[cells[here].ravel(), cells[there].ravel()] = steps.ravel()
    return dijkstra(graph.tocsr(), directed=False, indices=cells[tuple(sources.T)])


@pytest.mark.parametrize("counts", [(30, 45), (45, 3)])
def test_a_matrix_equals_scipys(client, rng, costs, counts):
    stations, destinations = (places(rng, count) for count in counts)
    ours = client.matrix(costs=costs, stations=stations, destinations=destinations, metric="octile")
    theirs = times_from(costs, stations)[:, np.ravel_multi_index(destinations.T, SHAPE)]
    np.testing.assert_allclose(ours, theirs, rtol=1e-12)


@pytest.mark.parametrize("bands", [{25: 1}, {10: 1, 20: 0.68, 30: 0.22}], ids=["2SFCA", "E2SFCA"])
def test_access_scores_equal_pysals(client, rng, costs, people, bands):
    stations, capacities = places(rng, 12), rng.uniform(1, 50, 12)
    ours = client.coverage(
        costs=costs,
        weights=people,
        stations=stations,
        capacities=capacities,
        metric="octile",
        access=gridsolve.Access(list(bands), list(bands.values())),
    )
    times = times_from(costs, stations)
    station, cell = np.nonzero(times <= max(bands))
    with warnings.catch_warnings(action="ignore"):
        theirs = fca.two_stage_fca(
            pd.DataFrame({"demand": people.ravel()}).rename_axis("geoid"),
            pd.DataFrame({"supply": capacities}).rename_axis("geoid"),
            pd.DataFrame({"origin": cell, "dest": station, "cost": times[station, cell]}),
            max_cost=max(bands),
            demand_name="demand",
            supply_name="supply",
            weight_fn=weights.step_fn(bands),
        )
    theirs = theirs.reindex(range(costs.size)).fillna(0)
    np.testing.assert_allclose(ours.access.ravel(), theirs, rtol=1e-10)


@pytest.mark.parametrize("supply", [0.5, 1, 1.5])
def test_an_assignment_equals_two_linear_programmes(client, rng, costs, people, supply):
    stations, shares = places(rng, 15), rng.dirichlet(np.full(15, 3))
    capacities = supply * people.sum() * shares
    ours = client.coverage_totals(
        costs=costs,
        weights=people,
        stations=stations,
        capacities=capacities,
        metric="octile",
        assignment=gridsolve.Assignment(30),
    ).summary.served

    times = times_from(costs, stations)
    station, cell = np.nonzero(times <= 30)
    pairs, ones = np.arange(len(cell)), np.ones(len(cell))
    rows = sparse.vstack(
        [
            sparse.csr_array((ones, (cell, pairs)), (costs.size, len(pairs))),
            sparse.csr_array((ones, (station, pairs)), (len(stations), len(pairs))),
        ]
    )
    most = np.r_[people.ravel(), capacities]
    served = -linprog(-ones, rows, most).fun
    travel = linprog(times[station, cell], rows, most, [ones], [served * (1 - 1e-12)]).fun
    assert ours.weight == pytest.approx(served, rel=1e-9)
    assert ours.mean_distance == pytest.approx(travel / served, rel=1e-7)


@pytest.fixture
def villages(rng, costs):
    """Options for 50 villages and 25 candidates, and the times with a row for each village."""
    homes, candidates = places(rng, 50), places(rng, 25)
    counts = np.zeros(SHAPE)
    counts[tuple(homes.T)] = rng.integers(1, 500, len(homes))
    times = times_from(costs, candidates)[:, np.ravel_multi_index(homes.T, SHAPE)].T
    return {"costs": costs, "weights": counts, "metric": "octile"}, candidates, times


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("stretch", [1.01, 1.3])
def test_the_fewest_sites_are_spopts_set_covering(client, villages, stretch):
    options, candidates, times = villages
    radius = stretch * times.min(axis=1).max()
    siting = gridsolve.Siting(radius=radius, goal="fewest_sites", candidates=candidates)
    ours = client.coverage_totals(siting=siting, **options).sites
    theirs = LSCP.from_cost_matrix(times, radius).solve(pulp.HiGHS(msg=False))
    assert ours.optimal
    assert ours.after == pytest.approx(theirs.problem.objective.value())
    assert times[:, ours.candidate_indices].min(axis=1).max() <= radius


@pytest.mark.filterwarnings("ignore")
def test_the_least_radius_is_spopts_p_center(client, villages):
    options, candidates, times = villages
    siting = gridsolve.Siting(4, 1000, goal="least_radius", candidates=candidates)
    ours = client.coverage_totals(siting=siting, **options).sites
    theirs = PCenter.from_cost_matrix(times, 4).solve(pulp.HiGHS(msg=False, gapRel=0))
    assert ours.optimal
    assert ours.after == pytest.approx(theirs.problem.objective.value(), rel=1e-6)
    assert ours.after == pytest.approx(times[:, ours.candidate_indices].min(axis=1).max())


def test_malawis_clinics_serve_as_many_as_a_linear_programme_finds(client, data):
    def table(name):
        with (data / "malawi" / name).open() as file:
            return list(csv.DictReader(file))

    def raster(name):
        with rasterio.open(data / "malawi" / name) as source:
            return source.read(1), source

    (classes, source), clinics, speeds = (
        raster("land_cover.tif"),
        table("facilities.csv"),
        table("speeds.csv"),
    )
    totals = client.coverage_totals(
        land_cover=gridsolve.LandCover(
            classes,
            {int(source.nodata): 0} | {int(row["class"]): float(row["speed"]) for row in speeds},
            modes={int(source.nodata): "walking"}
            | {int(row["class"]): row["mode"].lower() for row in speeds},
        ),
        slope=gridsolve.Slope(raster("elevation.tif")[0], toward_stations=True),
        cell_size=source.res[::-1],
        weights=np.nan_to_num(raster("population.tif")[0]),
        stations=[source.index(float(row["east"]), float(row["north"])) for row in clinics],
        capacities=[float(row["capacity"]) for row in clinics],
        metric="octile",
        assignment=gridsolve.Assignment(60),
    )
    assert round(totals.summary.served.weight) == 1_224_711
