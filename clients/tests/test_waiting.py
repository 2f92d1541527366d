"""What a caller sees while stones are solved, and when the time runs out."""

import os
import pty
import subprocess
from threading import Event

import numpy as np
import pytest

import gridsolve
from relay import relaying
from servers import BINARY, ROOT, replica, wait_for

STONES = [[3, 0, 0], [0, 1, 1], [0, 2, 2]]


def held_until(condition):
    def tamper(messages, _):
        wait_for(condition, "the answer to be released")
        return messages

    return tamper


def test_python_shows_the_time_while_it_waits(server, either_client, capsys):
    shown = []

    def a_second_is_shown():
        shown.append(capsys.readouterr().err)
        return "solving, 00:01" in "".join(shown)

    with relaying(server.address) as relay, either_client(relay.address) as client:
        relay.script = [held_until(a_second_is_shown)]
        assert client.spread_stones(STONES, progress=True).total_moves == 5
        assert "solving, 00:0" in capsys.readouterr().err
        client.spread_stones(STONES)
        assert capsys.readouterr().err == ""
        with pytest.raises(gridsolve.InvalidArgumentError, match="progress"):
            client.spread_stones(STONES, progress=print)


def test_the_command_shows_the_time_on_a_terminal(server):
    screen, terminal = pty.openpty()
    shown = bytearray()

    def a_second_is_shown():
        shown.extend(os.read(screen, 4096))
        return b"solving, 1s" in shown

    with relaying(server.address) as relay:
        relay.script = [held_until(a_second_is_shown)]
        command = [BINARY, "stones", ROOT / "samples/stones.csv", "--server", relay.address]
        try:
            printed = subprocess.check_output(
                command, stderr=terminal, env={"TERM": "xterm"}, timeout=30
            )
        finally:
            os.close(terminal)
    os.close(screen)
    assert b"13 moves" in printed


def test_a_timeout_says_what_to_try(server, either_client):
    released = Event()
    with relaying(server.address) as relay, either_client(relay.address) as client:
        relay.script = [held_until(released.is_set)]
        advice = r"within 0\.5 s; raise timeout, or try a coarser grid"
        try:
            with pytest.raises(gridsolve.DeadlineExceededError, match=advice):
                client.spread_stones(STONES, timeout=0.5)
        finally:
            released.set()


def test_so_does_the_servers_limit(either_client):
    one, other = np.random.default_rng(0).random((2, 200, 200))
    advice = "raise --max-call-time, or try a coarser grid"
    with (
        replica("--max-call-time=1ms") as hurried,
        either_client(hurried.address, timeout=60) as client,
        pytest.raises(gridsolve.DeadlineExceededError, match=advice),
    ):
        client.spread_stones(one, target=other, masses="shares", metric="euclidean")
