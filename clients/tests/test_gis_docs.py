"""The two studies in docs/gis.md, on the outside data in GRIDSOLVE_DATA."""

import re

import geopandas as gpd
import numpy as np
import pyproj
import pytest
import rasterio
from scipy import sparse

from servers import ROOT

STUDY = re.compile(r"^```py\n(.*?)^```\n\n```text\n(.*?)^```", re.M | re.S)
MALAWI, SENEGAL = STUDY.findall((ROOT / "docs/gis.md").read_text())


@pytest.fixture
def run(data, binary_on_path, tmp_path, monkeypatch, capsys):
    for country in ("malawi", "senegal"):
        (tmp_path / country).symlink_to((data / country).resolve())
    monkeypatch.chdir(tmp_path)

    def run(code, printed):
        """Checks what a study prints, and runs it again on eight neighbours, as SciPy has them."""
        exec(code, {})
        assert capsys.readouterr().out.strip() == printed.strip()
        exec(code.replace("thresholds=", "metric='octile', thresholds="), names := {})
        return names

    return run


@pytest.mark.filterwarnings("error::gridsolve.gis.GisWarning")
def test_malawi_has_scipys_figures_by_district(run):
    demand = run(*MALAWI)["access"].summary.demand
    within = [843_659.7, 1_274_247.5, 2_112_437.8]
    assert (demand.total, demand.on_obstacles) == pytest.approx((4_140_429.4, 41.3), abs=0.06)
    assert demand.within == pytest.approx(within, abs=0.06)

    layers = gpd.list_layers("malawi.gpkg").name.tolist()
    assert layers == ["loads", "service_areas", "isochrones", "districts"]
    for layer in ("loads", "districts"):
        table = gpd.read_file("malawi.gpkg", layer=layer)
        assert table.within_60.sum() == pytest.approx(within[1], abs=0.06)


@pytest.mark.filterwarnings("error::gridsolve.gis.GisWarning")
def test_senegal_has_the_times_of_a_search_over_geodesic_steps(run):
    run(*SENEGAL)
    with rasterio.open("senegal/friction.tif") as file:
        costs = file.read(1).astype(float).ravel()
        cells = np.arange(costs.size).reshape(file.shape)
        lon, lat = np.array(file.xy(*np.divmod(cells.ravel(), file.width)))
        cities = gpd.read_file("senegal/cities.geojson").to_crs(file.crs).geometry
        sources = [cells[file.index(city.x, city.y)] for city in cities]
    pairs = [
        (cells[:, :-1], cells[:, 1:]),
        (cells[:-1], cells[1:]),
        (cells[:-1, :-1], cells[1:, 1:]),
        (cells[:-1, 1:], cells[1:, :-1]),
    ]
    a, b = (np.concatenate([pair[end].ravel() for pair in pairs]) for end in (0, 1))
    metres = pyproj.Geod(ellps="WGS84").inv(lon[a], lat[a], lon[b], lat[b])[2]
    steps = sparse.csr_array((metres * (costs[a] + costs[b]) / 2, (a, b)), (costs.size,) * 2)
    expected = sparse.csgraph.dijkstra(steps, directed=False, indices=sources, min_only=True)

    with rasterio.open("minutes.tif") as file:
        assert file.crs == "EPSG:4326"
        np.testing.assert_allclose(file.read(1).ravel(), expected, rtol=1e-5)
