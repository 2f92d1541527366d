"""Starts gridsolve's processes, times contenders in turn, and prints tables."""

import json
import os
import re
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

# Runs once, and gives the seconds that count.
Timer = Callable[[], float]

# A contender is not run again once it has had this long.
SECONDS_EACH = 10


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

    def peak_memory(self) -> str:
        """The most memory that the process has held, input and output included."""
        status = Path(f"/proc/{self._process.pid}/status")
        found = re.search(r"VmHWM:\s*(\d+)", status.read_text()) if status.exists() else None
        return f"{int(found[1]) / 1024:,.0f} MiB" if found else "unknown"


@dataclass(frozen=True)
class Bench:
    """What every comparison needs."""

    server_path: Path
    worker_path: Path
    lemon_path: Path
    scratch: Path
    data: Path | None
    runs: int

    @contextmanager
    def worker(self, threads: int = 0, **task: Any) -> Iterator[Worker]:
        """Starts a task, and runs it once to warm up. Arrays in `task` are passed as files."""
        for name, value in task.items():
            if isinstance(value, np.ndarray):
                path = self.scratch / name
                value.tofile(path)
                task[name] = {"path": path, "shape": value.shape, "dtype": value.dtype.name}
        command = [str(self.worker_path), json.dumps(task, default=str)]
        environment = {**os.environ, "RAYON_NUM_THREADS": str(threads)}
        pipe = subprocess.PIPE
        with subprocess.Popen(
            command, stdin=pipe, stdout=pipe, text=True, env=environment
        ) as process:
            worker = Worker(process)
            worker()
            yield worker

    @contextmanager
    def server(self) -> Iterator[int]:
        """Starts a server on loopback with its default settings, and gives its port."""
        log = self.scratch / "server.log"
        command = [str(self.server_path), "serve", "--listen", "127.0.0.1:0"]
        with log.open("w") as file, subprocess.Popen(command, stderr=file) as process:
            try:
                for _ in range(200):
                    if found := re.search(r"listening on 127.0.0.1:(\d+)", log.read_text()):
                        break
                    time.sleep(0.05)
                else:
                    raise SystemExit(f"the server did not start: {log.read_text()}")
                yield int(found[1])
            finally:
                process.terminate()

    def medians(self, *timers: Timer) -> list[float]:
        """Runs the contenders in turn, again and again, and gives each one's median."""
        times: list[list[float]] = [[] for _ in timers]
        for _ in range(self.runs):
            for timer, seconds in zip(timers, times, strict=True):
                if sum(seconds) < SECONDS_EACH:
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


def duration(seconds: float) -> str:
    """Three digits, in a unit that suits them."""
    unit, scale = ("s", 1.0) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{float(f'{seconds * scale:.3g}'):g} {unit}"


def print_row(*cells: object) -> None:
    """One row of a Markdown table."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*names: str) -> None:
    """Starts a Markdown table."""
    print()
    print_row(*names)
    print_row(*["---"] * len(names))


def print_comparison_header() -> None:
    """Starts a table of `print_comparison` rows."""
    print_header("Work", "gridsolve", "Beside", "Its time", "Times as fast", "Goal")


def print_comparison(work: str, ours: float, peer: str, theirs: float, goal: float = 0) -> None:
    """Prints two times and their ratio, and marks a goal that is missed."""
    ratio = theirs / ours
    verdict = f"{goal:g}{'' if ratio >= goal else ', **missed**'}" if goal else ""
    print_row(
        work, duration(ours), peer, duration(theirs), f"{ratio:.{2 if ratio < 10 else 0}f}", verdict
    )
