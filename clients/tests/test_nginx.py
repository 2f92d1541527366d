"""deploy/nginx.conf, in real nginx, in front of two replicas."""

import os
import socket
import subprocess
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

import gridsolve
from curl import GAME, post
from servers import ROOT, free_port, replica, wait_for

MAIN = """
daemon off;
pid nginx.pid;
{user}
events {{}}
http {{
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp;
    uwsgi_temp_path temp; scgi_temp_path temp;
    access_log off;
    include gridsolve.conf;
}}
"""


def accepts(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def balancer(tmp_path):
    flags = ("--max-request-size", "32MiB")
    with replica(*flags) as first, replica(*flags) as second:
        port, http1_port, log = free_port(), free_port(), tmp_path / "access.log"
        config = (ROOT / "deploy/nginx.conf").read_text()
        for shipped, here in {
            "listen 127.0.0.1:50050": f"listen 127.0.0.1:{port}",
            "listen 127.0.0.1:50080": f"listen 127.0.0.1:{http1_port}",
            "server 127.0.0.1:50052": f"server  {second.address}",
            "server 127.0.0.1:50051": f"server  {first.address}",
            "/var/log/nginx/gridsolve.log": str(log),
        }.items():
            assert config.count(shipped) == 1
            config = config.replace(shipped, here)
        (tmp_path / "gridsolve.conf").write_text(config)
        user = "user root;" if os.geteuid() == 0 else ""
        (tmp_path / "nginx.conf").write_text(MAIN.format(user=user))

        with subprocess.Popen(
            ["nginx", "-p", tmp_path, "-e", "stderr", "-c", "nginx.conf"]
        ) as nginx:
            try:
                wait_for(lambda: nginx.poll() is not None or accepts(port), "nginx to listen")
                assert nginx.poll() is None
                yield SimpleNamespace(
                    address=f"127.0.0.1:{port}",
                    http1_address=f"127.0.0.1:{http1_port}",
                    replicas=[first, second],
                    log=log,
                )
            finally:
                nginx.terminate()


def test_calls_on_one_connection_reach_both_replicas(balancer):
    with gridsolve.Client(balancer.address, retries=0) as client:
        for _ in range(6):
            assert client.grid_game([[2, 5, 4], [1, 5, 1]]).second_robot_points == 4
    assert all(server.address in balancer.log.read_text() for server in balancer.replicas)


def test_json_passes_in_both_versions_of_http_with_its_refusals(balancer):
    for address, version in [(balancer.http1_address, "1.1"), (balancer.address, "2")]:
        status, (answer,) = post(address, "PlayGridGame", GAME, version=version)
        assert (status, answer["secondRobotPoints"]) == (200, "4")
        city = {"rows": 1, "cols": 2, "values": [1, 0]}
        status, events = post(address, "ComputeCoverage", {"city": city}, version=version)
        assert [next(iter(event)) for event in events] == ["tile", "summary"]
        status, (error,) = post(address, "PlayGridGame", {"point": 1}, version=version)
        assert (status, error["field"]) == (400, "point")
        assert post(address, "PlayGridGame", GAME, "Host: other.example", version=version)[0] == 403


def test_large_requests_and_the_replicas_refusals_pass_through(balancer, client, rng):
    points = rng.integers(0, 2**32, (2, 3_000_000))
    with gridsolve.Client(balancer.address, retries=0) as balanced:
        expected = client.grid_game(points).second_robot_points
        assert balanced.grid_game(points).second_robot_points == expected
        with pytest.raises(gridsolve.ResourceExhaustedError, match="--max-request-size"):
            balanced.grid_game(points << 8)
        with pytest.raises(gridsolve.InvalidArgumentError) as refusal:
            balanced.coverage([[9]])
        assert refusal.value.field == "city"


def test_killing_a_replica_in_mid_stream_leaves_the_answer_exact(balancer, client, rng):
    city = rng.choice(np.uint8([0, 1, 2]), (4000, 4000), p=[0.8999, 0.0001, 0.1])
    options = {"metric": "euclidean", "include_nearest": True, "include_station_loads": True}
    expected = client.coverage(city, **options)

    def is_serving(server):
        connections = psutil.Process(server.pid).net_connections()
        return any(connection.status == psutil.CONN_ESTABLISHED for connection in connections)

    with gridsolve.Client(balancer.address) as balanced:
        tiles = balanced.coverage_tiles(city, **options)
        read = [next(tiles) for _ in range(5)]
        (victim,) = filter(is_serving, balancer.replicas)
        victim.kill()
        read += tiles

    np.testing.assert_array_equal(np.vstack([t.distances for t in read]), expected.distances)
    np.testing.assert_array_equal(np.vstack([t.nearest for t in read]), expected.nearest)
    np.testing.assert_array_equal(tiles.totals.station_loads, expected.station_loads)
    for part in ("cells", "buildings"):
        resumed, whole = getattr(tiles.totals.summary, part), getattr(expected.summary, part)
        # A call without tiles may add the distances up in another order.
        assert resumed == replace(
            whole, mean_distance=pytest.approx(whole.mean_distance, rel=1e-12)
        )
    (survivor,) = (server for server in balancer.replicas if server is not victim)
    assert survivor.address in balancer.log.read_text()


def test_with_no_replica_left_the_answer_is_unavailable(balancer):
    for server in balancer.replicas:
        server.kill()
        server.wait()
    with pytest.raises(gridsolve.UnavailableError, match="no replica is available"):
        gridsolve.Client(balancer.address, retries=0).grid_game([[1]])
    status, (error,) = post(balancer.http1_address, "PlayGridGame", GAME)
    assert (status, error["code"]) == (503, "UNAVAILABLE")
