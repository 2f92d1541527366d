"""Matrices, access scores, assignments and the fewest sites, beside SciPy, pysal and HiGHS."""

import csv
import statistics
import warnings
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import gridsolve
import numpy as np
import pandas as pd
import rasterio
from access import fca
from scipy import sparse
from scipy.optimize import linprog
from scipy.sparse.csgraph import dijkstra

import inputs
from graphs import cell_numbers, step_graph
from harness import Bench, Timed, require
from inputs import Array
from tables import duration, print_comparison, print_comparison_header, print_header, print_row

# In minutes.
RADIUS = 60.0
SENEGAL = (631, 851)
# SciPy has every cell's distance from each source at once, so it is given this many at a time.
SCIPY_SOURCES = 50


@dataclass(frozen=True)
class Country:
    """The minutes to cross each cell, which are infinite outside it, and each cell's people."""

    name: str
    costs: Array
    people: Array

    def finer(self, times: int) -> "Country":
        """With each cell cut into `times` rows and columns."""
        costs, people = (
            grid.repeat(times, 0).repeat(times, 1) for grid in (self.costs, self.people)
        )
        return replace(self, costs=costs / times, people=people / times**2)

    def clinics(self, count: int) -> tuple[Array, Array]:
        """Cells that are drawn as people are, and capacities that are just enough in all."""
        random, people = np.random.default_rng(13), self.people.ravel()
        cells = random.choice(people.size, count, replace=False, p=people / people.sum())
        capacities = people.sum() * random.dirichlet(np.full(count, 2))
        return np.column_stack(np.unravel_index(cells, self.costs.shape)), capacities

    def options(self, clinics: int) -> dict[str, Any]:
        """What every call on it has. Corners are cut, as they are in SciPy's graph."""
        stations, capacities = self.clinics(clinics)
        ground = {"costs": self.costs, "metric": "octile", "cut_corners": True}
        return {**ground, "weights": self.people, "stations": stations, "capacities": capacities}


def _malawi(bench: Bench) -> Country:
    """Without slope, which SciPy's graph lacks."""
    if not bench.data:
        costs = 15 * np.exp(inputs.hills((196, 227), 2, seed=14) / 3).astype(float)
        costs[::25] = costs[:, ::25] = 1
        return Country("made-up land", costs, inputs.people(costs.shape).astype(float))
    classes, people = (_read(bench, name) for name in ("land_cover", "population"))
    costs = np.full(classes.shape, np.inf)
    with (bench.data / "malawi/speeds.csv").open() as file:
        for row in csv.DictReader(file):
            costs[classes == int(row["class"])] = 60 / float(row["speed"])
    return Country("Malawi", costs, np.where(np.isfinite(costs), np.nan_to_num(people), 0.0))


def _read(bench: Bench, name: str) -> Array:
    assert bench.data
    with rasterio.open(bench.data / f"malawi/{name}.tif") as raster:
        return np.asarray(raster.read(1), float)


def matrix(bench: Bench) -> None:
    """200 stations to 200 destinations on Senegal, as a whole call, beside SciPy's `dijkstra`."""
    name, costs = inputs.friction(bench.data, SENEGAL)
    stations, destinations = np.split(inputs.stations(np.zeros(SENEGAL), 400), 2)
    graph = step_graph(costs.astype(float), diagonals=True)
    sources, targets = cell_numbers(stations, costs), cell_numbers(destinations, costs)
    groups = np.split(sources, len(sources) // SCIPY_SOURCES)
    theirs = Timed(lambda: np.vstack([dijkstra(graph, indices=it)[:, targets] for it in groups]))
    with bench.client() as client:
        call = partial(client.matrix, costs=costs, stations=stations, destinations=destinations)
        octile, euclidean = (Timed(partial(call, metric=it)) for it in ("octile", "euclidean"))
        octile_time, euclidean_time, their_time = bench.medians(octile, euclidean, theirs)
    require(np.allclose(octile.result, theirs.result, rtol=1e-9, atol=0), "the matrix")
    print_comparison_header()
    print_comparison(f"200 x 200 on {name}", octile_time, "SciPy", their_time)
    print_comparison("The same under Euclid", euclidean_time, "SciPy, octile", their_time)


def nearest(bench: Bench) -> None:
    """The nearest 3 of 30 stations to each of 41 places on a held map, beside a whole search."""
    name, costs = inputs.friction(bench.data, SENEGAL)
    np.save(bench.scratch / "held.npy", costs)
    stations, places = np.split(inputs.stations(np.zeros(SENEGAL), 71), [30])
    print_header(f"One place on {name}", "Nearest 3 of 30", "A whole search", "Share")
    with bench.client("--grid", f"held={bench.scratch / 'held.npy'}") as client:
        for metric in ("octile", "euclidean"):
            options: dict[str, Any] = {"stations": stations, "metric": metric}
            options["costs"] = gridsolve.Named("held")
            whole = Timed(partial(client.coverage_totals, **options))
            call = partial(client.matrix, nearest=3, **options)
            each = [Timed(partial(call, destinations=[place])) for place in places]
            whole_time, *times = bench.medians(whole, *each)
            median = statistics.median(times)
            print_row(metric, duration(median), duration(whole_time), f"{median / whole_time:.2f}")


def _pairs(graph: sparse.csr_array, country: Country, stations: Array) -> pd.DataFrame:
    """Each station and cell that are within the radius."""
    times = dijkstra(graph, indices=cell_numbers(stations, country.costs), limit=RADIUS + 1e-9)
    station, cell = np.nonzero(np.isfinite(times))
    return pd.DataFrame({"origin": cell, "dest": station, "cost": times[station, cell]})


def access(bench: Bench) -> None:
    """2SFCA for 200 clinics on Malawi, as a whole call, beside SciPy and pysal's `access`."""
    country = _malawi(bench)
    options, graph = country.options(200), step_graph(country.costs, diagonals=True)
    demand = pd.DataFrame({"demand": country.people.ravel()}).rename_axis("geoid")
    supply = pd.DataFrame({"supply": options["capacities"]}).rename_axis("geoid")
    theirs = Timed(
        lambda: fca.two_stage_fca(demand, supply, _pairs(graph, country, options["stations"]))
    )
    with bench.client() as client, warnings.catch_warnings(action="ignore"):
        ours = Timed(lambda: client.coverage(access=gridsolve.Access([RADIUS]), **options))
        our_time, their_time = bench.medians(ours, theirs)
    scores = theirs.result.reindex(demand.index).fillna(0)
    require(np.allclose(ours.result.access.ravel(), scores, rtol=1e-9, atol=0), "2SFCA")
    print_comparison_header()
    print_comparison(f"2SFCA, 200 clinics in {country.name}", our_time, "SciPy, access", their_time)


def _with_highs(country: Country, stations: Array, capacities: Array) -> dict[str, float]:
    """One linear programme, in which a unit that is served earns more than any chain of moves."""
    people = country.people.ravel()
    pairs = _pairs(step_graph(country.costs, diagonals=True), country, stations)
    pairs = pairs[people[pairs["origin"]] > 0]
    numbers, ones, times = np.arange(len(pairs)), np.ones(len(pairs)), pairs["cost"].to_numpy()
    ends = [(pairs["origin"], len(people)), (pairs["dest"], len(stations))]
    rows = sparse.vstack(
        [sparse.csr_array((ones, (it, numbers)), (n, len(pairs))) for it, n in ends]
    )
    prices = times - RADIUS * (len(stations) + 1)
    solve = Timed(lambda: linprog(prices, rows, np.r_[people, capacities]))
    seconds, amounts = solve(), solve.result.x
    return {"seconds": seconds, "served": amounts.sum(), "travel": amounts @ times}


def assignment(bench: Bench) -> None:
    """200 clinics on Malawi, as a whole call, beside HiGHS alone."""
    country = _malawi(bench)
    options, work = country.options(200), f"Assigning {country.name} to 200 clinics"
    with bench.client() as client:
        ours = Timed(
            lambda: client.coverage_totals(assignment=gridsolve.Assignment(RADIUS), **options)
        )
        (our_time,) = bench.medians(ours)
    peer = bench.once(work, partial(_with_highs, country, *country.clinics(200)))
    served = ours.result.summary.served
    found = [served.weight, served.weight * served.mean_distance]
    require(np.allclose(found, [peer["served"], peer["travel"]], rtol=1e-6), work)
    print_comparison_header()
    print_comparison(work, our_time, "HiGHS", peer["seconds"])


def assignment_large(bench: Bench) -> None:
    """500 clinics on Malawi in cells of 100 m, under the server's default limits."""
    country = _malawi(bench).finer(10)
    options = country.options(500)
    with bench.client() as client:
        ours = Timed(
            lambda: client.coverage_totals(assignment=gridsolve.Assignment(RADIUS), **options)
        )
        seconds = ours()
    print_header(f"Assigning {country.name} to 500 clinics", "Time", "Served")
    served = ours.result.summary.served.weight
    print_row(f"{country.costs.size:,} cells", duration(seconds), f"{served:,.0f}")


def fewest_sites(bench: Bench) -> None:
    """The fewest sites for 90% of Malawi, among every open cell."""
    country = _malawi(bench)
    print_header(f"90% of {country.name} within an hour", "Time", "Sites", "No fewer than")
    with bench.client() as client:
        for max_gap in (0.01, 0.0):
            siting = gridsolve.Siting(
                radius=RADIUS, goal="fewest_sites", share=0.9, max_gap=max_gap
            )
            call = partial(client.coverage_totals, costs=country.costs, weights=country.people)
            ours = Timed(partial(call, siting=siting, metric="octile"))
            seconds, sites = ours(), ours.result.sites
            print_row(
                f"To a gap of {max_gap:g}", duration(seconds), int(sites.after), int(sites.bound)
            )
