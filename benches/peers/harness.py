"""Starts gridsolve's processes, and times contenders in turn."""

import json
import os
import re
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gridsolve
import numpy as np

from tables import print_comparison

# Runs once, and gives the seconds that count.
Timer = Callable[[], float]
# What benches/worker is to do, by the names of its fields.
Task = dict[str, Any]


def stones_task(grids: Mapping[str, object]) -> Task:
    """A request of plain stones."""
    return {"task": "stones", **grids}


class Worker:
    """A running task of benches/worker."""

    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self._process = process
        self.figures: dict[str, Any] = {}

    def __call__(self) -> float:
        """Runs the task once, and keeps its figures."""
        assert self._process.stdin
        assert self._process.stdout
        print(file=self._process.stdin, flush=True)
        self.figures = json.loads(self._process.stdout.readline())
        return float(self.figures["seconds"])

    def peak_bytes(self) -> float:
        """The most memory that the process has held, input and output included; NaN if unknown."""
        status = Path(f"/proc/{self._process.pid}/status")
        found = re.search(r"VmHWM:\s*(\d+)", status.read_text()) if status.exists() else None
        return 1024 * float(found[1] if found else "nan")

    def peak_memory(self) -> str:
        """The same, for a table."""
        return f"{self.peak_bytes() / 2**20:,.0f} MiB"


@dataclass(frozen=True)
class Bench:
    """What every comparison needs."""

    server_path: Path
    worker_path: Path
    lemon_path: Path
    scratch: Path
    data: Path | None
    runs: int
    # A contender is not run again once it has had this long.
    seconds: float
    # Where `once` keeps what slow peers gave, from one run of the benchmark to the next.
    cache: Path | None = None

    @contextmanager
    def worker(self, threads: int = 0, **task: Any) -> Iterator[Worker]:
        """Starts a task, and runs it once to warm up. Arrays in `task` are passed as files."""
        for name, value in task.items():
            if isinstance(value, np.ndarray):
                path = self.scratch / name
                value.tofile(path)
                task[name] = {"path": path, "shape": value.shape, "dtype": value.dtype.name}
        (self.scratch / "task.json").write_text(json.dumps(task, default=str))
        command = [self.worker_path, self.scratch / "task.json"]
        environment = {**os.environ, "RAYON_NUM_THREADS": str(threads)}
        pipe = subprocess.PIPE
        with subprocess.Popen(
            command, stdin=pipe, stdout=pipe, text=True, env=environment
        ) as process:
            worker = Worker(process)
            worker()
            yield worker

    @contextmanager
    def server(self, *flags: str) -> Iterator[int]:
        """Starts a server on loopback with any more flags, and gives its port."""
        log = self.scratch / "server.log"
        command = [str(self.server_path), "serve", "--listen", "127.0.0.1:0", *flags]
        with log.open("w") as file, subprocess.Popen(command, stderr=file) as process:
            try:
                deadline = time.monotonic() + 60
                while not (found := re.search(r"listening on 127.0.0.1:(\d+)", log.read_text())):
                    if process.poll() is not None or time.monotonic() > deadline:
                        raise SystemExit(f"the server did not start: {log.read_text()}")
                    time.sleep(0.05)
                yield int(found[1])
            finally:
                process.terminate()

    @contextmanager
    def client(self, *flags: str) -> Iterator[gridsolve.Client]:
        """Starts a server with any more flags, and gives a client that has connected to it."""
        with self.server(*flags) as port, gridsolve.Client(f"127.0.0.1:{port}") as client:
            client.spread_stones([[1]])
            yield client

    def once(self, name: str, peer: Callable[[], Any]) -> Any:
        """What a slow peer gives, as JSON can hold it. With a cache, each name runs only once."""
        if not self.cache:
            return peer()
        known = json.loads(self.cache.read_text()) if self.cache.exists() else {}
        name += ", on the data" if self.data else ""
        if name not in known:
            known[name] = peer()
            self.cache.write_text(json.dumps(known, indent=1))
        return known[name]

    def medians(self, *timers: Timer) -> list[float]:
        """Runs the contenders in turn, again and again, and gives each one's median."""
        times: list[list[float]] = [[] for _ in timers]
        for _ in range(self.runs):
            for timer, seconds in zip(timers, times, strict=True):
                if sum(seconds) < self.seconds:
                    seconds.append(timer())
        return [statistics.median(seconds) for seconds in times]


class Timed:
    """Times a Python function, and keeps its last result."""

    def __init__(self, function: Callable[[], Any]) -> None:
        self._function = function
        self.result: Any = None

    def __call__(self) -> float:
        """Runs it once. Freeing the result before is not timed."""
        self.result = None
        start = time.perf_counter()
        self.result = self._function()
        return time.perf_counter() - start


def require(agree: object, work: str) -> None:
    """Ends the benchmark if two answers differ."""
    if not agree:
        raise SystemExit(f"the answers differ: {work}")


def compare_threads(bench: Bench, work: str, task: Task) -> None:
    """Prints a task's time on two threads beside that on one. The answers must be the same."""
    with bench.worker(threads=1, **task) as one, bench.worker(threads=2, **task) as two:
        alone, together = bench.medians(one, two)
    require(one.figures | {"seconds": 0} == two.figures | {"seconds": 0}, work)
    print_comparison(f"{work}, on two threads", together, "one thread", alone)
