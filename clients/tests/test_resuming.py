"""Every part of a stream when it breaks, and servers that are too old."""

import numpy as np
import pytest

import gridsolve
from gridsolve import Named, Siting
from gridsolve.v1.solver_pb2 import ComputeCoverageResponse
from relay import cut, retiled
from servers import replica

CITY = np.array([[0, 0, 0, 0, 1], [0, 3, 3, 3, 0], [0, 0, 2, 0, 0]])
TABLES = {
    "destinations": [(2, 0), (1, 1), (2, 0)],
    "include_routes": True,
    "include_backup": True,
    "zones": CITY,
    "thresholds": [2, 4],
}
SITING = Siting(2, 2, candidates=[(0, 0), (2, 1), (2, 4), (0, 3)], delays=[0.5, 1, 0, 0])
ALWAYS = {"stations": [(0, 2)], "include_nearest": True, "include_station_loads": True}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    path = tmp_path_factory.mktemp("grids") / "city.npy"
    np.save(path, CITY)
    with replica("--grid", f"city={path}") as process:
        yield process


def assert_same(answer, expected):
    for name, value in vars(expected).items():
        ours = getattr(answer, name)
        if isinstance(value, gridsolve.Sites):
            ours, value = vars(ours), vars(value)
        elif name in ("station_loads", "zones", "trips") and value is not None:
            ours, value = answer.table(name), expected.table(name)
        np.testing.assert_equal(ours, value, name)


@pytest.mark.parametrize(
    ("city", "options"),
    [
        (CITY, TABLES),
        (CITY, {"siting": SITING}),
        (CITY, {"siting": SITING, **TABLES}),
        (Named("city"), {}),
        (Named("city"), {"window": gridsolve.Window(1, 1, cols=4)}),
    ],
    ids=["tables", "siting", "both", "named", "named of known width"],
)
def test_a_break_after_any_message_leaves_the_answer_exact(relay, city, options):
    expected = relay.client.coverage(CITY, **ALWAYS, **options)
    # Two messages for each piece of a row, and at most five others.
    for after in range(2 * 6 + 6):
        relay.script = [cut(after, width=3)]
        assert_same(relay.client.coverage(city, **ALWAYS, **options), expected)


def test_the_chosen_sites_are_asked_for_as_stations_and_not_chosen_again(relay):
    relay.script = [cut(3, width=5)]
    answer = relay.client.coverage(CITY, siting=SITING, **ALWAYS)
    _, *resumed = relay.requests
    assert len(resumed) == 2
    chosen = [(*SITING.candidates[n], SITING.delays[n]) for n in answer.sites.candidate_indices]
    for request in resumed:
        assert not request.HasField("siting")
        assert [(s.row, s.col, s.delay) for s in request.stations] == [(0, 2, 0), *chosen]
    assert answer.summary.demand.within == ()


def test_a_route_in_pieces_is_joined_and_comes_once(relay):
    def split(messages, _):
        for message in retiled(messages, 5):
            event = ComputeCoverageResponse.FromString(message)
            if not event.HasField("trips"):
                yield message
            for trip in event.trips.trips:
                for part, continues in ((slice(1), True), (slice(1, None), False)):
                    piece = ComputeCoverageResponse(trips={"trips": [trip]})
                    piece.trips.trips[0].continues = continues
                    piece.trips.trips[0].route_rows[:] = trip.route_rows[part]
                    piece.trips.trips[0].route_cols[:] = trip.route_cols[part]
                    yield piece.SerializeToString()

    expected = relay.client.coverage(CITY, **TABLES)
    # The first attempt breaks in the middle of the third route.
    relay.script = [lambda messages, _: list(split(messages, _))[: 2 * 3 + 5], split]
    assert_same(relay.client.coverage(CITY, **TABLES), expected)
    assert relay.script == []


@pytest.mark.parametrize("release", ["", "0.2.0", "0.2.11", "unknown"])
def test_a_server_older_than_this_client_is_refused(relay, release):
    relay.release, client = release, relay.client
    for call in (client.coverage, client.spread_stones, client.grid_game):
        # Its answers and its refusals may both come of ignoring a field.
        for grid in ([[1]], [[-1]]):
            with pytest.raises(gridsolve.UnimplementedError, match=r"0\.3 or later") as refusal:
                call(grid)
            assert refusal.value.__context__ is None


@pytest.mark.parametrize("release", ["0.3.0", "0.10.0", "1.0.0-rc.1"])
def test_a_later_server_is_taken(relay, release):
    relay.release = release
    assert relay.client.spread_stones([2, 0]).total_moves == 1
