"""Demand and siting, held against sums and trials over the distance grid."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import gridsolve
from gridsolve import Siting

SHAPE = (12, 15)
STATIONS = [(0, 0), (11, 3), (5, 14)]


@pytest.fixture
def weights(rng):
    return rng.uniform(0, 9, SHAPE)


def test_flat_tables_equal_pandas_sums_over_the_cells(client, rng, weights):
    zones = rng.choice([-1, 4, 2**40], SHAPE)
    answer = client.coverage(
        stations=STATIONS,
        weights=weights,
        zones=zones,
        thresholds=[3, 7.5],
        include_nearest=True,
        include_backup=True,
        include_station_loads=True,
    )
    cells = {
        "zone": zones,
        "station": answer.nearest,
        "total": weights,
        "within_3": weights * (answer.distances <= 3),
        "within_7.5": weights * (answer.distances <= 7.5),
        "if_closed_within_7.5": weights * (answer.backup_distances <= 7.5),
    }
    cells = pd.DataFrame({name: values.ravel() for name, values in cells.items()})
    sums = ["total", "within_3", "within_7.5"]

    loads = pd.DataFrame(answer.table("station_loads")).set_index("station")
    assert list(loads)[:5] == ["row", "col", "cells", "buildings", "total"]
    np.testing.assert_array_equal(loads[["row", "col"]], STATIONS)
    closed = [*sums, "if_closed_within_7.5"]
    np.testing.assert_allclose(loads[closed], cells.groupby("station")[closed].sum())

    table = pd.DataFrame(answer.table("zones")).set_index("zone")
    assert list(table.index) == [4, 2**40]
    np.testing.assert_allclose(table[sums], cells[cells.zone >= 0].groupby("zone")[sums].sum())

    demand = answer.summary.demand
    assert (demand.total, *demand.within) == pytest.approx(cells[sums].sum().tolist())
    assert demand.mean_distance == pytest.approx(np.average(answer.distances, weights=weights))


def test_loads_keep_their_fields_unless_demand_is_asked_for(client):
    totals = client.coverage_totals([[1, 2]], include_station_loads=True)
    assert totals.station_loads.dtype.names == ("position", "cells", "buildings")
    assert totals.summary.demand is None
    assert pd.DataFrame(totals.table("station_loads")).to_dict("records") == [
        {"station": 0, "row": 0, "col": 0, "cells": 2, "buildings": 1}
    ]


def test_a_mean_over_nothing_is_none_or_nan(client):
    totals = client.coverage_totals([[1, 3, 0]], weights=[[0, 2, 5]], zones=[[0, 0, 0]])
    assert totals.summary.demand == gridsolve.Demand(7, 2, 0, None, (), None, None)
    assert np.isnan(totals.table("zones")["mean_distance"]).all()


@pytest.mark.parametrize("goal", ["most_covered", "least_distance"])
def test_siting_chooses_the_best_of_all_pairs(client, rng, weights, goal):
    candidates, delays = rng.integers(0, SHAPE, (7, 2)), rng.uniform(0, 3, 7)

    def value(chosen):
        cells, late = [*STATIONS[:1], *candidates[chosen]], [0, *delays[chosen]]
        distances = client.coverage(0 * weights, stations=cells, delays=late).distances
        return (
            weights * (distances <= 6 if goal == "most_covered" else distances.clip(0, 6))
        ).sum()

    siting = Siting(2, 6, goal, candidates, delays)
    answer = client.coverage(stations=STATIONS[:1], weights=weights, siting=siting)
    values = [value(list(pair)) for pair in combinations(range(7), 2)]
    sites, best = answer.sites, max(values) if goal == "most_covered" else min(values)
    assert (sites.before, sites.after, sites.bound) == pytest.approx((value([]), best, best))
    assert value(sites.candidate_indices) == pytest.approx(best)
    assert (sites.optimal, sites.gap, answer.summary.stations) == (True, 0, 3)
    table = pd.DataFrame(answer.table("sites"))
    np.testing.assert_array_equal(table[["row", "col"]], candidates[table.candidate])


def test_spacing_gives_the_candidates(client):
    siting = {"count": 1, "radius": 1, "spacing": 3, "goal": "most-covered", "max_gap": 0.01}
    sites = client.coverage_totals(weights=[[0, 0, 1, 0, 2, 2, 0]], siting=siting).sites
    assert (sites.positions.tolist(), sites.after) == ([[0, 3]], 3)


@pytest.mark.parametrize(
    ("options", "field"),
    [
        ({"thresholds": [2, 1]}, "thresholds"),
        ({"thresholds": [[1]]}, "thresholds"),
        ({"weights": [[1, -1]]}, "weights"),
        ({"siting": Siting(1, 1, candidates=[])}, "siting.candidates"),
        ({"siting": Siting(1.5, 1)}, "siting.count"),
        ({"siting": Siting(1, 1, spacing=0)}, "siting.spacing"),
        ({"siting": Siting(1, 1, goal="best")}, "siting.goal"),
        ({"siting": Siting(1, 1, delays=2)}, "siting.delays"),
        ({"siting": Siting(1, None)}, "siting.radius"),
    ],
)
def test_a_refusal_names_its_field(client, options, field):
    with pytest.raises(gridsolve.InvalidArgumentError) as refusal:
        client.coverage([[1, 0]], **options)
    assert refusal.value.field.startswith(field)
