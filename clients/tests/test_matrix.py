"""Matrices, capacities and the goals with a share, held against single stations' coverages."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import gridsolve
import gridsolve.dask
from gridsolve import Access, Assignment, Matrix, Siting
from gridsolve.v1.solver_pb2 import ComputeCoverageResponse
from relay import cut
from servers import replica

COSTS = np.random.default_rng(3).uniform(1, 3, (9, 12))
COSTS[7:, 9] = COSTS[7, 9:] = np.inf
STATIONS = [(0, 0), (4, 7), (8, 2)]
DESTINATIONS = [(4, 7), (0, 11), (8, 11), (5, 1), (2, 2)]
ASKED = {
    "costs": COSTS,
    "stations": STATIONS,
    "destinations": DESTINATIONS,
    "delays": [1, 0, 2],
    "metric": "octile",
}


@pytest.fixture(scope="module")
def expected(client):
    singles = (
        client.coverage(costs=COSTS, stations=[station], delays=delay, metric="octile").distances
        for station, delay in zip(STATIONS, ASKED["delays"], strict=True)
    )
    return np.array([distances[tuple(np.transpose(DESTINATIONS))] for distances in singles])


def test_a_matrix_is_an_array_with_a_row_for_each_station(server, either_client, expected):
    with either_client(server.address) as client:
        np.testing.assert_allclose(client.matrix(**ASKED), expected, rtol=1e-12)
    assert np.isinf(expected[:, 2]).all()


@pytest.mark.parametrize("limit", [{"nearest": 2}, {"distance_limit": 12}])
def test_a_matrix_with_a_limit_is_sparse_and_stores_its_zeros(client, expected, limit):
    matrix = client.matrix(**ASKED, **limit)
    bound = limit.get("distance_limit", np.sort(expected, axis=0)[1])
    kept = np.isfinite(expected) & (expected <= bound)
    assert isinstance(matrix, sparse.csr_array)
    assert (matrix.nnz, matrix.data.min()) == (kept.sum(), 0)
    np.testing.assert_allclose(matrix.toarray(), np.where(kept, expected, 0), rtol=1e-12)


def entry_by_entry(after):
    """Sends each entry of a matrix as a message, and breaks after so many messages."""

    def pieces(messages):
        for message in messages:
            rows = ComputeCoverageResponse.FromString(message).matrix_rows.rows
            if not rows:
                yield message
            for row in rows:
                for at in range(max(1, len(row.stations))):
                    piece = {
                        "destination": row.destination,
                        "stations": row.stations[at : at + 1],
                        "distances": row.distances[at : at + 1],
                        "continues": at + 1 < len(row.stations),
                    }
                    yield ComputeCoverageResponse(matrix_rows={"rows": [piece]}).SerializeToString()

    return lambda messages, _: list(pieces(messages))[:after]


@pytest.mark.parametrize("method", ["coverage", "coverage_totals"])
def test_a_break_after_any_entry_leaves_the_matrix_whole(relay, method):
    call = getattr(relay.client, method)
    whole = call(matrix=Matrix(), **ASKED)
    for after in range(17):
        relay.script = [entry_by_entry(after), entry_by_entry(5)]
        answer = call(matrix=Matrix(), **ASKED)
        pd.testing.assert_frame_equal(*(pd.DataFrame(a.table("matrix")) for a in (answer, whole)))
        assert answer.summary == whole.summary
        np.testing.assert_array_equal(answer.trips, whole.trips)


def test_a_matrix_resumes_from_its_first_unfinished_row(relay, expected):
    # The trips, two whole rows and a third of the fourth: the third is empty.
    relay.script = [entry_by_entry(1 + 3 + 3 + 1 + 1)]
    np.testing.assert_allclose(relay.client.matrix(**ASKED), expected, rtol=1e-12)
    asked = [(len(r.destinations), r.HasField("matrix")) for r in relay.requests]
    assert asked == [(5, True), (2, True), (5, False)]


def test_a_missing_row_is_an_error_and_not_a_place_out_of_reach(relay):
    relay.script = [lambda messages, _: [messages[0], messages[-1]]]
    with pytest.raises(gridsolve.GridsolveError, match="only 0 rows"):
        relay.client.matrix(**ASKED)


@pytest.mark.parametrize(("chunks", "nearest"), [((2, 2), None), (None, None), ((3, 2), 1)])
def test_dask_spreads_a_matrix_over_replicas(client, expected, chunks, nearest):
    with replica() as one, replica() as other:
        both = gridsolve.Client(f"ipv4:{one.address},{other.address}")
        lazy = gridsolve.dask.matrix(both, chunks=chunks, nearest=nearest, **ASKED)
        kept = expected <= (expected.min(axis=0) if nearest else np.inf)
        np.testing.assert_allclose(lazy.compute(), np.where(kept, expected, np.inf), rtol=1e-12)
    with pytest.raises(gridsolve.InvalidArgumentError, match="all the stations"):
        gridsolve.dask.matrix(client, chunks=2, nearest=1, **ASKED)


def test_dask_splits_the_smaller_side_so_that_no_search_is_made_twice(client):
    few, many = np.zeros((200, 2), int), np.zeros((900, 2), int)
    for stations, destinations, blocks in ((few, many, (4, 1)), (many, few, (1, 4))):
        lazy = gridsolve.dask.matrix(client, [[0]], stations=stations, destinations=destinations)
        assert lazy.numblocks == blocks


LINE = {"weights": [[4, 4, 4, 4, 4]], "stations": [(0, 0), (0, 4)], "include_station_loads": True}


def test_an_assignment_keeps_to_capacities_and_infinity_is_no_limit(client):
    answer = client.coverage(
        capacities=[5, np.inf], assignment=Assignment(1), zones=[[0, 0, 0, 1, 1]], **LINE
    )
    assert answer.served.tolist() == [[4, 1, 0, 4, 4]]
    assert answer.summary.served == gridsolve.Served(13, pytest.approx(5 / 13))
    assert answer.table("station_loads")["served_weight"].tolist() == [5, 8]
    assert answer.table("zones")["served_mean_distance"].tolist() == pytest.approx([0.2, 0.5])


def test_access_scores_are_the_capacity_in_reach_for_each_unit_of_weight(client):
    answer = client.coverage(
        capacities=[10, 20], access=Access([1, 2], [1, 0.5]), dtype="u1", **LINE
    )
    assert answer.station_loads["ratio"].tolist() == pytest.approx([1, 2])
    np.testing.assert_allclose(answer.access, [[1, 1, 1.5, 2, 2]])
    assert answer.summary.mean_access == pytest.approx(1.5)


def test_chosen_sites_keep_their_capacities_when_a_stream_resumes(relay):
    siting = Siting(1, 1, candidates=[(0, 0), (0, 2)], capacities=[1, 7])
    asked = {"weights": LINE["weights"], "siting": siting, "assignment": Assignment(1)}
    relay.script = [cut(2, width=2)]
    answer = relay.client.coverage(**asked)
    assert len(relay.requests) > 1
    assert answer.summary.served.weight == answer.served.sum() == 7


@pytest.mark.parametrize(
    ("siting", "after", "gains"),
    [
        (Siting(radius=1, goal="fewest_sites", share=0.6), 1, [12]),
        (Siting(1, 9, "least_radius"), 2, [20]),
    ],
)
def test_the_goals_with_a_share_come_with_gains(client, siting, after, gains):
    totals = client.coverage_totals(weights=LINE["weights"], siting=siting)
    assert (totals.sites.after, totals.table("sites")["gain"].tolist()) == (after, gains)


def test_destinations_only_gives_trips_and_no_cells(client, expected):
    totals = client.coverage_totals(destinations_only=True, **ASKED)
    np.testing.assert_allclose(totals.trips["distance"], expected.min(axis=0), rtol=1e-12)
    with pytest.raises(gridsolve.InvalidArgumentError, match="coverage_totals"):
        client.coverage(destinations_only=True, **ASKED)
