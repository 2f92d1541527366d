"""The private server of `gridsolve.local()`."""

import os
import pickle
import signal
import stat
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

import gridsolve
from gridsolve._clients import local as _local
from gridsolve._transport import attempts
from servers import wait_for

POINTS = [[2, 5, 4], [1, 5, 1]]

pytestmark = pytest.mark.usefixtures("binary_on_path")


def folder_of(address):
    return Path(address.removeprefix("unix:")).parent


def serving(address, parent=None):
    """Returns the server and its supervisor."""
    processes = psutil.Process(parent).children(recursive=True)
    found = [p for p in processes if is_alive(p) and f"--listen={address}" in p.cmdline()]
    assert len(found) == 2
    return found


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_the_server_lives_as_long_as_the_block_and_is_silent(capsys):
    with gridsolve.local() as client:
        assert client.grid_game(POINTS).second_robot_points == 4
        processes = serving(client.address)
    assert not any(map(is_alive, processes))
    assert not folder_of(client.address).exists()
    assert capsys.readouterr().err == ""
    client.close()


def test_only_its_user_can_reach_it_whatever_the_environment_says(monkeypatch):
    for name in ("GRIDSOLVE_LISTEN", "GRIDSOLVE_METRICS_LISTEN"):
        monkeypatch.setenv(name, "127.0.0.1:0")
    monkeypatch.setenv("GRIDSOLVE_TOKEN_FILE", "no-such-file")
    with gridsolve.local() as client:
        assert stat.S_IMODE(folder_of(client.address).stat().st_mode) == 0o700
        assert [p.net_connections("inet") for p in serving(client.address)] == [[], []]
    with pytest.raises(TypeError, match="listen"):
        gridsolve.local(listen="127.0.0.1:0")


def test_other_clients_and_copies_call_it_and_do_not_stop_it():
    with gridsolve.local() as client:
        for other in (gridsolve.Client(client.address), pickle.loads(pickle.dumps(client))):
            with other:
                assert other.grid_game(POINTS).second_robot_points == 4
        assert client.grid_game(POINTS).second_robot_points == 4


def test_a_dead_server_is_reported_with_no_retries(monkeypatch):
    monkeypatch.setattr(attempts.Attempts, "back_off", lambda s, f: waits.append(s.wait_after(f)))
    with gridsolve.local() as client:
        copy, waits = pickle.loads(pickle.dumps(client)), []
        assert client.grid_game(POINTS).second_robot_points == 4
        (server,) = [process for process in serving(client.address) if not process.children()]
        server.kill()
        wait_for(
            lambda: not is_alive(server) and not attempts.accepts(client.address[5:]), "its end"
        )
        for call in (client.grid_game, client.coverage, copy.grid_game):
            with pytest.raises(gridsolve.UnavailableError, match=r"local\(\) started has ended"):
                call([[1]])
        assert waits == []


def test_it_outlives_the_thread_that_started_it():
    with ThreadPoolExecutor(1) as pool:
        started = pool.submit(gridsolve.local)
    with started.result() as client:
        assert client.grid_game(POINTS).second_robot_points == 4


def test_settings_are_the_flags_of_serve_and_the_log_is_passed_on(capsys):
    settings = {"max_coverage_cells": 2, "compress_replies": True, "log_level": "info"}
    with gridsolve.local(threads=None, **settings) as client:
        with pytest.raises(gridsolve.ResourceExhaustedError, match="--max-coverage-cells"):
            client.coverage([[1, 0, 0]])
        wait_for(lambda: "ComputeCoverage" in capsys.readouterr().err, "the call's line")


@pytest.mark.parametrize("setting", [{"threads": "many"}, {"thread_count": 1}])
def test_a_server_that_does_not_start_says_why_and_leaves_nothing(setting, monkeypatch):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        monkeypatch.setattr(tempfile, "tempdir", folder)
        with pytest.raises(gridsolve.GridsolveError, match=r"did not start.*--thread"):
            gridsolve.local(**setting)
        assert list(Path(folder).iterdir()) == []


@pytest.mark.parametrize("name", ["a, b", 120 * "x"])
def test_any_temporary_folder_will_do(tmp_path, monkeypatch, name):
    (tmp_path / name).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / name))
    with gridsolve.local() as client:
        assert client.grid_game(POINTS).second_robot_points == 4


def test_without_a_binary_the_error_says_how_to_get_one(monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(_local.importlib.metadata, "files", lambda _: None)
    with pytest.raises(FileNotFoundError, match=r"gridsolve-bin.*cargo install"):
        gridsolve.local()


def test_the_server_ends_when_python_is_killed_although_a_fork_lives_on():
    program = (
        "import os, sys, gridsolve\n"
        "client = gridsolve.local()\n"
        "if os.fork():\n"
        "    print(client.address, flush=True)\n"
        "sys.stdin.read()\n"
        "os._exit(0)"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as python:
        address = python.stdout.readline().strip()
        processes = serving(address, python.pid)
        os.kill(python.pid, signal.SIGKILL)
        wait_for(lambda: not any(map(is_alive, processes)), "the server to end")
        assert not folder_of(address).exists()
