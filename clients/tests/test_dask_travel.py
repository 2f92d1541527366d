"""A search over Dask's chunks, held against a single call to the last bit."""

import multiprocessing
import os
import re
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from pathlib import Path

import dask
import dask.array as da
import numpy as np
import pandas as pd
import pytest
import rasterio
import zarr

import gridsolve
import gridsolve.dask
from clusters import local_cluster
from gridsolve import LandCover, LatLon, Placement, Slope, Sparse
from servers import replica, wait_for

SHAPE = (23, 31)
WORKER_MEMORY = 360 << 20
REPLICA_MEMORY = 52 << 20


@pytest.fixture(autouse=True)
def in_this_thread():
    with dask.config.set(scheduler="sync"):
        yield


@pytest.fixture(scope="module")
def cluster():
    with local_cluster(n_workers=1, threads_per_worker=2, memory_limit=WORKER_MEMORY) as scheduler:
        yield scheduler


@pytest.fixture
def replicas(cluster):
    """Two replicas and a client of both, with the cluster as Dask's scheduler."""
    flags = ("--memory-budget", "42MiB", "--threads", "1")
    with (
        replica(*flags) as first,
        replica(*flags) as second,
        gridsolve.Client(f"ipv4:{first.address},{second.address}") as both,
        dask.config.set(scheduler=cluster),
    ):
        yield both, first, second


@pytest.fixture
def searches(monkeypatch):
    """The stations of each call of the rounds."""
    seen, send = [], gridsolve.Client.coverage_totals

    def spy(self, city, **options):
        seen.append(options["stations"])
        return send(self, city, **options)

    monkeypatch.setattr(gridsolve.Client, "coverage_totals", spy)
    return seen


def calls(server):
    return server.log().count("ComputeCoverage")


def assert_equals_one_call(client, city, chunks, splitter=None, labels=True, **options):
    lazy = gridsolve.dask.coverage(
        splitter or client, city, chunks=chunks, include_nearest=True, **options
    )
    distances, nearest = dask.compute(lazy.distances, lazy.nearest)
    expected = client.coverage(city, include_nearest=True, **options)
    np.testing.assert_array_equal(distances, expected.distances, strict=True)
    np.testing.assert_array_equal(nearest < 0, expected.nearest < 0)
    if labels:
        np.testing.assert_array_equal(nearest, expected.nearest)
    return distances, nearest


def maze(rows, cols):
    """One corridor that winds from side to side, down the whole city."""
    city = np.zeros((rows, cols), np.uint8)
    city[1::4, :-1] = city[3::4, 1:] = 3
    return city


@pytest.mark.parametrize("metric", ["manhattan", "chessboard", "octile"])
@pytest.mark.parametrize("chunks", [(7, 11), (22, 10), ((1, 1, 21), (30, 1)), -1])
def test_every_option_equals_one_call(client, rng, metric, chunks):
    city = rng.choice([0, 1, 2, 3], SHAPE, p=[0.595, 0.005, 0.2, 0.2])
    stations = rng.permutation(np.argwhere(city == 0))[:4]
    sizes = {"row_sizes": rng.uniform(5, 9, (SHAPE[0], 2))}
    assert_equals_one_call(
        client,
        city,
        chunks,
        stations=stations,
        delays=rng.uniform(0, 60, 4),
        costs=rng.uniform(1, 5, SHAPE),
        slope=Slope(rng.uniform(0, 9, SHAPE), None, rng.random(SHAPE) < 0.2, rng.random() < 0.5),
        metric=metric,
        cut_corners=chunks == (7, 11),
        distance_limit=400,
        **({"cell_size": 7} if metric == "chessboard" else sizes),
    )


@pytest.mark.parametrize(
    "options",
    [
        {"metric": "octile"},
        {"metric": "octile", "cell_size": (0.1, 0.7), "dtype": np.float32},
        {"cell_size": 0.1, "distance_limit": 2.3},
        {"cell_size": (0.1, 0.7)},
        {"dtype": np.uint8},
        {"metric": "chessboard", "dtype": np.int64},
    ],
)
def test_one_obstacle_is_enough_for_a_search_in_every_chunk(client, options):
    city = Sparse((40, 50), [(3, 3), (20, 30)], [3, 1])
    assert_equals_one_call(client, city, 17, **options)


def test_a_dask_city_has_its_obstacles_announced(client):
    city = maze(9, 8)
    lazy = da.from_array(city, 4)
    expected = client.coverage(city, stations=[(0, 0)]).distances
    for given in (lazy, None):
        answer = gridsolve.dask.coverage(client, given, obstacles=lazy == 3, stations=[(0, 0)])
        np.testing.assert_array_equal(answer.distances, expected)


@pytest.mark.parametrize("scheduler", ["threads", "processes"])
def test_any_scheduler_will_do(client, rng, scheduler):
    # Without a pool to keep, each round would start its own processes.
    spawning = partial(ProcessPoolExecutor, mp_context=multiprocessing.get_context("spawn"))
    kind = spawning if scheduler == "processes" else ThreadPoolExecutor
    with kind(1) as pool, dask.config.set(scheduler=scheduler, pool=pool):
        costs = da.from_array(rng.uniform(1, 2, (3, 8)), 4)
        assert_equals_one_call(client, None, None, costs=costs, stations=[(1, 0)])


def test_a_chunk_is_searched_again_only_if_its_rim_has_improved(client, searches):
    costs = np.ones((1, 50))
    costs[0, 35] = np.inf
    gridsolve.dask.coverage(client, costs=costs, stations=[(0, 0)], chunks=10)
    # Once for each chunk up to the wall, and never for the one behind it.
    assert len(searches) == 4


@pytest.mark.parametrize("ground", ["costs", "walls", "open", "euclidean"])
def test_demand_adds_up_to_one_calls(client, rng, ground):
    options = {
        "stations": [(2, 3), (20, 9)],
        "weights": rng.uniform(0, 9, SHAPE) * (rng.random(SHAPE) < 0.5),
        "zones": np.arange(np.prod(SHAPE)).reshape(SHAPE) // 100 - 1,
        "thresholds": [4, 9.5],
        "distance_limit": 14,
        "metric": "euclidean" if ground == "euclidean" else "manhattan",
        "costs": np.where(np.eye(*SHAPE), np.inf, 1.5) if ground == "costs" else None,
    }
    if ground == "walls":
        options |= {"city": 3 * np.eye(*SHAPE), "cell_size": 0.7}
    lazy = gridsolve.dask.coverage(client, chunks=9, **options)
    demand, table = dask.compute(lazy.demand, lazy.zone_table)
    expected = client.coverage_totals(**options)
    for name, value in vars(expected.summary.demand).items():
        assert getattr(demand, name) == (value and pytest.approx(value, rel=1e-12))
    pd.testing.assert_frame_equal(
        pd.DataFrame(table), pd.DataFrame(expected.table("zones")), rtol=1e-12
    )


MAPS = {
    "UTM": Placement("EPSG:32633", 500_000, 5_000_000, 100, 100),
    "degrees": Placement("EPSG:4326", 10, 60, 0.5, 0.5),
    # Its chunks at the equator would keep their own cell size.
    "Mercator": Placement("EPSG:3395", 0, 2_000_000, 100_000, 100_000),
    "Mollweide": Placement("+proj=moll +datum=WGS84", 7e6, 6e6, 50_000, 50_000),
    "globe": Placement("EPSG:4326", -180, 60, 360 / SHAPE[1], 5),
}


@pytest.mark.parametrize("ground", ["open", "delays", "octile", "costs", "land cover"])
@pytest.mark.parametrize("name", MAPS)
def test_the_chunks_of_a_map_agree_with_one_call(client, rng, name, ground):
    city = np.zeros(SHAPE, np.uint8)
    city[20, 1] = 1
    base = {"placement": MAPS[name], "weights": rng.random(SHAPE)}
    loads = client.coverage_totals(
        city, stations=[(2, 3), (9, 15)], include_station_loads=True, **base
    )
    options = base | {
        "stations": LatLon(loads.station_loads["lat"][:2], loads.station_loads["lon"][:2])
    }
    options |= {
        "open": {},
        "delays": {"delays": [0, 300]},
        "octile": {"metric": "octile"},
        "costs": {"costs": rng.uniform(1, 2, SHAPE)},
        "land cover": {"land_cover": LandCover(rng.integers(0, 2, SHAPE), {0: 4, 1: 7})},
    }[ground]
    lazy = gridsolve.dask.coverage(client, city, chunks=(8, 16), include_nearest=True, **options)
    distances, nearest, demand = dask.compute(lazy.distances, lazy.nearest, lazy.demand)
    # Where euclidean cannot be split, the default is octile.
    metric = "euclidean" if ground in ("open", "delays") else "octile"
    expected = client.coverage(city, include_nearest=True, **options | {"metric": metric})
    np.testing.assert_allclose(distances, expected.distances, rtol=1e-9)
    assert (nearest == expected.nearest).mean() > 0.98
    assert demand.max_distance == pytest.approx(expected.summary.demand.max_distance)
    assert demand.farthest_lat_lon is not None


def test_euclidean_delays_on_open_ground_equal_one_call(client):
    # The later of two stations in a cell, and the farther of two in a column, both win cells.
    stations, delays = [(0, 3), (0, 3), (6, 3), (20, 30)], [9, 0, 30, 1.5]
    assert_equals_one_call(
        client, Sparse(SHAPE), 8, stations=stations, delays=delays, metric="euclidean"
    )


def test_euclidean_on_other_ground_is_refused_for_octile(client):
    with pytest.raises(gridsolve.InvalidArgumentError, match='metric="octile"'):
        gridsolve.dask.coverage(client, maze(8, 8), metric="euclidean")


def test_with_no_station_nothing_is_reached(client):
    lazy = gridsolve.dask.coverage(client, costs=da.ones((4, 4), chunks=2), thresholds=[1])
    assert lazy.demand.compute() == gridsolve.Demand(16, 0, 0, None, (0,))


@pytest.mark.parametrize(
    ("options", "field"),
    [
        ({"siting": gridsolve.Siting(1, 1)}, "siting"),
        ({"destinations": [(0, 0)]}, "destinations"),
        ({"include_backup": True}, "include_backup"),
        ({"snap_distance": 0}, "snap_distance"),
        ({"assignment": gridsolve.Assignment(1)}, "assignment"),
        ({"changes": [gridsolve.Change("{}", close=True)]}, "changes"),
        ({"weights": gridsolve.Named("people")}, "weights"),
        ({"weights": np.ones((4, 5))}, "weights"),
        ({"row_sizes": [(1, 1)]}, "row_sizes"),
        ({"stations": [(0, 4)]}, "stations"),
        ({"metric": "euclidean"}, "metric"),
        ({"dtype": int}, "distance_type"),
    ],
)
def test_what_cannot_be_split_is_refused_by_name(client, options, field):
    with pytest.raises(gridsolve.InvalidArgumentError) as refusal:
        gridsolve.dask.coverage(client, costs=da.ones((4, 4), chunks=2), **options)
    assert refusal.value.field == field


def test_a_bad_cell_is_placed_and_a_long_distance_is_not_wrapped(client):
    costs = np.ones((1, 300))
    costs[0, 250] = -1
    with pytest.raises(gridsolve.InvalidArgumentError, match=r"column 51\b.*column 199\b"):
        gridsolve.dask.coverage(client, costs=costs, stations=[(0, 0)], chunks=(1, 100))
    city = Sparse((2, 300), [(0, 0), (1, 9)], [1, 3])
    with pytest.raises(gridsolve.OutOfRangeError):
        gridsolve.dask.coverage(client, city, chunks=100, dtype=np.uint8).distances.compute()


def test_a_maze_that_crosses_each_border_many_times_outlasts_a_replica(client, replicas, rng):
    both, doomed, survivor = replicas
    city = maze(24, 24)

    def kill_midway():
        wait_for(lambda: calls(doomed) >= 4 and calls(survivor) >= 4, "both to serve")
        doomed.kill()
        served.append(calls(survivor))

    served, killer = [], threading.Thread(target=kill_midway)
    killer.start()
    costs = da.from_array(rng.uniform(1, 2, city.shape), (12, 8))
    distances, _ = assert_equals_one_call(client, city, None, both, costs=costs, stations=[(0, 0)])
    killer.join()
    assert distances[-2, 0] > 11 * 24
    assert calls(survivor) > served[0] + 10


def test_costs_of_zero_end_the_rounds_and_label_a_nearest_station(client, replicas, rng):
    costs = rng.choice([0, 0.1, np.inf], SHAPE, p=[0.45, 0.45, 0.1])
    stations = rng.permutation(np.argwhere(costs == 0))[:5]
    options = {"costs": costs, "metric": "octile"}
    distances, nearest = assert_equals_one_call(
        client, None, 8, replicas[0], labels=False, stations=stations, **options
    )
    for number, station in enumerate(stations):
        alone = client.coverage(stations=[station], **options).distances
        np.testing.assert_array_equal(distances[nearest == number], alone[nearest == number])


def test_a_surface_four_times_all_memory_goes_from_zarr_to_zarr(replicas, cluster, tmp_path):
    both, *servers = replicas
    chunk, rows, cols = 1024, 58, 4

    def surface(name, dtype):
        shape, chunks = (rows * chunk, cols * chunk), (chunk, chunk)
        path = tmp_path / name
        return zarr.create_array(path, shape=shape, chunks=chunks, dtype=dtype, fill_value=np.inf)

    # The top third has two roads across each chunk, and stations in every other one. The rest is
    # sea, which keeps the test short.
    land = list(np.ndindex(rows // 3, cols))
    costs, middle = surface("costs", float), chunk // 2
    costs[middle, :chunk] = costs[:chunk, middle] = 0.5
    for i, j in land[1:]:
        (folder := tmp_path / f"costs/c/{i}").mkdir(exist_ok=True)
        (folder / str(j)).hardlink_to(tmp_path / "costs/c/0/0")
    stations = np.array([(i, j) for i, j in land if (i + j) % 2]) * chunk + middle
    assert costs.nbytes >= 4 * (WORKER_MEMORY + 2 * REPLICA_MEMORY)

    worker = cluster.run(os.getpid)
    lazy = gridsolve.dask.coverage(both, costs=da.from_zarr(costs), stations=stations, dtype="f4")
    out = surface("distances", "f4")
    lazy.distances.store(out, lock=False)

    for road in np.unique(stations[:, 0])[[0, 9, -1]]:
        along = np.arange(cols * chunk) - stations[stations[:, 0] == road, 1:]
        np.testing.assert_array_equal(out[road], np.abs(along).min(axis=0) / 2)
    assert out[0, 0] == out[-1, middle] == np.inf
    # Dask restarts a worker that passes its limit.
    assert cluster.run(os.getpid) == worker
    for server in servers:
        peak = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{server.pid}/status").read_text())
        assert calls(server) > 0
        assert int(peak[1]) << 10 < REPLICA_MEMORY


def test_real_friction_takes_at_most_three_calls_a_chunk(client, data, rng, searches):
    with rasterio.open(data / "senegal/friction.tif") as raster:
        costs = raster.read(1, masked=True).filled(np.inf)
    stations = rng.permutation(np.argwhere(np.isfinite(costs)))[:100]
    options = {"costs": costs, "stations": stations, "metric": "octile"}
    assert_equals_one_call(client, None, (158, 171), labels=False, **options)
    # The last call of each of the 4 x 5 chunks, for its cells, counts too.
    assert len(searches) + 20 <= 3 * 20
