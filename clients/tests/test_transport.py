"""Real masses, points, prices and batches, held against POT, SciPy and HiGHS."""

import numpy as np
import ot
import pandas as pd
import pytest
from scipy import sparse, stats
from scipy.optimize import linprog

import gridsolve
from gridsolve import Batch, Points, Sparse

METRICS = {
    "cityblock": {"metric": "manhattan"},
    "chebyshev": {"metric": "chessboard"},
    "euclidean": {"metric": "euclidean"},
    "sqeuclidean": {"metric": "euclidean", "squared": True},
}
WHOLE_ANSWER = {"include_transfers": True, "include_potentials": True}


def assert_optimal(spread, a, b, costs, rtol=1e-9):
    """Holds the total, the plan and the proof against POT, for masses that are flat."""
    best, plan = ot.emd2(a, b, costs), spread.plan().toarray()
    assert spread.total_cost == pytest.approx(best, rel=rtol)
    assert (plan * costs).sum() == pytest.approx(best, rel=rtol)
    np.testing.assert_allclose(plan.sum(axis=1), a, atol=1e-12)
    np.testing.assert_allclose(plan.sum(axis=0), b, atol=1e-12)
    assert plan.min() >= 0
    p, q = spread.potentials.ravel(), spread.target_potentials.ravel()
    assert a @ p - b @ q == pytest.approx(best, rel=rtol)
    assert (np.subtract.outer(p, q) - costs)[np.ix_(a > 0, b > 0)].max() < rtol * costs.max()


@pytest.mark.parametrize("metric", METRICS)
def test_pictures_as_shares_equal_pots(client, rng, metric):
    a, b = rng.random((2, 7, 9)) * (rng.random((2, 7, 9)) < 0.7)
    spread = client.spread_stones(
        a, target=3 * b, masses="shares", **METRICS[metric], **WHOLE_ANSWER
    )
    assert (spread.total_moves, spread.potentials.shape) == (None, a.shape)
    assert 0 <= spread.error_bound < 1e-6
    cells = np.argwhere(np.ones(a.shape))
    assert_optimal(spread, a.ravel() / a.sum(), b.ravel() / b.sum(), ot.dist(cells, cells, metric))


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("scale", [1e-6, 1, 1e12])
def test_points_equal_pots(client, rng, metric, scale):
    xs, xt = scale * rng.normal(size=(30, 2)), scale * rng.normal(1, size=(41, 2))
    # Points that share a place, within a set and between them.
    xs[1], xt[5], xt[6] = xs[0], xs[0], xs[0]
    a, b = rng.dirichlet(np.ones(30)), rng.dirichlet(np.ones(41))
    spread = client.spread_stones(
        Points(xs, a), target=Points(xt, b), masses="amounts", **METRICS[metric], **WHOLE_ANSWER
    )
    costs = ot.dist(xs / scale, xt / scale, metric, backend="scipy")
    costs *= scale ** (2 if metric == "sqeuclidean" else 1)
    assert_optimal(spread, a, b, costs, rtol=1e-7)
    table = pd.DataFrame(spread.table())
    paid = costs[table.source, table.destination]
    np.testing.assert_allclose(table.unit_cost, paid, atol=1e-7 * costs.max())


def test_histograms_and_samples_equal_scipys(client, rng):
    a, b = rng.random((2, 50))
    spread = client.spread_stones(a, target=b, masses="shares", cell_size=0.5, **WHOLE_ANSWER)
    bins = np.arange(50) / 2
    assert spread.total_cost == pytest.approx(stats.wasserstein_distance(bins, bins, a, b))
    assert (spread.potentials.shape, spread.plan().shape) == ((50,), (50, 50))

    samples = client.spread_stones(Points(a), target=Points(b[:20]), masses="shares")
    assert samples.total_cost == pytest.approx(stats.wasserstein_distance(a, b[:20]))


def test_masses_are_never_guessed(client):
    with pytest.raises(gridsolve.InvalidArgumentError) as refusal:
        client.spread_stones([0.5, 0], target=[0, 0.5])
    assert refusal.value.field == "stones"


def test_a_plain_plan_is_whole_and_outlives_the_callers_arrays(client):
    stones = np.array([[3, 0, 0]])
    spread = client.spread_stones(stones, include_transfers=True)
    stones[:] = 9
    assert (spread.total_moves, spread.total_cost, spread.error_bound) == (3, 3, 0)
    assert spread.plan().toarray().tolist() == [[1, 1, 1], [0, 0, 0], [0, 0, 0]]
    ends = ["source_row", "source_col", "destination_row", "destination_col"]
    assert list(pd.DataFrame(spread.table())) == [*ends, "stones", "steps"]
    with pytest.raises(ValueError, match="include_transfers"):
        client.spread_stones([[1]]).plan()


def test_a_proof_is_sparse_only_if_the_stones_were(client):
    stones, target = Sparse((40, 50), [(0, 0)], 0.5), Sparse((40, 50), [(3, 4)], 0.5)
    options = {"target": target, "masses": "amounts", "metric": "euclidean", **WHOLE_ANSWER}
    assert isinstance(client.spread_stones(stones, **options).potentials, Sparse)
    array = np.zeros((40, 50))
    array[0, 0] = 0.5
    spread = client.spread_stones(array, **options)
    assert spread.potentials[0, 0] - spread.target_potentials[3, 4] == pytest.approx(5)


@pytest.mark.parametrize(
    "walls",
    [
        {"obstacles": [[0, 1], [0, 0]]},
        {"obstacles": Sparse((2, 2), [(0, 1)])},
        {"obstacles": Sparse((2, 2), [(0, 0), (1, 0), (1, 1)], 0, fill=1)},
        {"costs": [[1, np.inf], [1, 1]]},
    ],
)
@pytest.mark.parametrize("wanted", [{"target": 2}, {"at_least": 2}, {"at_most": 2}])
def test_one_number_holds_in_every_open_cell(client, walls, wanted):
    assert client.spread_stones([[6, 0], [0, 0]], **walls, **wanted).total_cost == 2 + 4


def test_prices_are_paid_where_moving_costs_more_and_stay_out_of_the_plan(client):
    stones, target = [3, 0, 0, 0, 0, 0], [1, 1, 0, 0, 0, 2]
    spread = client.spread_stones(
        stones, target=target, add_prices=2, remove_prices=1, include_transfers=True
    )
    assert spread.total_cost == pytest.approx(1 + 1 + 2 * 2)
    columns = ["source_col", "destination_col", "stones", "unit_cost", "added", "removed"]
    assert pd.DataFrame(spread.table())[columns].to_numpy(int).tolist() == [
        [0, 0, 1, 1, 0, 1],
        [0, 1, 1, 1, 0, 0],
        [5, 5, 2, 2, 1, 0],
    ]
    assert dict(spread.plan().todok().items()) == {(0, 0): 1, (0, 1): 1}


def test_unmatched_points_are_named_in_their_own_set(client):
    stones, target = Points([0.25, 90]), Points([-70, -80, 0.5])
    spread = client.spread_stones(
        stones, target=target, add_prices=[1, 2, 3], remove_prices=4, include_transfers=True
    )
    assert spread.total_cost == pytest.approx(0.25 + 4 + 1 + 2)
    moves = spread.transfers[["source", "destination", "added", "removed"]].tolist()
    assert sorted(moves) == [(0, 0, 1, 0), (0, 2, 0, 0), (1, 1, 0, 1), (1, 1, 1, 0)]


def test_docks_are_kept_within_bounds_as_highs_would(client, rng):
    docks, bikes = rng.uniform(0, 5000, (25, 2)), rng.integers(0, 20, 25)
    capacity = rng.integers(10, 16, 25)
    spread = client.spread_stones(
        Points(docks, bikes), at_least=6, at_most=capacity, metric="euclidean", **WHOLE_ANSWER
    )
    leaving, arriving = np.kron(np.eye(25), np.ones(25)), np.kron(np.ones(25), np.eye(25))
    costs = ot.dist(docks, docks, "euclidean", backend="scipy").ravel()
    best = linprog(costs, [*arriving, *-arriving], [*capacity, *[-6] * 25], leaving, bikes)
    assert spread.total_cost == pytest.approx(best.fun, rel=1e-7)
    ends = spread.plan().sum(axis=0)
    assert ((ends >= 6) & (ends <= capacity)).all()
    np.testing.assert_array_equal(spread.plan().sum(axis=1), bikes)


@pytest.mark.parametrize("shape", [(5, 6), (11,)])
def test_a_batch_equals_pot_in_a_loop(client, rng, shape):
    pictures = rng.random((5, *shape))
    cells = np.argwhere(np.ones(shape))
    costs = ot.dist(cells, cells, "euclidean", backend="scipy")
    shares = [picture.ravel() / picture.sum() for picture in pictures]
    expected = np.array([[ot.emd2(a, b, costs) for b in shares] for a in shares])
    for batch, part in ((Batch(pictures), np.s_[:]), (Batch(pictures[:2], pictures), np.s_[:2])):
        spread = client.spread_stones(batch=batch, masses="shares", metric="euclidean")
        np.testing.assert_allclose(spread.total_costs, expected[part], atol=1e-9)
        assert spread.total_cost is None


def test_a_batch_takes_points_and_a_price(client):
    batch = Batch([Points([0.5]), Points([1, 9])])
    costs = client.spread_stones(batch=batch, add_prices=2, remove_prices=3).total_costs
    np.testing.assert_allclose(costs, [[0, 2.5], [3.5, 0]])


@pytest.mark.parametrize(
    ("stones", "options", "field"),
    [
        (None, {}, "stones"),
        (3, {}, "stones"),
        ([1], {"masses": "real"}, "masses"),
        ([1], {"target": Points([0])}, "stones"),
        (gridsolve.Named("land"), {"target": 1}, "target"),
        (Points([0, np.nan]), {}, "stones"),
        (Points([]), {}, "stones"),
        (Points([(0, 0, 0)]), {}, "stones"),
        (Points([-1e308, 1e308]), {}, "stones"),
        (Points([0, 0], [2, -1]), {}, "stones"),
        (Points([0, 1], [1, 2, 3]), {}, "stones"),
        (Points([0]), {"target": Points([(0, 0)])}, "target"),
        (Points([0]), {"costs": [1]}, "costs"),
        (Points([0]), {"at_most": Points([0])}, "at_most"),
        (Points([0, 1e10]), {"cell_size": 1}, "cell_size"),
        (None, {"batch": Batch([[1]], [])}, "batch.targets"),
        (None, {"batch": Batch([[1], [-1]])}, "batch.stones[1]"),
    ],
)
def test_a_refusal_names_its_field(client, stones, options, field):
    with pytest.raises(gridsolve.InvalidArgumentError) as refusal:
        client.spread_stones(stones, **options)
    assert refusal.value.field.startswith(field)


def test_points_go_in_straight_lines_and_a_grid_counts_moves(client):
    assert client.spread_stones(Points([(0, 0)]), target=Points([(3, 4)])).total_cost == 5
    assert client.spread_stones([[1, 0], [0, 0]], target=[[0, 0], [0, 1]]).total_moves == 2


def test_a_refusal_names_the_point_and_not_its_cell(server, either_client):
    docks = Points([(0.3, 0.1), (7.7, 2), (4.1, 9)], [1, 2.5, 1])
    with (
        either_client(server.address) as client,
        pytest.raises(gridsolve.InvalidArgumentError, match=r"point 1\b") as refusal,
    ):
        client.spread_stones(docks, at_most=9)
    assert "row" not in str(refusal.value)


def test_two_maps_of_belgium_are_797_metres_apart(client, data):
    table = pd.read_csv(data / "points/belgium_two_maps.csv")
    first, second = (Points(table[["x", "y"]], table[name]) for name in ("h1", "h2"))
    spread = client.spread_stones(
        first, target=second, masses="shares", metric="manhattan", cell_size=1000
    )
    assert spread.total_cost == pytest.approx(797.130, abs=0.0005)


@pytest.mark.parametrize("level", [125.5, 135])
def test_maunga_whau_is_levelled_as_cheaply_as_highs_can(client, data, level):
    heights = np.loadtxt(data / "rasters/maunga_whau_elevation.csv", delimiter=",")
    pit, tip = (5, 80), (55, 3)
    spread = client.spread_stones(
        heights,
        target=level,
        masses="amounts",
        cell_size=10,
        add_prices=Sparse(heights.shape, [pit], 40, fill=np.inf),
        remove_prices=Sparse(heights.shape, [tip], 25, fill=np.inf),
    )

    # A flow along the grid's edges, either way, with one more arc for the pit and one for the tip.
    rows, cols = (sparse.eye_array(n) for n in heights.shape)
    down, across = (
        sparse.eye_array(n, n - 1) - sparse.eye_array(n, n - 1, k=-1) for n in heights.shape
    )
    edges = sparse.hstack([sparse.kron(down, cols), sparse.kron(rows, across)])
    at = np.ravel_multi_index(np.transpose([pit, tip]), heights.shape)
    ground = sparse.coo_array(([-1, 1], (at, [0, 1])), shape=(heights.size, 2))
    best = linprog(
        [*[10] * (2 * edges.shape[1]), 40, 25],
        A_eq=sparse.hstack([edges, -edges, ground]),
        b_eq=heights.ravel() - level,
    )
    assert spread.total_cost == pytest.approx(best.fun, rel=1e-9)
