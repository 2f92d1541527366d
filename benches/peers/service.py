"""Small calls over loopback: their rate, and their latency beside a large call."""

import statistics
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import product

import gridsolve

from harness import Bench
from tables import (
    duration,
    print_comparison,
    print_comparison_header,
    print_header,
    print_row,
)

EXAMPLES = ("stones", "coverage", "game")
LARGE_CALL_SECONDS = 6


def small_calls(bench: Bench) -> None:
    """The contract's three examples beside the server's own health check, and in JSON."""
    print_comparison_header()
    with bench.server() as port, ExitStack() as stack:
        workers = [
            stack.enter_context(
                bench.worker(
                    task="calls", port=port, method=method, json=json, callers=32, seconds=0.5
                )
            )
            for method, json in [("health", False), *product(EXAMPLES, (False, True))]
        ]
        health, *times = bench.medians(*workers)
    for method, grpc, json in zip(EXAMPLES, times[::2], times[1::2], strict=True):
        work = f"The {method} example, {1 / grpc:,.0f} calls a second"
        print_comparison(work, grpc, "health check", health)
        print_comparison(f"The same in JSON, {1 / json:,.0f} calls a second", json, "gRPC", grpc)


def latency(bench: Bench) -> None:
    """The 99th percentile of one small call at a time, alone and while a large one runs."""
    print_header("Example", "p99 alone", "p99 while a large coverage uses every core")
    with bench.server() as port, ThreadPoolExecutor(1) as pool:
        alone = [_p99(bench, port, method) for method in EXAMPLES]
        large = pool.submit(_large_call, port)
        beside = [_p99(bench, port, method) for method in EXAMPLES]
        if large.done():
            large.result()
            raise SystemExit("the large call ended before the small ones")
    for method, *times in zip(EXAMPLES, alone, beside, strict=True):
        print_row(method, *map(duration, times))


def _p99(bench: Bench, port: int, method: str) -> float:
    with bench.worker(task="calls", port=port, method=method, callers=1, seconds=0.4) as worker:
        figures = []
        for _ in range(3):
            worker()
            figures.append(float(worker.figures["p99"]))
    return statistics.median(figures)


def _large_call(port: int) -> None:
    side = 2**18
    stations = [(cell * 257 % side, cell * 40_503 % side) for cell in range(1000)]
    with gridsolve.Client(f"127.0.0.1:{port}") as client, suppress(gridsolve.DeadlineExceededError):
        client.coverage_totals(
            gridsolve.Sparse((side, side)),
            stations=stations,
            metric="octile",
            timeout=LARGE_CALL_SECONDS,
        )
