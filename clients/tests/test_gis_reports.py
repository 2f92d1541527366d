"""The kinds of file that people report to other tools: `gis` reads each right, or refuses it.

The cases are those of the command line, in GRIDSOLVE_DATA, with its flags as arguments.
"""

import json
import re

import geopandas as gpd
import numpy as np
import pytest

from gridsolve import InvalidArgumentError, gis

ARGUMENTS = {
    "--costs": "costs",
    "--land-cover": "land_cover",
    "--speeds": "speeds",
    "--elevations": "elevations",
    "--weights": "weights",
    "--zones": "zones",
    "--stations": "stations",
    "--delay-column": "delays",
    "--metric": "metric",
}
RIGHT = """
    aux-xml-nodata cycling-slope date-line datum-degrees datum-projected delay-unit esri-json
    fill-value friction-default friction-unit geopackage gps-places heights-unit latlon-on-prj
    latlon-unsupported-crs mask-band mask-band-2 name-column other-raster
    outline-places people-density people-other-grid placeholder-place scale-offset south-up
    speed-unit tile-mosaic travel-mode void-heights workbook xy-degrees zone-outlines
""".split()  # noqa: SIM905
REFUSED = {
    "people-column": "weight_column='population'",
    "zero-padding": 'nodata={"costs": 0}',
    "dms-places": "is not a number",
    "hemisphere-letters": "is not a number",
    "tag-row": "is not a number",
    "wkb-column": "needs the columns lon and lat",
    "survey-point": "needs the columns lon and lat",
    "nodata-rounded": "no coordinate system",
    "zipped-places": "inside an archive",
    "nested-json": "GDAL",
    "overpass-json": "GDAL",
    "grass-ascii": "no coordinate system",
    "xyz-as-matrix": "no coordinate system",
    "palette-transparency": "no coordinate system",
}

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")


@pytest.fixture
def run(client, data, monkeypatch):
    lines = (data / "reports/cases.jsonl").read_text().splitlines()
    cases = {case["name"]: case for case in map(json.loads, lines)}

    def run(name):
        monkeypatch.chdir(data / "reports" / name)
        _, *words = cases[name]["args"]
        options = {} if words[0].startswith("--") else {"grid": words.pop(0)}
        if "--skip-misplaced" in words:
            options["skip_misplaced"] = bool(words.pop(words.index("--skip-misplaced")))
        flags = dict(zip(words[::2], words[1::2], strict=True))
        if "--thresholds" in flags:
            options["thresholds"] = [float(flags.pop("--thresholds"))]
        if "--station" in flags:
            row, col = np.array(flags.pop("--station").split(","), float) + 0.5
            grid = gis.read_raster(next(iter(flags.values()))).grid
            options["stations"] = gpd.GeoSeries.from_xy(*grid.to_map([row], [col]), crs=grid.crs)
        options |= {ARGUMENTS[flag]: value for flag, value in flags.items()}
        return cases[name], gis.coverage(client, destinations=options["stations"], **options)

    return run


@pytest.mark.parametrize("name", RIGHT)
@pytest.mark.filterwarnings("ignore:.*as skip_misplaced asks")
def test_it_is_read_right(run, name):
    case, answer = run(name)
    summary, near = answer.summary, {"rel": case.get("tolerance", 1e-4)}
    for field, value in case.get("cells", {}).items():
        assert getattr(summary.cells, field) == pytest.approx(value, **near)
    assert case.get("stations", summary.stations) == summary.stations
    assert case.get("unit", answer.unit) == answer.unit
    if "station" in case:
        assert answer.loads[["row", "col"]].iloc[0].tolist() == case["station"]
    for path, value in case.get("expect", {}).items():
        first, second, *rest = path.split(".")
        if first == "summary":
            found = getattr(summary.demand, rest[0])
            assert np.ravel(found)[0] == pytest.approx(value, **near)
        elif first == "station_loads":
            assert answer.routes["station_name"].iloc[int(second)] == value
        elif rest[0] == "demand":
            assert answer.districts[rest[1]][int(second)] == pytest.approx(value, **near)


@pytest.mark.parametrize("name", REFUSED)
def test_it_is_refused_by_its_cause(run, name):
    with pytest.raises(InvalidArgumentError, match=re.escape(REFUSED[name])):
        run(name)
