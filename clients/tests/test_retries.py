"""Retrying and resuming in both clients, through a relay that breaks answers on cue."""

import grpc
import numpy as np
import pytest

import gridsolve
from relay import cut, refuse, retiled

OPTIONS = {
    "metric": "euclidean",
    "window": (2, 3, 6, 10),
    "include_nearest": True,
    "include_station_loads": True,
}


@pytest.fixture
def city(rng):
    return rng.choice([0, 1, 2], (9, 14), p=[0.6, 0.1, 0.3])


def assert_same(answer, expected):
    np.testing.assert_array_equal(answer.distances, expected.distances)
    np.testing.assert_array_equal(answer.nearest, expected.nearest)
    np.testing.assert_array_equal(answer.station_loads, expected.station_loads)
    assert answer.summary == expected.summary


@pytest.mark.parametrize("width", [10, 4])
def test_a_break_after_any_message_leaves_the_answer_exact(client, relay, city, width):
    expected = client.coverage(city, **OPTIONS)
    # Two messages for each piece, then the loads and the summary.
    for after in range(2 * 6 * -(-10 // width) + 3):
        relay.script, seen = [cut(after, width)], []
        assert_same(relay.client.coverage(city, progress=seen.append, **OPTIONS), expected)
        assert seen == sorted(set(seen))
        assert seen[-1] == 1
        assert len(seen) > 2 or after < 4


def test_a_stream_resumes_from_its_first_unfinished_row(relay, city):
    relay.script = [cut(2 * 7, width=4)]
    relay.client.coverage(city, **OPTIONS)
    asked = [(r.window.row, r.window.rows, r.omit_distances) for r in relay.requests]
    assert asked == [(2, 6, False), (4, 4, False), (2, 6, True)]


def test_no_cell_comes_twice_although_replicas_cut_rows_differently(relay, city):
    relay.script = [cut(2 * 5, width=4), cut(2 * 3, width=3), cut(2 * 4, width=7)]
    times = np.zeros(city.shape, int)
    for tile in relay.client.coverage_tiles(city, **OPTIONS):
        rows, cols = tile.distances.shape
        times[tile.row : tile.row + rows, tile.col : tile.col + cols] += 1
    assert (times[2:8, 3:13] == 1).all()
    assert times.sum() == 60


def test_a_stream_that_advances_outlasts_more_breaks_than_retries(client, relay, city):
    relay.script = [cut(1)] * 6 + [cut(1), refuse()]
    assert_same(relay.client.coverage(city, **OPTIONS), client.coverage(city, **OPTIONS))
    assert len(relay.waits) == 8


def test_a_stream_that_ends_early_without_an_error_is_resumed(client, relay, city):
    relay.script = [cut(4, code=None)]
    assert_same(relay.client.coverage(city, **OPTIONS), client.coverage(city, **OPTIONS))


def test_totals_alone_are_retried(client, relay, city):
    relay.script = [cut(1)]
    totals = relay.client.coverage_totals(city, include_station_loads=True)
    assert len(totals.station_loads) == (city == 1).sum()
    assert totals.summary == client.coverage(city).summary


def test_changing_the_city_does_not_change_a_resumed_stream(client, relay, city):
    city = city.astype(np.uint8)
    expected = client.coverage(city, **OPTIONS)
    relay.script = [cut(2)]
    tiles = relay.client.coverage_tiles(city, **OPTIONS)
    city[:] = 1
    np.testing.assert_array_equal(np.vstack([t.distances for t in tiles]), expected.distances)


@pytest.mark.parametrize("lost", [0, 4, 10])
def test_a_missing_tile_is_an_error_and_not_a_hole(relay, city, lost):
    relay.script = [lambda m, _: (x for n, x in enumerate(retiled(m, 10)) if n != lost)]
    with pytest.raises(gridsolve.GridsolveError, match="the server sent"):
        relay.client.coverage(city, **OPTIONS)


def test_events_of_a_later_contract_are_skipped(client, relay, city):
    relay.script = [lambda messages, _: [b"\x7a\x01\x00", *messages]]
    assert_same(relay.client.coverage(city, **OPTIONS), client.coverage(city, **OPTIONS))


def test_waits_double_until_the_retries_are_used_up(relay):
    relay.script = [refuse()] * 5
    with pytest.raises(gridsolve.UnavailableError, match="refused on cue"):
        relay.client.grid_game([[1]])
    assert len(relay.script) == 1
    for wait, longest in zip(relay.waits, [0.1, 0.2, 0.4], strict=True):
        assert longest / 2 <= wait <= longest


def test_the_servers_retry_delay_is_kept_and_counts_against_the_timeout(relay):
    relay.script = [refuse(retry_after=400)] * 3
    with pytest.raises(gridsolve.DeadlineExceededError, match="refused on cue"):
        relay.client.grid_game([[1]], timeout=1000)
    assert relay.timeouts == pytest.approx([1000, 600, 200], abs=50)


def test_a_large_request_is_retried(relay):
    relay.script = [refuse()]
    points = np.full((2, 1_000_001), 2, np.uint8)
    points[:, ::2] = 3
    assert relay.client.grid_game(points).second_robot_points == 1_250_000
    assert len(relay.waits) == 1


@pytest.mark.parametrize("code", [grpc.StatusCode.RESOURCE_EXHAUSTED, grpc.StatusCode.INTERNAL])
def test_other_failures_are_not_retried(relay, city, code):
    relay.script = [refuse(code), cut(2, code=code)]
    for call in (lambda c: c.grid_game([[1]]), lambda c: c.coverage(city, **OPTIONS)):
        with pytest.raises(gridsolve.GridsolveError) as failure:
            call(relay.client)
        assert failure.value.code == code
    assert relay.waits == []


def test_the_servers_pushback_is_waited_for(relay):
    relay.script = [refuse(pushback="2500")]
    relay.client.grid_game([[1]])
    assert relay.waits == pytest.approx([2.575], abs=0.025)


@pytest.mark.parametrize("pushback", ["-1", "soon"])
def test_a_pushback_that_is_no_time_means_do_not_retry(relay, pushback):
    relay.script = [refuse(pushback=pushback)]
    with pytest.raises(gridsolve.UnavailableError):
        relay.client.grid_game([[1]])
    assert relay.waits == []
