"""Times gridsolve beside other libraries, checks that the answers agree, and prints Markdown."""

import argparse
import os
import platform
import tempfile
from importlib.metadata import version
from pathlib import Path

import catchment_peers
import coverage_peers
import dask_travel
import demand_peers
import direction_peers
import file_peers
import game_peers
import geodesic_peers
import map_peers
import scaling
import service
import siting_peers
import stones_cliffs
import stones_peers
import transport_peers
import travel_peers
from harness import Bench

PARTS = {
    part.__name__.replace("_", "-"): part
    for part in (
        coverage_peers.summaries,
        coverage_peers.summary_calls,
        coverage_peers.shapes,
        coverage_peers.oblong,
        coverage_peers.oblong_steps,
        coverage_peers.open_ground,
        coverage_peers.python_call,
        geodesic_peers.geodesics,
        geodesic_peers.straight_options,
        file_peers.files,
        travel_peers.search,
        travel_peers.travel,
        travel_peers.travel_options,
        travel_peers.travel_cliffs,
        travel_peers.isochrone,
        travel_peers.travel_growth,
        direction_peers.direction_accuracy,
        direction_peers.direction_speed,
        direction_peers.direction_growth,
        map_peers.held_isochrone,
        dask_travel.dask,
        demand_peers.demand,
        catchment_peers.matrix,
        catchment_peers.nearest,
        catchment_peers.access,
        catchment_peers.assignment,
        catchment_peers.assignment_large,
        catchment_peers.fewest_sites,
        siting_peers.siting_proof,
        siting_peers.siting_gap,
        siting_peers.siting_large,
        stones_peers.stones_128,
        stones_peers.stones_256,
        stones_peers.stones_512,
        stones_peers.stones_bounds,
        stones_peers.stones_row,
        stones_peers.lemon_rules,
        stones_cliffs.stones_twins,
        stones_cliffs.stones_tenfold,
        stones_cliffs.stones_diagonals,
        transport_peers.transport_64,
        transport_peers.transport_large,
        transport_peers.transport_points,
        transport_peers.transport_batch,
        transport_peers.transport_shares,
        transport_peers.transport_costs,
        game_peers.game,
        service.small_calls,
        service.latency,
        scaling.threads,
        scaling.ten_times,
        scaling.stones_growth,
        scaling.stones_threads,
    )
}
LIBRARIES = ("numpy", "scipy", "opencv-python-headless", "ortools", "POT", "grpcio")


def main() -> None:
    """Runs the parts that the command line names, or all of them."""
    parser = argparse.ArgumentParser(
        prog="benches/peers/run",
        description=__doc__,
        epilog="parts:\n"
        + "\n".join(f"  {name:19} {part.__doc__}" for name, part in PARTS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help="what to run; the default is all")
    parser.add_argument(
        "--data", type=Path, help="a folder of public data; the default makes inputs"
    )
    parser.add_argument("--runs", type=int, default=7, help="the most runs of each contender")
    parser.add_argument(
        "--seconds", type=float, default=10, help="the time after which one is not run again"
    )
    parser.add_argument("--cache", type=Path, help="a file that keeps the slowest peers' results")
    parser.add_argument("--server", type=Path, help="a built gridsolve, with --worker")
    parser.add_argument("--worker", type=Path, help="a built benches/worker; cargo is then not run")
    parser.add_argument("--lemon", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no part is called {', '.join(sorted(unknown))}; --help lists them")
    if options.runs < 1 or not options.seconds > 0:
        parser.error("--runs and --seconds must be above 0")
    if not (options.server and options.worker):
        parser.error("--server and --worker go together")

    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    print(", ".join(f"{library} {version(library)}" for library in LIBRARIES))
    with tempfile.TemporaryDirectory() as scratch:
        programs = options.server, options.worker, options.lemon
        bench = Bench(
            *programs, Path(scratch), options.data, options.runs, options.seconds, options.cache
        )
        for name in options.parts or PARTS:
            PARTS[name](bench)


if __name__ == "__main__":
    main()
