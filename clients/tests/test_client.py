"""The client's calls against the real server."""

import pickle
import re
import signal
import tempfile
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest

import gridsolve
from gridsolve._transport import settings
from gridsolve._transport.settings import is_loopback
from servers import free_port, replica, wait_for

CITY = [[2, 0, 1], [0, 2, 0], [1, 0, 2]]
STONES = [[3, 0, 0], [0, 1, 1], [0, 2, 2]]


def test_coverage_has_distances_labels_loads_and_a_summary(client):
    answer = client.coverage(CITY, include_nearest=True, include_station_loads=True)
    assert answer.distances.tolist() == [[2, 1, 0], [1, 2, 1], [0, 1, 2]]
    assert answer.nearest.tolist() == [[0, 0, 0], [1, 0, 0], [1, 1, 0]]
    assert answer.station_loads["position"].tolist() == [[0, 2], [2, 0]]
    assert answer.station_loads["cells"].tolist() == [6, 3]
    assert answer.station_loads["buildings"].tolist() == [3, 0]
    assert answer.summary == gridsolve.CoverageSummary(
        stations=2,
        cells=gridsolve.Reach(9, 9, 10 / 9, 2, (0, 0)),
        buildings=gridsolve.Reach(3, 3, 2, 2, (0, 0)),
    )

    totals = client.coverage_totals(CITY, include_station_loads=True)
    assert totals.summary == answer.summary
    np.testing.assert_array_equal(totals.station_loads, answer.station_loads)


def test_what_was_not_asked_for_is_none(client):
    answer, spread = client.coverage([[0]]), client.spread_stones([[1]])
    assert answer.nearest is answer.station_loads is spread.transfers is spread.potentials is None
    assert answer.summary.cells == gridsolve.Reach(1, 0, None, None, None)


@pytest.mark.parametrize("dtype", ["u1", "u2", ">u2", "i2", "u4", "i4", int, "f4", float])
def test_distances_come_in_the_type_asked_for(client, dtype):
    distances = client.coverage([[1, 0, 0]], dtype=dtype, distance_limit=1).distances
    mark = np.inf if distances.dtype.kind == "f" else np.iinfo(dtype).max
    assert (distances.dtype, distances.tolist()) == (np.dtype(dtype), [[0, 1, mark]])
    assert distances.flags.writeable


@pytest.mark.parametrize("dtype", ["u4", "f8"])
def test_tiles_of_different_widths_join_into_one_array(client, dtype):
    rows, cols = 1200, 256
    city = gridsolve.Sparse((rows, cols), [(row, 128) for row in range(1030)])
    expected = np.maximum(np.arange(rows) - 1029, 0)[:, None] + abs(np.arange(cols) - 128)
    distances = client.coverage(city, dtype=dtype).distances
    assert distances.dtype == dtype
    assert np.array_equal(distances, expected)
    assert {tile.distances.dtype for tile in client.coverage_tiles(city, dtype=dtype)} == {
        np.dtype(dtype)
    }


def test_a_limit_of_zero_is_a_limit(client):
    assert client.coverage([[1, 0]], distance_limit=0).distances.tolist() == [[0, np.inf]]


def test_a_diagonal_passes_a_corner_only_when_allowed(client):
    city = [[1, 3], [3, 0]]
    assert client.coverage(city, metric="chessboard").distances[1, 1] == np.inf
    assert client.coverage(city, metric="chessboard", cut_corners=True).distances[1, 1] == 1


def test_a_window_of_a_vast_city_costs_only_its_cells(client):
    side = 2**30
    city = gridsolve.Sparse((side, side), [(side - 1, side - 1)])
    answer = client.coverage(city, window=gridsolve.Window(side - 2, side - 3))
    assert answer.distances.tolist() == [[3, 2, 1], [2, 1, 0]]


def test_a_row_too_wide_for_one_tile_is_assembled(client):
    distances = client.coverage(gridsolve.Sparse((2, 700_000)), stations=[(0, 0)]).distances
    np.testing.assert_array_equal(distances, np.add.outer(np.arange(2), np.arange(700_000)))


def test_tiles_cover_the_window_once_and_the_totals_follow(client):
    city, window = gridsolve.Sparse((3000, 3000), [(0, 0)]), (100, 200, 1000, 900)
    tiles = client.coverage_tiles(city, window=window)
    with pytest.raises(RuntimeError, match="after the last tile"):
        _ = tiles.totals
    read = list(tiles)
    assert len(read) > 1
    assert (tiles.origin, tiles.shape) == (window[:2], window[2:])
    assert all(tile.distances[0, 0] == tile.row + tile.col for tile in read)
    expected = np.add.outer(np.arange(100, 1100), np.arange(200, 1100))
    np.testing.assert_array_equal(np.vstack([tile.distances for tile in read]), expected)
    assert tiles.totals.summary.cells.farthest == (1099, 1099)


def test_leaving_an_answer_larger_than_memory_ends_the_call():
    with replica() as server, gridsolve.Client(server.address) as client:
        for tile in client.coverage_tiles(gridsolve.Sparse((200_000, 200_000), [(0, 0)])):
            assert tile.distances[0, 7] == 7
            break
        wait_for(lambda: "CANCELLED" in server.log().upper(), "the server to log the call's end")


@pytest.mark.parametrize("side", [3, 4000])
def test_progress_rises_from_zero_to_one(client, side):
    seen = []
    client.coverage(gridsolve.Sparse((side, side), [(0, 0)]), dtype="u2", progress=seen.append)
    assert (seen[0], seen[-1]) == (0, 1)
    assert seen == sorted(set(seen))


def test_progress_can_be_a_tqdm_bar(client, capsys):
    client.coverage(CITY, progress=True)
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize("form", [np.array, lambda _: gridsolve.Sparse((1, 4), [(0, 0)], 4)])
def test_stones_come_with_a_plan_and_a_proof(client, form):
    stones = np.array([[4, 0, 0, 0]])
    spread = client.spread_stones(form(stones), include_transfers=True, include_potentials=True)
    assert spread.total_moves == 6
    assert spread.transfers["source"].tolist() == [[0, 0]] * 3
    assert spread.transfers["destination"].tolist() == [[0, 1], [0, 2], [0, 3]]
    assert spread.transfers[["stones", "steps"]].tolist() == [(1, 1), (1, 2), (1, 3)]
    assert spread.potentials.dtype == np.int32
    assert ((stones - 1) * spread.potentials).sum() == 6


def test_counts_past_a_double_stay_exact(client):
    many = 2**60 + 1
    assert client.spread_stones([[many, 0]], target=[[0, many]]).total_moves == many


def test_a_unary_answer_may_pass_four_mebibytes(client):
    game = client.grid_game(np.ones((2_200_000, 1), np.uint8))
    assert (game.second_robot_points, len(game.first_robot)) == (0, 2_199_999)


def test_the_game_has_both_paths(client):
    game = client.grid_game([[2, 5, 4], [1, 5, 1]])
    assert (game.second_robot_points, *game.first_robot, *game.second_robot) == (4, 1, 2)


@pytest.mark.parametrize(
    ("call", "field"),
    [
        (lambda c: c.spread_stones([[1, -4]]), "stones"),
        (lambda c: c.spread_stones([[1, 1]], target=[[2]]), "target"),
        (lambda c: c.grid_game([[0.5]]), "points"),
        (lambda c: c.coverage([[7]]), "city"),
        (lambda c: c.coverage(CITY, costs=-np.ones((3, 3))), "costs"),
        (lambda c: c.coverage(CITY, stations=[(3, 0)]), "stations"),
        (lambda c: c.coverage(CITY, stations=[(-1, 0)]), "stations"),
        (lambda c: c.coverage(CITY, window=(0, 0, 2**30, 2**30)), "window"),
        (lambda c: c.coverage(CITY, window=(0, 0, 0, 1)), "window"),
        (lambda c: c.coverage(CITY, window=gridsolve.Window(3, 0)), "window"),
        (lambda c: c.coverage(CITY, metric="taxicab"), "metric"),
        (lambda c: c.coverage(CITY, cell_size=(1, 2, 3)), "cell_size"),
        (lambda c: c.coverage(CITY, cell_size=0), "cell_size"),
        (lambda c: c.coverage(CITY, dtype=bool), "distance_type"),
        (lambda c: c.coverage(CITY, dtype=int, metric="euclidean"), "distance_type"),
    ],
)
def test_a_refusal_names_its_field(client, call, field):
    with pytest.raises(gridsolve.InvalidArgumentError) as refusal:
        call(client)
    assert refusal.value.field.startswith(field)
    assert refusal.value.__context__ is None
    copy = pickle.loads(pickle.dumps(refusal.value))
    assert (copy.field, copy.code) == (refusal.value.field, grpc.StatusCode.INVALID_ARGUMENT)


@pytest.mark.parametrize(
    ("options", "field"),
    [
        ({"cut_corners": "no"}, "cut_corners"),
        ({"include_backup": "false"}, "include_backup"),
        ({"include_nearest": 2}, "include_nearest"),
        ({"distance_limit": "3"}, "distance_limit"),
        ({"distance_limit": True}, "distance_limit"),
        ({"snap_distance": [1, 2]}, "snap_distance"),
        ({"timeout": "5"}, "timeout"),
        ({"stations": [(np.nan, 0)]}, "stations"),
        ({"stations": [("abc", 0)]}, "stations"),
        ({"stations": [(2**32 + 1, 0)]}, "stations"),
        ({"stations": np.eye(2, dtype=bool)}, "stations"),
        ({"window": (0.5, 0)}, "window"),
        ({"window": (0, 0, "", 1)}, "window"),
        ({"window": 3}, "window"),
        ({"weights": gridsolve.Sparse((3, 3), fill=[1, 2])}, "weights"),
        ({"slope": gridsolve.Slope(CITY, toward_stations="no")}, "slope.toward_stations"),
        ({"siting": gridsolve.Siting(True, 1)}, "siting.count"),
        ({"siting": gridsolve.Siting(2**32 + 1, 1)}, "siting.count"),
        ({"siting": gridsolve.Siting(1, "1")}, "siting.radius"),
        ({"land_cover": gridsolve.LandCover(CITY, {0.5: 4})}, "land_cover.speeds"),
        ({"land_cover": gridsolve.LandCover(CITY, {0: "4"})}, "land_cover.speeds"),
        ({"land_cover": gridsolve.LandCover(CITY, {0: 4}, "flying")}, "land_cover.modes"),
        ({"changes": [gridsolve.Change("{}", close=True, cost=0)]}, "changes[0]"),
        ({"changes": [gridsolve.Change(object(), close=True)]}, "changes[0].geojson"),
        ({"placement": gridsolve.Placement(4326, 0, 0, 1, 1)}, "placement.crs"),
        ({"features": {"routes": "no"}}, "features.routes"),
        ({"stations": gridsolve.LatLon([1, 2], 3)}, "stations"),
        ({"stations": [gridsolve.LatLon(1, 2), (0, 0)]}, "stations"),
    ],
)
def test_what_is_not_exactly_a_value_of_its_field_is_never_sent(options, field):
    nobody = gridsolve.Client(f"127.0.0.1:{free_port()}", retries=0)
    with pytest.raises(gridsolve.InvalidArgumentError) as refusal:
        nobody.coverage(CITY, **options)
    assert refusal.value.field == field


@pytest.mark.parametrize(
    ("call", "says"),
    [
        (lambda c: c.spread_stones(STONES, squared=True), 'metric="euclidean"'),
        (lambda c: c.spread_stones(STONES, masses="shares", at_most=1), 'masses="shares"'),
        (lambda c: c.coverage(CITY, dtype="u1", metric="octile"), r"dtype\b"),
    ],
)
def test_a_refusal_is_in_the_callers_own_words(client, call, says):
    with pytest.raises(gridsolve.InvalidArgumentError, match=says) as refusal:
        call(client)
    assert not re.search(r"[A-Z]_[A-Z]|distance_type", str(refusal.value))


def test_a_frozen_replica_is_left_for_another(server, either_client, monkeypatch):
    # The same settings, at a twentieth of their times.
    timed = {
        name: ms for name, ms in settings._CHANNEL_OPTIONS if re.search("keepalive|ping_", name)
    }
    assert timed["grpc.keepalive_time_ms"] + timed["grpc.http2.ping_timeout_ms"] < 60_000
    faster = dict(settings._CHANNEL_OPTIONS) | {name: ms // 20 for name, ms in timed.items()}
    monkeypatch.setattr(settings, "_CHANNEL_OPTIONS", tuple(faster.items()))
    with replica() as frozen, either_client(f"ipv4:{frozen.address},{server.address}") as client:
        wait_for(lambda: client.grid_game([[1]]) and "PlayGridGame" in frozen.log(), "a call")
        frozen.send_signal(signal.SIGSTOP)
        for _ in range(2):
            assert client.coverage([[1, 0]], timeout=30).distances.tolist() == [[0, 1]]


def test_a_misspelt_option_is_not_ignored(client):
    with pytest.raises(TypeError, match="distance_limt"):
        client.coverage(CITY, distance_limt=1)


def test_each_status_has_its_exception(client):
    with pytest.raises(gridsolve.OutOfRangeError):
        client.coverage(gridsolve.Sparse((1, 300), [(0, 0)]), dtype=np.uint8)
    with pytest.raises(gridsolve.ResourceExhaustedError, match="--max-coverage-cells"):
        client.coverage(gridsolve.Sparse((2**30, 2**30)))
    with pytest.raises(gridsolve.UnavailableError):
        gridsolve.Client(f"127.0.0.1:{free_port()}", retries=1).grid_game([[1]])


def test_a_timeout_ends_a_long_call(server):
    city = gridsolve.Sparse((250_000, 250_000), [(0, 0)])
    with gridsolve.Client(server.address, timeout=0.2) as client:
        with pytest.raises(gridsolve.DeadlineExceededError):
            client.coverage_totals(city, metric="euclidean")
        with pytest.raises(TimeoutError):
            client.spread_stones(STONES, timeout=0)
        assert client.spread_stones(STONES, timeout=np.inf).total_moves == 5


def test_a_call_waits_for_a_server_that_is_starting():
    address = f"127.0.0.1:{free_port()}"
    with gridsolve.Client(address, retries=30) as client, ThreadPoolExecutor() as pool:
        with pytest.raises(gridsolve.DeadlineExceededError):
            client.spread_stones(STONES, timeout=0.2)
        call = pool.submit(client.spread_stones, STONES)
        with replica(listen=address):
            assert call.result().total_moves == 5


def test_threads_share_a_client_and_a_pickled_one_reconnects(server):
    client = pickle.loads(pickle.dumps(gridsolve.Client(f"http://{server.address}/")))
    with client, ThreadPoolExecutor(8) as pool:
        answers = pool.map(lambda n: client.coverage([[1] + n * [0]]).distances.max(), range(64))
        assert list(answers) == list(range(64))


def test_calls_take_turns_over_a_list_of_addresses(server):
    with replica() as other, gridsolve.Client(f"ipv4:{server.address},{other.address}") as client:

        def has_served(replica):
            assert client.spread_stones(STONES).total_moves == 5
            return "SpreadStones" in replica.log()

        wait_for(lambda: has_served(other), "the second address to get a call")


def test_a_unix_socket_is_an_address():
    with tempfile.TemporaryDirectory() as folder, replica("--listen", f"unix:{folder}/socket"):
        assert gridsolve.Client(f"unix:{folder}/socket").spread_stones(STONES).total_moves == 5


def test_a_reader_that_pauses_until_the_server_drops_it_loses_nothing():
    with replica("--stall-timeout", "300ms") as server, gridsolve.Client(server.address) as client:
        tiles = client.coverage_tiles(gridsolve.Sparse((5000, 5000), [(0, 0)]))
        total = next(tiles).distances.sum()
        wait_for(lambda: "ComputeCoverage" in server.log(), "the server to drop the call")
        assert total + sum(tile.distances.sum() for tile in tiles) == 5000 * 5000 * 4999


@pytest.mark.parametrize("count", [0, 1, 3])
def test_a_tuple_of_index_arrays_is_rows_and_columns(client, count):
    mask = np.zeros((4, 5), bool)
    mask.flat[[3, 6, 10][:count]] = True
    totals = client.coverage_totals(0 * mask, stations=np.where(mask), include_station_loads=True)
    assert totals.station_loads["position"].tolist() == np.argwhere(mask).tolist()


def test_two_index_arrays_of_two_are_refused_as_ambiguous(client):
    def positions(stations):
        totals = client.coverage_totals(
            np.zeros((4, 4)), stations=stations, include_station_loads=1
        )
        return totals.station_loads["position"].tolist()

    with pytest.raises(gridsolve.InvalidArgumentError, match=r"np\.argwhere"):
        positions((np.array([0, 1]), np.array([2, 3])))
    assert positions(((0, 1), (2, 3))) == positions([np.array([0, 1]), np.array([2, 3])])


@pytest.mark.parametrize("form", ["127.0.0.1:{}", "localhost:{}", "dns:///127.0.0.1:{}"])
def test_a_proxy_does_not_capture_calls_to_loopback(server, either_client, monkeypatch, form):
    for name in ("no_proxy", "no_grpc_proxy"):
        monkeypatch.delenv(name, raising=False)
    for name in ("http_proxy", "https_proxy", "grpc_proxy"):
        monkeypatch.setenv(name, f"http://127.0.0.1:{free_port()}")
    with either_client(form.format(server.address.partition(":")[2]), retries=1) as client:
        assert client.spread_stones(STONES).total_moves == 5


def test_only_loopback_is_kept_from_a_proxy():
    ours = ["[::1]:1", "LocalHost", "ipv4:127.0.0.1:1,127.9.0.2:2", "ipv6:[::ffff:7f00:1]:1"]
    others = ["localhost.example:1", "ipv4:127.0.0.1:1,192.0.2.1:2", "dns://127.0.0.1/a.example"]
    assert [address for address in ours + others if is_loopback(address)] == ours
