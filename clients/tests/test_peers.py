"""The client's answers beside those of SciPy, OpenCV and OR-Tools."""

import cv2
import numpy as np
import pytest
from ortools.graph.python.min_cost_flow import SimpleMinCostFlow
from scipy import ndimage, sparse
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

STRAIGHT = [(0, 1), (1, 0), (0, -1), (-1, 0)]
DIAGONAL = [(1, 1), (1, -1), (-1, 1), (-1, -1)]


@pytest.fixture(params=[0.0002, 0.1])
def city(rng, request):
    return rng.random((700, 901)) < request.param


def steps(is_open, directions):
    """Yields, for each direction, the flat indices of the open cells that it joins."""
    rows, cols = np.nonzero(is_open)
    padded, width = np.pad(is_open, 1), is_open.shape[1]
    for down, right in directions:
        joined = padded[rows + 1 + down, cols + 1 + right]
        joined &= padded[rows + 1 + down, cols + 1] & padded[rows + 1, cols + 1 + right]
        tails = (rows * width + cols)[joined]
        yield tails, tails + down * width + right, np.hypot(down, right)


@pytest.mark.parametrize(("metric", "theirs"), [("manhattan", "taxicab"), ("chessboard",) * 2])
def test_whole_distances_equal_scipys(client, city, metric, theirs):
    ours = client.coverage(city, metric=metric, dtype=np.int32).distances
    np.testing.assert_array_equal(ours, ndimage.distance_transform_cdt(~city, theirs))


@pytest.mark.parametrize("cell_size", [None, 30, (0.3, 7)])
def test_euclidean_distances_equal_scipys(client, city, cell_size):
    ours = client.coverage(city, metric="euclidean", cell_size=cell_size).distances
    np.testing.assert_allclose(ours, ndimage.distance_transform_edt(~city, cell_size), rtol=1e-12)


@pytest.mark.parametrize(
    ("metric", "theirs", "tolerance"),
    [
        ("manhattan", cv2.DIST_L1, 0),
        ("chessboard", cv2.DIST_C, 0),
        ("euclidean", cv2.DIST_L2, 1e-6),
    ],
)
def test_distances_equal_opencvs(client, city, metric, theirs, tolerance):
    expected = cv2.distanceTransform((~city).astype(np.uint8), theirs, cv2.DIST_MASK_PRECISE)
    ours = client.coverage(city, metric=metric, dtype=np.float32).distances
    np.testing.assert_allclose(ours, expected, rtol=tolerance)


def test_each_label_is_as_near_as_the_station_that_scipy_finds(client, rng):
    stations = rng.integers(0, 200, (300, 2))
    answer = client.coverage(
        np.zeros((200, 200)), stations=stations, metric="euclidean", include_nearest=True
    )
    cells = np.indices((200, 200)).reshape(2, -1).T
    ours = np.hypot(*(stations[answer.nearest.ravel()] - cells).T)
    np.testing.assert_allclose(ours, KDTree(stations).query(cells)[0], rtol=1e-12)


def test_a_scipy_sparse_city_is_taken_as_it_is(client, city):
    ours = client.coverage(sparse.csr_array(city)).distances
    np.testing.assert_array_equal(ours, ndimage.distance_transform_cdt(~city, "taxicab"))


@pytest.mark.parametrize(
    ("metric", "directions"), [("manhattan", STRAIGHT), ("octile", STRAIGHT + DIAGONAL)]
)
def test_travel_costs_round_obstacles_equal_scipys_dijkstra(client, rng, metric, directions):
    city = rng.choice([0, 1, 3], (120, 150), p=[0.699, 0.001, 0.3])
    costs = rng.uniform(1, 10, city.shape)
    graph = sum(
        sparse.csr_array(
            (length * (costs.flat[tails] + costs.flat[heads]) / 2, (tails, heads)),
            shape=(city.size, city.size),
        )
        for tails, heads, length in steps(city != 3, directions)
    )
    expected = dijkstra(graph, indices=np.flatnonzero(city == 1), min_only=True)
    ours = client.coverage(city, costs=costs, metric=metric).distances
    np.testing.assert_allclose(ours.ravel(), expected, rtol=1e-12)


def fewest_moves(stones, at_least, at_most, is_open):
    """Each cell keeps `at_least`, and may pass what it keeps beyond that to one extra node."""
    flow, cells = SimpleMinCostFlow(), np.arange(stones.size)
    for tails, heads, _ in steps(is_open, STRAIGHT):
        ones = np.ones_like(tails)
        flow.add_arcs_with_capacity_and_unit_cost(tails, heads, stones.sum() * ones, ones)
    room, surplus = (at_most - at_least).ravel(), (stones - at_least).ravel()
    flow.add_arcs_with_capacity_and_unit_cost(cells, 0 * cells + stones.size, room, 0 * cells)
    flow.set_nodes_supplies(np.arange(stones.size + 1), np.append(surplus, -surplus.sum()))
    assert flow.solve() == flow.OPTIMAL
    return flow.optimal_cost()


def test_moves_to_a_target_equal_or_tools(client, rng):
    stones = rng.integers(0, 1000, (40, 53))
    target = np.sort(stones, axis=None).reshape(stones.shape)
    spread = client.spread_stones(stones, target=target, include_transfers=True)
    assert spread.total_moves == fewest_moves(stones, target, target, np.ones(stones.shape, bool))

    for end, sign in (("source", -1), ("destination", 1)):
        np.add.at(stones, tuple(spread.transfers[end].T), sign * spread.transfers["stones"])
    np.testing.assert_array_equal(stones, target)


def test_moves_within_bounds_round_obstacles_equal_or_tools(client, rng):
    is_open = np.ones((30, 41), bool)
    is_open[:25, 10] = is_open[5:, 25] = False
    stones = rng.poisson(np.linspace(1, 19, 41), is_open.shape) * is_open
    at_least, at_most = 7 * is_open, rng.integers(9, 16, is_open.shape) * is_open
    ours = client.spread_stones(stones, at_least=at_least, at_most=at_most, obstacles=~is_open)
    assert ours.total_moves == fewest_moves(stones, at_least, at_most, is_open)


def test_the_two_row_game_equals_numpys_prefix_sums(client, rng):
    points = rng.integers(0, 100_000, (2, 200_000))
    top, bottom = np.cumsum(points, axis=1)
    left = np.maximum(top[-1] - top, bottom - points[1])
    game = client.grid_game(points)
    assert (game.second_robot_points, *game.first_robot) == (left.min(), left.argmin())
