"""`gis.coverage`, from features and rasters to layers."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pyproj
import pytest
import shapely
from rasterio.transform import Affine
from shapely import LineString, Point, box

from gridsolve import InvalidArgumentError, gis
from gridsolve.gis import _burn

pytestmark = pytest.mark.filterwarnings("error::gridsolve.gis.GisWarning")

# Shapes below count in cells of this grid: x is the column, and y the row.
GRID = gis.Grid.from_bounds((500_000, 5_000_000, 502_000, 5_002_000), 100, 32633)
CORNER = Point(0.5, 0.5)


def features(*shapes, crs=32633, **columns):
    placed = gpd.GeoSeries(shapes, crs=32633).affine_transform([100, 0, 0, -100, 5e5, 5_002_000])
    return gpd.GeoDataFrame(columns, geometry=placed.to_crs(crs))


def raster(values):
    return gis.Raster(np.broadcast_to(values, GRID.shape), GRID)


@pytest.fixture
def ask(client):
    def ask(stations=None, **options):
        stations = features(CORNER) if stations is None else stations
        return gis.coverage(client, stations, **{"grid": GRID} | options)

    return ask


def around(lon, lat, crs, size):
    x, y = pyproj.Transformer.from_crs(4326, crs, always_xy=True).transform(lon, lat)
    return gis.Grid.from_bounds((x - size, y - size, x + size, y + size), size / 50, crs)


@pytest.mark.parametrize("metric", ["octile", "euclidean"])
@pytest.mark.parametrize(
    "grid",
    [
        around(10.7, 59.9, 3857, 2e4),
        around(10.7, 59.9, 3857, 4e5),
        around(10.7, 59.9, 4326, 2),
        around(-74, 40.7, 2263, 3e4),
        around(100, 50, "ESRI:54009", 5e4),
        around(2.3, 48.8, 27572, 1e4),
        gis.Grid(32633, Affine(80, 60, 500_000, 60, -80, 5_000_000), (100, 100)),
        gis.Grid.from_bounds((178, -18, 182, -16), 0.02, 4326),
    ],
    ids=["Mercator", "wide Mercator", "degrees", "feet", "Mollweide", "grads", "rotated", "Fiji"],
)
def test_distances_are_metres_on_the_ground(client, grid, metric):
    def places(grid, rows, cols):
        return gpd.GeoSeries.from_xy(*grid.to_map(rows, cols), crs=grid.crs).to_crs(4326)

    station = places(grid, [grid.shape[0] / 2], [grid.shape[1] / 2])
    open_ground = gis.Raster(np.zeros(grid.shape), grid)
    answer = gis.coverage(client, station, obstacles=open_ground, metric=metric)

    row, col = answer.loads.loc[0, ["row", "col"]]
    rows, cols = row + np.array([0, 0, 0, 20, -20, 15]), col + np.array([0, 20, -20, 0, 0, 15])
    ends = places(answer.grid, rows + 0.5, cols + 0.5)
    expected = pyproj.Geod(ellps="WGS84").inv([ends.x[0]] * 6, [ends.y[0]] * 6, ends.x, ends.y)[2]
    np.testing.assert_allclose(answer.distances.values[rows, cols], expected, rtol=0.01)


def test_a_true_map_keeps_its_cell_size(ask):
    assert ask().distances.values[0, 10] == 1000
    assert ask(speeds=6, metric="chessboard").distances.values[10, 10] == pytest.approx(10)


def test_a_chosen_grid_that_stretches_says_by_how_much(ask):
    with pytest.warns(gis.GisWarning, match=r"off by \d+\.\d%") as caught:
        ask(grid=GRID.reprojected("ESRI:54009"))
    assert caught[0].filename == __file__


def test_a_globe_says_that_paths_do_not_go_around(ask):
    with pytest.warns(gis.GisWarning, match="do not cross"):
        ask(grid=gis.Grid.from_bounds((-180, -90, 180, 90), 2, 4326))


def test_a_traced_line_has_the_cells_that_it_passes_through(rng):
    rows, cols = np.indices((12, 17)).reshape(2, -1)
    squares = shapely.box(cols, rows, cols + 1, rows + 1)
    lines = shapely.linestrings(rng.random((200, 4, 2)) * [17, 12])
    cells, owners = _burn.trace(lines, (12, 17))
    for number, line in enumerate(lines):
        assert set(cells[owners == number]) == set(np.flatnonzero(line.intersects(squares)))


THIN = [
    LineString([(0, 20), (20, 0)]),
    LineString([(-5, 25), (25, -5)]),
    LineString([(10, -1), (10, 21)]),
    LineString([(0, 13.3), (20, 6.1)]),
    LineString([(0, 20), (20, 0)]).buffer(0.01),
]


@pytest.mark.parametrize("crs", [32633, 4326])
@pytest.mark.parametrize("wall", THIN)
def test_a_thin_barrier_does_not_leak(ask, wall, crs):
    distances = ask(barriers=features(wall, crs=crs), cut_corners=True).distances.values
    assert np.isnan(distances[-1, -1])
    assert np.isfinite(distances[3, 3])


@pytest.mark.parametrize("metric", ["manhattan", "octile"])
def test_a_thin_road_over_water_does_not_break(ask, metric):
    road = features(LineString([(0.5, 0.5), (19.5, 19.5)]), kmh=[60])
    answer = ask(land_cover=raster(1), speeds={1: 0}, roads=road, road_speeds="kmh", metric=metric)
    assert answer.distances.values[19, 19] == pytest.approx(3.8)


def test_a_cell_takes_its_fastest_road_and_no_slower_one(ask):
    lines = [LineString([(0, 0.5), (end, 0.5)]) for end in (4.5, 9.5, 19.5)]
    costs = ask(speeds=6, roads=features(*lines, v=[60, 30, 1]), road_speeds="v").costs.values
    np.testing.assert_allclose(costs[0, [2, 7, 15]], [0.001, 0.002, 0.01])


def test_a_road_bridges_a_barrier_only_where_they_cross(ask):
    river = {"speeds": 6, "road_speeds": 6, "barriers": features(LineString([(9.8, 0), (9.8, 20)]))}
    across = features(LineString([(0, 0.5), (20, 0.5)]))
    assert ask(roads=across, **river).distances.values[0, 19] == pytest.approx(19)
    assert np.isnan(ask(roads=across, bridges=False, **river).distances.values[0, 19])
    with pytest.warns(gis.GisWarning, match="close 11 cells of roads"):
        bank = ask(roads=features(LineString([(9.2, 5.5), (9.2, 15.5)])), **river)
    assert np.isnan(bank.distances.values[0, 19])


def test_slope_slows_walkers_but_not_drivers(ask):
    hill = {"elevations": raster(10.0 * np.arange(20)), "land_cover": raster(1)}

    def minutes(mode, **options):
        speeds = pd.DataFrame({"Class": [1], "Speed": [6], "Mode": [mode]})
        return ask(speeds=speeds, **hill, **options).distances.values[0, 10]

    assert minutes("walking") == pytest.approx(10 * np.exp(0.35))
    assert minutes("walking", toward_stations=True) == pytest.approx(10)
    assert minutes("Motorized") == pytest.approx(10)


def test_weights_at_points_and_in_polygons_keep_their_total(ask):
    shapes = Point(3.5, 1.5), Point(3.6, 1.6), box(10, 10, 12, 15), box(7.1, 7.1, 7.2, 7.2)
    answer = ask(weights=features(*shapes, crs=4326, n=[1, 2, 50, 7]), weight_column="n")
    expected = np.zeros(GRID.shape)
    expected[1, 3], expected[10:15, 10:12], expected[7, 7] = 3, 5, 7
    np.testing.assert_allclose(answer.weights, expected)
    assert answer.summary.demand.total == pytest.approx(60)


def test_districts_keep_their_rows_and_columns(ask):
    halves = features(
        box(10, 0, 20, 20), box(0, 0, 10, 20), crs=4326, name=["E", "W"], Total=[1, 2]
    )
    answer = ask(zones=halves.set_axis([7, 3]), thresholds=[1000], metric="manhattan")
    table = answer.districts[["name", "Total_input", "total", "within_1000"]]
    assert table.to_dict("split")["data"] == [["E", 1, 200, 1], ["W", 2, 200, 65]]
    assert table.index.tolist() == [7, 3]


def test_a_raster_of_zones_gives_polygons(ask):
    districts = ask(zones=raster(np.repeat([30, np.nan, 4, 4], 5))).districts
    assert districts.zone.tolist() == [4, 30]
    assert districts.geom_equals(features(box(10, 0, 20, 20), box(0, 0, 5, 20))).all()


def test_polygons_hold_the_cells_that_they_stand_for(ask):
    stations = features(CORNER, box(15, 15, 16, 16), CORNER, name=["a", "b", "idle"])
    answer = ask(stations, thresholds=[300, 900], include_backup=True)
    areas = answer.service_areas
    assert areas.name.tolist() == ["a", "b", "idle"]
    assert (areas.area.fillna(0) / 1e4).tolist() == areas.cells.tolist()
    assert areas.geometry[1].contains(answer.loads.geometry[1])
    assert answer.backup_distances.values[0, 0] == 0
    counts = [(answer.distances.values <= limit).sum() for limit in (300, 900)]
    assert (answer.isochrones.area / 1e4).tolist() == answer.isochrones["within"].tolist() == counts
    assert answer.isochrones.is_valid.all()


def test_routes_are_as_long_as_their_distances(ask):
    walls = features(LineString([(5.5, 0), (5.5, 12)]), box(15.5, 15.5, 19.5, 19.5).exterior)
    homes = features(Point(10.5, 0.5), CORNER, Point(17.5, 17.5), id=["far", "here", "walled"])
    routes = ask(barriers=walls, destinations=homes).routes.set_index("id")
    np.testing.assert_allclose(routes.length, routes["distance"])
    assert routes.station.tolist() == [0, 0, -1]
    assert not routes.geometry["far"].intersects(walls.geometry[0])
    assert Point(routes.geometry["far"].coords[-1]) == homes.geometry[0]


def test_sites_keep_their_candidates_columns_and_join_the_loads(ask, tmp_path):
    villages = features(Point(3.5, 15.5), Point(15.5, 3.5), crs=4326, name=["Ås", "=Bø"], n=[5, 9])
    people = {"weights": villages, "weight_column": "n"}
    answer = ask(siting=gis.Siting(1, 50, candidates=villages), destinations=villages, **people)
    assert answer.sites[["name", "station"]].to_numpy().tolist() == [["=Bø", 1]]
    assert answer.loads.new.tolist() == [False, True]
    assert answer.arrays.sites.after == 9
    anywhere = ask(siting=gis.Siting(1, 50), **people).sites
    assert anywhere.geometry.tolist() == features(Point(15.5, 3.5)).geometry.tolist()

    answer.to_geopackage(path := tmp_path / "plan.gpkg")
    assert gpd.list_layers(path).name.tolist() == ["loads", "service_areas", "sites", "routes"]
    answer.to_geopackage(path, ["sites"])
    assert gpd.read_file(path).name.tolist() == ["=Bø"]
    assert list(tmp_path.iterdir()) == [path]


def test_misplaced_stations_are_named_skipped_or_snapped(ask):
    stations = features(Point(-3, 4), Point(9.5, 9.5), None, CORNER, wait=[1, 2, 3, 4])
    lake = {"barriers": features(box(9.2, 9.2, 9.8, 9.8)), "delays": "wait"}
    says = "rows 0, 2 are blank or outside the grid; rows 1 are on obstacles"
    with pytest.raises(InvalidArgumentError, match=says):
        ask(stations, **lake)
    with pytest.warns(gis.GisWarning, match=says):
        answer = ask(stations, skip_misplaced=True, **lake)
    assert (answer.loads.index.tolist(), answer.distances.values[0, 0]) == ([3], 4)
    assert ask(stations[1:2], snap_distance=100, **lake).loads.row.tolist() == [8]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("name,x,y\nCafé Å,500150.5,5001950\n", "utf-8-sig"),
        ("name;East;North\r\nCafé Å;500150,5;5001950\r\n;;\r\n", "cp1252"),
        ("name\tX\tY\r\nCafé Å\t500150,5\t5001950\r\n", "utf-16"),
        ('"name", "Latitude", "Longitude"\r"Café Å", 45.17103, 15.0019\r', "utf-8"),
    ],
)
def test_tables_are_read_as_spreadsheets_save_them(ask, tmp_path, text, encoding):
    (path := tmp_path / "Stations.CSV").write_bytes(text.encode(encoding))
    assert ask(path).loads[["name", "row", "col"]].to_numpy().tolist() == [["Café Å", 0, 1]]


def test_utf8_is_never_taken_for_windows_text(ask, tmp_path):
    names = ["机掂范挎" * 4, "Nkulé"]
    rows = "".join(f"500150,5001950,{name}\n" for name in names)
    (path := tmp_path / "stations.csv").write_bytes(f"x,y,name\n{rows}".encode())
    assert ask(path).loads.name.tolist() == names


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("", "not a table"),
        ("a,b\n1,2\n", "lon and lat, or x and y"),
        ("x;y\n500.150;5001950\n", "thousands"),
        ("x,y\n500150,north\n", "'north' in column 'y', row 0"),
        ("x,y\n500150,5,5001950,5\n", "more fields"),
        ("lon,lat\n45.17,15.00\n", "check their coordinate system"),
    ],
)
def test_a_doubtful_table_is_refused(ask, tmp_path, text, says):
    (path := tmp_path / "stations.csv").write_text(text)
    with pytest.raises(InvalidArgumentError, match=says):
        ask(path)


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"grid": None}, "from_bounds"),
        ({"land_cover": raster(1)}, "needs speeds"),
        ({"land_cover": raster(np.arange(20) % 4), "speeds": {1: 5}}, "land_cover: 0, 2, 3"),
        ({"land_cover": raster(1), "speeds": {1: -5}}, "from 0 up"),
        (
            {"land_cover": raster(1), "speeds": pd.DataFrame({"class": 1, "speed": [4, 5]})},
            "disagree",
        ),
        ({"costs": raster(1), "speeds": 5}, "not both"),
        ({"roads": features(THIN[0]), "road_speeds": 50}, "needs speeds or costs"),
        ({"roads": features(THIN[0]), "road_speeds": "kmh", "speeds": 5}, "no column 'kmh'"),
        ({"weights": raster(1), "weight_column": "n"}, "points or polygons"),
        ({"zones": raster(0.5)}, "not a whole number"),
        ({"zones": features(box(30, 30, 40, 40))}, "no polygon"),
        ({"destinations": [(1, 2)]}, "is a list"),
    ],
)
def test_bad_input_is_named(ask, options, says):
    with pytest.raises(InvalidArgumentError, match=says):
        ask(**options)


def test_delays_are_not_ignored_for_want_of_their_places(client):
    with pytest.raises(InvalidArgumentError, match="delays needs stations"):
        gis.coverage(client, grid=GRID, delays=2)
    with pytest.raises(InvalidArgumentError, match="delays needs candidates"):
        gis.coverage(client, grid=GRID, siting=gis.Siting(1, 100, delays=2))


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"weights": raster(1), "obstacles": raster(np.arange(20) > 14)}, "25.0% of the weight"),
        ({"weights": features(box(15, 0, 35, 5), crs=4326)}, r"0\.75\d* of the weights' total"),
        ({"zones": features(box(0, 0, 9, 9), box(8, 0, 20, 5))}, "overlap in 5 cells"),
        ({"zones": features(box(0, 0, 30, 9))}, "only inside the grid"),
        ({"zones": features(box(0, 0, 9, 9), box(12, 12, 12.1, 12.1))}, "rows 1 hold no cell"),
        ({"stations": features()}, "stations has no rows"),
        ({"elevations": raster(np.repeat([5, np.nan], 10))}, "200 open cells"),
        ({"barriers": features(box(30, 30, 40, 40))}, "all barriers lie outside"),
        ({"barriers": features(THIN[0]).set_crs(None, allow_override=True)}, "no coordinate"),
    ],
)
def test_what_may_be_wrong_is_said(ask, tmp_path, options, says):
    with pytest.warns(gis.GisWarning, match=says):
        answer = ask(**options)
    answer.to_geopackage(tmp_path / "all.gpkg")
