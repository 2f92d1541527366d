"""Lazy coverage, held against a single call."""

import threading

import dask
import dask.array as da
import numpy as np
import pytest

import gridsolve
import gridsolve.dask
from clusters import local_cluster
from servers import replica, wait_for

METRICS = ["manhattan", "chessboard", "euclidean", "octile"]
WORKER_MEMORY = 600 << 20


@pytest.fixture(scope="module")
def cluster():
    with local_cluster(n_workers=2, threads_per_worker=1, memory_limit=WORKER_MEMORY) as scheduler:
        yield scheduler


def assert_equals_one_call(client, lazy, city, scheduler="sync", **options):
    distances, nearest = dask.compute(lazy.distances, lazy.nearest, scheduler=scheduler)
    expected = client.coverage(city, include_nearest=True, **options)
    assert distances.dtype == lazy.distances.dtype == expected.distances.dtype
    np.testing.assert_array_equal(distances, expected.distances)
    # The contract fixes ties under every metric but this one.
    if options.get("metric") != "octile":
        np.testing.assert_array_equal(nearest, expected.nearest)


@pytest.mark.parametrize("density", [0, 0.004, 0.03, 0.3])
@pytest.mark.parametrize("metric", METRICS)
def test_windows_equal_one_call_ties_included(client, rng, metric, density):
    for _ in range(4):
        shape = tuple(rng.integers(1, 60, 2))
        chunks = tuple(int(rng.integers(side // 4 + 1, side + 1)) for side in shape)
        city = np.where(rng.random(shape) < density, 1, rng.choice([0, 2], shape))
        # Windows with no stations of their own lean wholly on the others'.
        city[shape[0] // 3 :, : shape[1] // 2] = 0
        stations = rng.integers(0, shape, (int(density * 40), 2))
        stations = np.vstack([stations, stations[:2]])
        lazy = gridsolve.dask.coverage(
            client,
            da.from_array(city, chunks),
            stations=da.from_array(stations, (5, 1)),
            metric=metric,
            include_nearest=True,
        )
        assert_equals_one_call(client, lazy, city, stations=stations, metric=metric)


@pytest.mark.parametrize("turns", range(4))
def test_a_chessboard_tie_goes_to_a_lower_number_behind_another_station(client, turns):
    numbered = np.zeros((12, 12), int)
    numbered[0, 1], numbered[2, 1] = 1, 2
    numbered = np.rot90(numbered, turns)
    stations = np.vstack([np.argwhere(numbered == 1), np.argwhere(numbered == 2)])
    city, options = gridsolve.Sparse((12, 12)), {"stations": stations, "metric": "chessboard"}
    lazy = gridsolve.dask.coverage(client, city, chunks=4, include_nearest=True, **options)
    assert_equals_one_call(client, lazy, city, **options)


def test_a_sparse_city_is_numbered_after_the_list_and_options_apply(client):
    city = gridsolve.Sparse((50, 70), [(40, 3), (2, 60), (2, 5), (9, 9)], [1, 1, 1, 2])
    options = {"stations": [(25, 35)], "distance_limit": 20, "dtype": np.uint8}
    lazy = gridsolve.dask.coverage(client, city, chunks=(20, 30), include_nearest=True, **options)
    assert lazy.distances.chunks == ((20, 20, 10), (30, 30, 10))
    assert_equals_one_call(client, lazy, city, **options)


@pytest.mark.parametrize("metric", ["manhattan", "chessboard"])
def test_distances_alone_take_a_cell_size_and_a_list_of_unknown_length(client, rng, metric):
    city = rng.random((40, 50)) < 0.02
    stations = da.argwhere(da.from_array(city, 15))
    options = {"metric": metric, "cell_size": 2.5}
    lazy = gridsolve.dask.coverage(client, 0 * city, stations=stations, chunks=16, **options)
    assert lazy.nearest is None
    expected = client.coverage(city, **options).distances
    np.testing.assert_array_equal(lazy.distances.compute(scheduler="threads"), expected)


@pytest.mark.parametrize(
    ("city", "stations", "field"),
    [
        (da.from_array(np.array([[1, 3]])), None, "city"),
        (gridsolve.Sparse((1, 2), [(0, 1)], 4), None, "city"),
        (gridsolve.Sparse((1, 2), fill=1), None, "city"),
        (gridsolve.Named("land"), None, "city"),
        (gridsolve.Sparse((1, 2), [(0, 1), (0, 1)]), None, "city"),
        ([[0, 0]], [(1, 0)], "stations"),
        ([[0, 0]], da.from_array(np.array([(0, -1)])), "stations"),
        ([[0, 0]], da.zeros((3, 3)), "stations"),
    ],
)
def test_unannounced_obstacles_and_stray_stations_are_refused(client, city, stations, field):
    with pytest.raises(gridsolve.InvalidArgumentError) as refusal:
        gridsolve.dask.coverage(client, city, stations=stations).distances.compute(scheduler="sync")
    assert refusal.value.field == field


def test_no_call_is_sent_more_than_its_window_needs(client, monkeypatch):
    sizes, send = [], gridsolve.Client.coverage

    def spy(self, city, **options):
        sizes.append(len(options["stations"]))
        return send(self, city, **options)

    monkeypatch.setattr(gridsolve.Client, "coverage", spy)
    lazy = gridsolve.dask.coverage(client, da.ones((200, 200), chunks=40), include_nearest=True)
    assert sizes == []
    nearest = lazy.nearest.compute(scheduler="sync")
    np.testing.assert_array_equal(nearest.ravel(), np.arange(200 * 200))
    assert (len(sizes), max(sizes)) == (25, 40 * 40 + 2 * 200 + 2 * 40)


def test_a_cluster_spreads_over_replicas_and_survives_the_loss_of_one(client, cluster, rng):
    city = rng.random((2000, 2000)) < 0.0005
    stations = rng.integers(0, 2000, (3000, 2))
    with replica() as doomed, replica() as survivor:
        both = gridsolve.Client(f"ipv4:{doomed.address},{survivor.address}")
        lazy = gridsolve.dask.coverage(
            both,
            da.from_array(city, 200),
            stations=da.from_array(stations, (1000, 2)),
            metric="euclidean",
            include_nearest=True,
        )

        def calls(server):
            return server.log().count("ComputeCoverage")

        def kill_midway():
            wait_for(lambda: calls(doomed) >= 5 and calls(survivor) >= 5, "both to serve")
            doomed.kill()
            served.append(calls(survivor))

        served, killer = [], threading.Thread(target=kill_midway)
        killer.start()
        assert_equals_one_call(client, lazy, city, cluster, stations=stations, metric="euclidean")
        killer.join()
        assert calls(survivor) > served[0]


def test_a_raster_of_stations_may_be_larger_than_the_clusters_memory(client, cluster):
    def chunk(block_id):
        cells = np.zeros((2000, 2000))
        cells[block_id[1] * 13, block_id[0] * 17] = 1
        return cells

    city = da.map_blocks(chunk, chunks=((2000,) * 8,) * 2, dtype=float, meta=np.empty((0, 0)))
    assert city.nbytes > 3 * WORKER_MEMORY
    lazy = gridsolve.dask.coverage(client, city, dtype=np.uint16, include_nearest=True)
    part = np.s_[7900:8100, 5900:6100]
    lazy = gridsolve.dask.LazyCoverage(lazy.distances[part], lazy.nearest[part])

    cells = [(i * 2000 + j * 13, j * 2000 + i * 17) for i in range(8) for j in range(8)]
    same = gridsolve.Sparse(city.shape, cells)
    assert_equals_one_call(client, lazy, same, cluster, dtype="u2", window=(7900, 5900, 200, 200))


def test_a_list_of_stations_is_read_a_chunk_at_a_time(client, cluster):
    stations = da.random.default_rng(7).integers(0, 3000, (600_000, 2), chunks=(100_000, 2))
    stations = stations[:, ::-1] // np.array([3, 5])
    city = gridsolve.Sparse((1200, 1000))
    options = {"metric": "chessboard", "dtype": np.uint16}
    lazy = gridsolve.dask.coverage(
        client, city, stations=stations, chunks=400, include_nearest=True, **options
    )
    listed = stations.compute(scheduler="sync")
    assert_equals_one_call(client, lazy, city, cluster, stations=listed, **options)
