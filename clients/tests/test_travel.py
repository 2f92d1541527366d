"""Delays, slope, trips, backup and served grids, held against SciPy's Dijkstra."""

from itertools import pairwise, product

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

import gridsolve
from gridsolve import Named, Slope

SHAPE = (14, 19)
STATIONS = np.array([(1, 2), (12, 17), (7, 9)])
DELAYS = np.array([0, 35.5, 12.25])
FACTORS = [(-0.4, 3), (0, 1), (0.5, 6)]


@pytest.fixture
def costs(rng):
    costs = np.where(rng.random(SHAPE) < 0.15, np.inf, rng.uniform(1, 5, SHAPE))
    costs[tuple(STATIONS.T)] = 1
    return costs


def from_each_station(costs, sizes, slope=None):
    """The contract's octile steps, one by one. `sizes` has a (height, width) for each row."""
    graph = sparse.lil_array((costs.size, costs.size))
    for a, step in product(np.ndindex(SHAPE), product((-1, 0, 1), repeat=2)):
        b = (a[0] + step[0], a[1] + step[1])
        if a == b or not (0 <= b[0] < SHAPE[0] and 0 <= b[1] < SHAPE[1]):
            continue
        if np.isinf(costs[np.ix_([a[0], b[0]], [a[1], b[1]])]).any():
            continue
        length = np.hypot(*(sizes[a[0]] + sizes[b[0]]) / 2 * step)
        factors = [1, 1]
        if slope is not None:
            gradient = (slope.elevations[b] - slope.elevations[a]) / length
            gradient *= -1 if slope.toward_stations else 1
            factor = np.interp(gradient, *np.transpose(FACTORS), left=np.inf, right=np.inf)
            factors = [1 if slope.exempt[cell] else factor for cell in (a, b)]
        cost = length * (costs[a] * factors[0] + costs[b] * factors[1]) / 2
        if np.isfinite(cost):
            graph[np.ravel_multi_index(a, SHAPE), np.ravel_multi_index(b, SHAPE)] = cost
    found = dijkstra(graph, indices=np.ravel_multi_index(STATIONS.T, SHAPE))
    return (found + DELAYS[:, None]).reshape(-1, *SHAPE)


@pytest.mark.parametrize("toward", [False, True])
def test_delays_slope_row_sizes_and_backup_equal_scipys(client, rng, costs, toward):
    sizes = np.column_stack([np.full(SHAPE[0], 10), np.linspace(5, 9, SHAPE[0])])
    slope = Slope(rng.uniform(0, 4, SHAPE), FACTORS, rng.random(SHAPE) < 0.2, toward)
    each = from_each_station(costs, sizes, slope)
    answer = client.coverage(
        None,
        costs=costs,
        stations=STATIONS,
        delays=DELAYS,
        metric="octile",
        row_sizes=sizes,
        slope=slope,
        include_nearest=True,
        include_backup=True,
    )
    ranked = np.sort(each, axis=0)
    labels = np.where(np.isfinite(ranked), np.argsort(each, axis=0), -1)
    np.testing.assert_allclose([answer.distances, answer.backup_distances], ranked[:2], rtol=1e-12)
    np.testing.assert_array_equal([answer.nearest, answer.backup], labels[:2])


def test_every_destination_has_its_trip_and_a_route_that_costs_as_much(client, costs):
    cells = np.argwhere(np.ones(SHAPE))[::-1]
    options = {"costs": costs, "stations": STATIONS, "delays": DELAYS, "metric": "octile"}
    totals = client.coverage_totals(destinations=cells, include_routes=True, **options)
    table = pd.DataFrame(totals.table("trips"))
    assert list(table) == ["destination", "row", "col", "station", "distance"]
    expected = from_each_station(costs, np.ones((SHAPE[0], 2))).min(axis=0)
    np.testing.assert_array_equal(table[["row", "col"]], cells)
    np.testing.assert_allclose(table.distance, expected[tuple(cells.T)], rtol=1e-12)

    for trip, route in zip(totals.trips, totals.routes, strict=True):
        if trip["station"] < 0:
            assert route.shape == (0, 2)
            continue
        np.testing.assert_array_equal(route[[0, -1]], [STATIONS[trip["station"]], trip["position"]])
        cost = DELAYS[trip["station"]]
        for start, end in pairwise(route):
            step = np.sign(end - start)
            passed = [costs[tuple(start + n * step)] for n in range(abs(end - start).max() + 1)]
            cost += np.hypot(*step) * (sum(passed) - (passed[0] + passed[-1]) / 2)
        assert cost == pytest.approx(trip["distance"], rel=1e-12)


def test_no_destinations_give_an_empty_table(client):
    totals = client.coverage_totals([[1]], destinations=[], include_routes=True)
    assert (len(pd.DataFrame(totals.table("trips"))), totals.routes) == (0, [])
    with pytest.raises(ValueError, match="include_station_loads="):
        totals.table("station_loads")


def test_one_delay_holds_for_all_and_places_are_snapped(client):
    answer = client.coverage(
        [[3, 0, 0, 3]], stations=[(0, 0)], delays=2, destinations=[(0, 3)], snap_distance=1
    )
    assert answer.distances.tolist() == [[np.inf, 2, 3, np.inf]]
    assert answer.trips["position"].tolist() == [[0, 2]]


def test_slope_may_be_a_mapping_and_defaults_to_walking(client):
    slope = {"elevations": [[0, 1]]}
    distances = client.coverage(stations=[(0, 0)], slope=slope, cell_size=10).distances
    assert distances[0, 1] == pytest.approx(10 * np.exp(3.5 * 0.15 - 0.175))


@pytest.mark.parametrize(
    ("options", "field"),
    [
        ({"delays": [1]}, "delays"),
        ({"stations": [(0, 0)], "delays": [1, 2]}, "delays"),
        ({"stations": [(0, 0)], "delays": -1}, "stations"),
        ({"slope": np.zeros((1, 2))}, "slope"),
        ({"slope": Slope([[0, 0]], factors=[])}, "slope.factors"),
        ({"slope": Slope([0, 0])}, "slope.elevations"),
        ({"row_sizes": [1]}, "row_sizes"),
        ({"row_sizes": [(1, 1), (1, 1)]}, "row_sizes"),
        ({"destinations": [(5, 0)]}, "destinations"),
        ({"include_routes": True}, "include_routes"),
        ({"costs": Named("")}, "costs"),
        ({"costs": Named("unknown")}, "costs"),
    ],
)
def test_a_refusal_names_its_field(client, options, field):
    with pytest.raises(gridsolve.InvalidArgumentError) as refusal:
        client.coverage([[1, 0]], **options)
    assert refusal.value.field.startswith(field)


@pytest.mark.usefixtures("binary_on_path")
def test_a_served_grid_stands_for_its_array_in_every_method(client, rng, tmp_path):
    land, stones = rng.integers(1, 9, (700, 500)), np.array([[3, 0, 0], [0, 1, 2]])
    np.savetxt(tmp_path / "a=b, c.csv", stones, "%d", ",")
    with gridsolve.local(grids={"land": land, "stones": tmp_path / "a=b, c.csv"}) as served:
        for window in (None, gridsolve.Window(3, 4), gridsolve.Window(699, 0), (5, 6, 7, 8)):
            ours, theirs = (
                each.coverage(costs=costs, stations=[(9, 9)], window=window)
                for each, costs in ((served, Named("land")), (client, land))
            )
            np.testing.assert_array_equal(ours.distances, theirs.distances, strict=True)

        tiles = served.coverage_tiles(costs=Named("land"))
        with pytest.raises(RuntimeError, match="give Named a shape"):
            _ = tiles.shape
        assert sum(tile.distances.size for tile in tiles) == np.prod(tiles.shape) == land.size
        assert served.coverage_tiles(costs=Named("land", (700, 500))).shape == (700, 500)
        with pytest.raises(gridsolve.InvalidArgumentError):
            served.coverage(costs=Named("land", (500, 700)))

        assert (
            served.spread_stones(Named("stones")).total_moves
            == client.spread_stones(stones).total_moves
        )
        game = served.grid_game(Named("stones")).second_robot_points
        assert game == client.grid_game(stones).second_robot_points
