"""A private server, for as long as Python wants it."""

from __future__ import annotations

import importlib.metadata
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from gridsolve._arguments import gridlike
from gridsolve._clients.blocking import Client
from gridsolve._errors import GridsolveError
from gridsolve._transport.attempts import accepts

if TYPE_CHECKING:
    from typing import SupportsIndex

# Runs the server until its own input closes, which the kernel sees to however Python ends.
# `kill 0` signals the shell's process group, which holds only the two of them.
_SUPERVISOR = """
folder=$1
shift
"$@" </dev/null &
exec 2>/dev/null
trap '' TERM
read -r _
kill -TERM 0
wait
rm -rf -- "$folder"
"""
# These say who may call, which the socket's folder decides.
_ACCESS = ("listen", "tls_cert", "tls_key", "tls_client_ca", "token_file")
_DEFAULTS = {"GRIDSOLVE_LOG_LEVEL": "warn", "GRIDSOLVE_DRAIN_TIMEOUT": "1ms"}
# A socket's path is at most 103 bytes, and commas and the like mean something in an address.
_PLAIN_FOLDER = re.compile(r"[\w./-]{1,72}", re.ASCII)

_supervisors: set[subprocess.Popen[bytes]] = set()


def local(
    *,
    grids: Mapping[str, str | os.PathLike[str] | gridlike.GridLike] | None = None,
    timeout: float | None = None,
    **settings: object,
) -> Client:
    """Starts a server that only this user can call, and returns a client of it.

    The server stops when the client is closed, as on leaving `with`, or when Python ends in any
    way. Until then, other clients and processes can call `client.address`.

    Args:
        grids: The grids to serve as `Named`, each a file's path or an array.
        timeout: As for `Client`.
        **settings: The flags of `gridsolve serve`, such as `threads=2` or `memory_budget="4GiB"`.
    """
    if os.name != "posix":
        raise GridsolveError("local() needs Unix sockets; run `gridsolve serve` and use a Client")
    if refused := [name for name in _ACCESS if name in settings]:
        raise TypeError(f"local() takes no {refused[0]}: only this user can reach its server")
    command = [find_binary(), "serve", *_flags(settings)]
    plain = _PLAIN_FOLDER.fullmatch(tempfile.gettempdir())
    # Only its owner can enter a folder from mkdtemp.
    folder = Path(tempfile.mkdtemp(prefix="gridsolve-", dir=None if plain else "/tmp"))
    try:
        for number, (name, grid) in enumerate((grids or {}).items()):
            command.append(f"--grid={name}={_as_file(name, grid, folder / f'{number}.npy')}")
        client = _LocalClient(_start(command, folder), f"{folder}/socket", timeout)
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    for saved in folder.glob("*.npy"):
        saved.unlink()
    return client


def find_binary() -> str:
    """Returns the path of `gridsolve`: that of the gridsolve-bin wheel, or else from the PATH."""
    with suppress(importlib.metadata.PackageNotFoundError):
        for file in importlib.metadata.files("gridsolve-bin") or ():
            if file.name == "gridsolve" and Path(file.locate()).is_file():
                return str(Path(file.locate()).resolve())
    if found := shutil.which("gridsolve"):
        return found
    raise FileNotFoundError(
        "the gridsolve program is neither installed with this Python nor on the PATH. Install the "
        "gridsolve-bin wheel; or, from a clone and with Rust, run `pip install ./clients/binary` "
        "or `cargo install --locked --path .`"
    )


class _LocalClient(Client):
    """The one client whose closing stops the server. Its copies are plain clients."""

    def __init__(
        self, supervisor: subprocess.Popen[bytes], socket: str, timeout: float | None
    ) -> None:
        super().__init__(f"unix:{socket}", timeout=timeout)
        self._settings = replace(self._settings, private_socket=socket)
        self._supervisor = supervisor

    def close(self) -> None:
        super().close()
        _stop(self._supervisor)

    def __repr__(self) -> str:
        return f"<gridsolve.local() at {self.address}>"

    def __reduce_ex__(self, _: SupportsIndex) -> tuple[Any, ...]:
        return object.__new__, (Client,), self._settings


def _flags(settings: Mapping[str, object]) -> list[str]:
    flags = []
    for name, value in settings.items():
        flag = "--" + name.replace("_", "-")
        for each in value if isinstance(value, (list, tuple)) else [value]:
            if each is not None and each is not False:
                flags.append(flag if each is True else f"{flag}={each}")
    return flags


def _as_file(name: str, grid: str | os.PathLike[str] | gridlike.GridLike, spare: Path) -> str:
    if isinstance(grid, (str, os.PathLike)):
        return os.fspath(grid)
    field = f"grids[{name!r}]"
    np.save(spare, gridlike.as_array(field, grid))
    return str(spare)


def _start(command: list[str], folder: Path) -> subprocess.Popen[bytes]:
    """Returns the supervisor of a server that accepts calls."""
    shared = {f"GRIDSOLVE_{name.upper()}" for name in (*_ACCESS, "metrics_listen")}
    inherited = {name: value for name, value in os.environ.items() if name not in shared}
    supervisor = subprocess.Popen(
        ["/bin/sh", "-c", _SUPERVISOR, "sh", folder, *command, f"--listen=unix:{folder}/socket"],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        env=_DEFAULTS | inherited,
        # Also keeps the terminal's Ctrl-C, which Python may survive, from the server.
        start_new_session=True,
    )
    _supervisors.add(supervisor)
    log = _Log(supervisor.stderr)
    try:
        while not accepts(f"{folder}/socket"):
            if not log.is_alive():
                raise GridsolveError(f"the server did not start: {log.held().strip()}")
            time.sleep(0.005)
    except BaseException:
        _stop(supervisor)
        raise
    log.release()
    return supervisor


def _stop(supervisor: subprocess.Popen[bytes]) -> None:
    if supervisor in _supervisors:
        _supervisors.discard(supervisor)
        _let_go(supervisor)
        supervisor.wait()


def _let_go(supervisor: subprocess.Popen[bytes]) -> None:
    if supervisor.stdin is not None:
        supervisor.stdin.close()


def _disown_all() -> None:
    """Keeps a forked child from holding its parent's servers open."""
    while _supervisors:
        _let_go(_supervisors.pop())


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_all)


class _Log(threading.Thread):
    """Reads the server's log until it exits, and holds it back in case it does not start."""

    def __init__(self, pipe: IO[bytes] | None) -> None:
        super().__init__(name="gridsolve-log", daemon=True)
        self._pipe, self._lock = pipe, threading.Lock()
        self._held: list[str] | None = []
        self.start()

    def run(self) -> None:
        if self._pipe is not None:
            with self._pipe:
                for line in self._pipe:
                    self._write(line.decode(errors="replace"))

    def held(self) -> str:
        return "".join(self._held or ())

    def release(self) -> None:
        with self._lock:
            text, self._held = self.held(), None
        self._write(text)

    def _write(self, text: str) -> None:
        with self._lock:
            if self._held is None:
                print(text, end="", file=sys.stderr)
            else:
                self._held.append(text)
