"""`gis.coverage`, from features and rasters to layers."""

from dataclasses import replace

import access
import geopandas as gpd
import numpy as np
import pandas as pd
import pulp
import pyproj
import pytest
import shapely
from rasterio.transform import Affine
from shapely import LineString, MultiPoint, Point, box
from spopt import locate

import gridsolve
import maps
from gridsolve import Change, InvalidArgumentError, gis
from gridsolve.gis import _burn
from maps import CORNER, GRID, asking, features, raster

pytestmark = pytest.mark.filterwarnings("error::gridsolve.gis.GisWarning")


@pytest.fixture
def ask(client):
    return asking(client)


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
        gis.Grid(32633, Affine(80, 0, 500_000, 0, 80, 5_000_000), (100, 100)),
        around(-2, 53, 27700, 1e4),
        around(30, 85, 3995, 9e5),
        gis.Grid.from_bounds((178, -18, 182, -16), 0.02, 4326),
    ],
    ids=[
        "Mercator",
        "wide Mercator",
        "degrees",
        "feet",
        "Mollweide",
        "grads",
        "south up",
        "Britain",
        "polar",
        "Fiji",
    ],
)
def test_distances_are_metres_on_the_ground(client, grid, metric):
    def places(grid, rows, cols):
        return gpd.GeoSeries.from_xy(*grid.to_map(rows, cols), crs=grid.crs).to_crs(4326)

    station = places(grid, [grid.shape[0] / 2], [grid.shape[1] / 2])
    open_ground = gis.Raster(np.zeros(grid.shape), grid)
    answer = gis.coverage(client, station, obstacles=open_ground, metric=metric)
    assert answer.grid.crs == grid.crs

    row, col = answer.loads.loc[0, ["row", "col"]]
    rows, cols = row + np.array([0, 0, 0, 20, -20, 15]), col + np.array([0, 20, -20, 0, 0, 15])
    ends = places(answer.grid, rows + 0.5, cols + 0.5)
    expected = pyproj.Geod(ellps="WGS84").inv([ends.x[0]] * 6, [ends.y[0]] * 6, ends.x, ends.y)[2]
    np.testing.assert_allclose(answer.distances.values[rows, cols], expected, rtol=0.01)
    # The service's latitude and longitude are PROJ's, whatever the datum.
    place = answer.arrays.station_loads[["lon", "lat"]][0].tolist()
    assert pyproj.Geod(ellps="WGS84").inv(*place, ends.x[0], ends.y[0])[2] < 1
    (area,) = answer.service_areas.geometry
    assert area.symmetric_difference(box(*answer.grid.bounds)).area < 1e-4 * area.area


def test_a_true_map_keeps_its_cell_size(ask):
    assert ask().distances.values[0, 10] == 1000
    assert ask(speeds=6, metric="chessboard").distances.values[10, 10] == pytest.approx(10)


def test_the_default_is_travel_in_any_direction(ask):
    assert ask().distances.values[5, 12] == pytest.approx(1300)
    assert ask(speeds=6).distances.values[5, 12] == pytest.approx(13, rel=0.03)


def test_a_site_plan_has_its_own_lengths(client):
    crs = 'LOCAL_CS["site",UNIT["foot",0.3048],AXIS["x",EAST],AXIS["y",NORTH]]'
    grid = gis.Grid.from_bounds((0, 0, 100, 100), 10, crs)
    answer = gis.coverage(client, pd.DataFrame({"x": [5], "y": [95]}), grid=grid, thresholds=[4])
    assert answer.distances.values[0, 5] == pytest.approx(50 * 0.3048)
    assert answer.isochrones.area.tolist() == [300]


@pytest.mark.parametrize("west", [-180, 0])
def test_a_globe_joins_its_edges(client, west):
    grid = gis.Grid.from_bounds((west, -60, west + 360, 60), 2, 4326)
    station = pd.DataFrame({"lon": [west + 1], "lat": [1]})
    answer = gis.coverage(client, station, grid=grid, thresholds=[500_000])
    assert answer.distances.values[29, -1] == pytest.approx(222_600, rel=0.005)
    centres = shapely.points(*grid.to_map(*np.indices(grid.shape) + 0.5))
    inside = answer.isochrones.geometry[0].contains(centres)
    np.testing.assert_array_equal(inside, answer.distances.values <= 500_000)


@pytest.mark.parametrize("crs", ["ESRI:54009", "+proj=sinu +R=6371007.181"])
def test_a_stretched_map_keeps_its_cells_and_so_its_thin_rivers_and_roads(client, crs):
    grid = around(100, 50, crs, 5e4)
    station = gpd.GeoSeries.from_xy(*grid.to_map([50.5], [0.5]), crs=crs)
    river, road = np.ones(grid.shape), np.full(grid.shape, np.nan)
    river[:, 40], road[50, :70] = np.nan, 1
    for costs, reached in ((river, 40 * grid.shape[0]), (road, 70)):
        answer = gis.coverage(client, station, costs=gis.Raster(costs, grid))
        assert (answer.grid, answer.summary.cells.reached) == (grid, reached)


@pytest.mark.parametrize(
    "target", [GRID.reprojected(resolution=330), GRID.reprojected("ESRI:54009")]
)
def test_a_thin_obstacle_stays_closed_where_it_is_resampled(ask, target):
    wall = np.arange(20) == 9
    closed = (
        {"costs": raster(np.where(wall, np.nan, 1))},
        {"land_cover": raster(wall), "speeds": {0: 5, 1: 0}},
        {"land_cover": raster(0), "speeds": {0: 5}, "obstacles": raster(wall)},
    )
    ends = features(Point(4, 10), Point(15, 10))
    for ground in closed:
        routes = ask(ends[:1], destinations=ends, grid=target, **ground).routes
        assert routes.station.tolist() == [0, -1]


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
    bank = {"roads": features(LineString([(9.2, 5.5), (9.2, 15.5)])), **river}
    with pytest.raises(InvalidArgumentError, match=r"share 11 cells.*shared_cells"):
        ask(**bank)
    assert np.isnan(ask(shared_cells="barrier", **bank).distances.values[0, 19])
    assert np.isfinite(ask(shared_cells="road", **bank).distances.values[0, 19])


@pytest.mark.parametrize(
    "form", [lambda f: f, lambda f: f.to_crs(4326).geometry[0], lambda f: f.to_json(to_wgs84=True)]
)
def test_one_bridge_can_be_closed(ask, form):
    bridges = features(*(LineString([(0, row), (20, row)]) for row in (0.5, 10.5)))
    river = features(LineString([(9.8, 0), (9.8, 20)]))
    ground = {
        "speeds": 6,
        "roads": bridges,
        "road_speeds": 6,
        "barriers": river,
        "metric": "manhattan",
    }
    assert ask(**ground).distances.values[0, 19] == pytest.approx(19)
    flood = Change(form(features(Point(9.8, 0.5))), close=True)
    assert ask(changes=[flood], **ground).distances.values[0, 19] == pytest.approx(39)


@pytest.mark.parametrize(
    "grid",
    [around(-2, 53, 27700, 100), around(180, -17, 3460, 1e5), around(0, -90, 3031, 1e6)],
    ids=["old datum", "Fiji", "pole"],
)
def test_a_change_takes_the_cells_that_it_is_drawn_on(client, grid):
    shapes = Point(3.5, 3.5), LineString([(20.5, 50.5), (80.5, 50.5)]), box(45.2, 44.2, 55.8, 47.8)
    station, *walls = (gpd.GeoSeries([grid.place(shape)], crs=grid.crs) for shape in shapes)
    changes = [Change(wall, close=True) for wall in walls]
    answer = gis.coverage(client, station, grid=grid, changes=changes, metric="octile")
    closed = np.zeros(grid.shape, bool)
    closed[50, 20:81] = closed[44:48, 45:56] = True
    np.testing.assert_array_equal(np.isnan(answer.distances.values), closed)


def test_a_projection_that_the_service_lacks_is_refused_with_a_way_on(client):
    land = gis.Raster(np.ones((grid := around(20, 10, "ESRI:54052", 1e4)).shape), grid)
    station = pd.DataFrame({"lon": [20], "lat": [10]})
    with pytest.raises(InvalidArgumentError, match=r"reprojected\(4326\)"):
        gis.coverage(client, station, costs=land)
    answer = gis.coverage(client, station, costs=land, grid=grid.reprojected(4326))
    assert answer.summary.cells.max_distance == pytest.approx(14_500, rel=0.05)


def test_roads_on_costs_are_in_the_costs_unit_of_time(ask):
    road = {
        "roads": features(LineString([(0, 0.5), (20, 0.5)]), speed_mph=[10]),
        "road_speeds": "speed_mph",
    }
    answer = ask(costs=raster(1.0, "s/m"), delays=2, units={"delays": "min"}, **road)
    assert answer.unit == "s"
    assert answer.distances.values[0, 10] == pytest.approx(120 + 1000 / 4.4704)


@pytest.mark.parametrize(
    ("heading", "factor"),
    [
        ("speed", 1),
        ("Speed (km/h)", 1),
        ("speed_mph", 1.609344),
        ("SpeedMPH", 1.609344),
        ("speed [m/s]", 3.6),
        ("speed_m_s", 3.6),
        ("speed_mph_wet", 1.609344),
    ],
)
def test_a_speeds_heading_gives_its_unit(ask, heading, factor):
    speeds = pd.DataFrame({"class": [1], heading: [6]})
    answer = ask(land_cover=raster(1), speeds=speeds)
    assert answer.distances.values[0, 10] == pytest.approx(10 / factor)


def test_a_column_of_units_is_obeyed(ask):
    speeds = pd.DataFrame({"class": [1, 2], "speed": 1, "Unit": "m/s"})
    assert ask(land_cover=raster(1), speeds=speeds).costs.values[0, 0] == pytest.approx(1 / 60)
    with pytest.raises(InvalidArgumentError, match="m/s and mph"):
        ask(land_cover=raster(1), speeds=speeds.assign(Unit=["m/s", "mph"]))


@pytest.mark.parametrize(
    ("heading", "minutes"),
    [("wait", 6), ("s_wait_day", 6), ("delay_s", 0.1), ("Turnout (hours)", 360)],
)
def test_a_delays_heading_gives_its_unit(ask, heading, minutes):
    answer = ask(features(CORNER, **{heading: [6]}), speeds=5, delays=heading)
    assert answer.distances.values[0, 0] == pytest.approx(minutes)


def test_slope_slows_walkers_and_cyclists_but_not_drivers(ask):
    hill = {"elevations": raster(10.0 * np.arange(20)), "land_cover": raster(1), "metric": "octile"}

    def minutes(word, **options):
        speeds = pd.DataFrame({"Class": [1], "Speed": [6], "Mode": [word]})
        return ask(speeds=speeds, **hill, **options).distances.values[0, 10]

    assert minutes("walking") == minutes("On foot") == pytest.approx(10 * np.exp(0.35), rel=1e-3)
    assert minutes("walking", toward_stations=True) == pytest.approx(10, rel=1e-3)
    assert minutes("Motorized") == minutes("MOTORISED") == minutes("car") == pytest.approx(10)
    assert minutes("bike") == minutes(None, mode="bicycling") > 2 * minutes("walking")
    for word in ("flying", None):
        with pytest.raises(InvalidArgumentError, match="unknown mode for class 1"):
            minutes(word)


def test_every_point_of_a_multipoint_counts(ask):
    pair = features(MultiPoint([(0.5, 0.5), (19.5, 0.5)]), name=["chain"], n=[10])
    answer = ask(pair, weights=pair, weight_column="n", destinations=pair)
    assert answer.loads[["name", "col", "total"]].to_numpy().tolist() == [
        ["chain", 0, 5],
        ["chain", 19, 5],
    ]
    assert answer.routes.station.tolist() == [0, 1]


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
    station = features(CORNER, district_name=["Vale"], facility_name=["Mill"])
    routes = ask(station, barriers=walls, destinations=homes).routes.set_index("id")
    np.testing.assert_allclose(routes.length, routes["distance"])
    assert routes.station_name.fillna("").tolist() == ["Mill", "Mill", ""]
    assert routes.station.tolist() == [0, 0, -1]
    assert not routes.geometry["far"].intersects(walls.geometry[0])
    assert Point(routes.geometry["far"].coords[-1]) == homes.geometry[0]


def test_sites_keep_their_candidates_columns_and_join_the_loads(ask, tmp_path):
    villages = features(Point(3.5, 15.5), Point(15.5, 3.5), crs=4326, name=["Ås", "=Bø"], n=[5, 9])
    people = {"weights": villages, "weight_column": "n"}
    answer = ask(siting=gis.Siting(1, 50, candidates=villages), destinations=villages, **people)
    assert answer.sites[["name", "station"]].to_numpy().tolist() == [["=Bø", 1]]
    assert (answer.sites.gain.tolist(), answer.routes.station_name[1]) == ([9], "=Bø")
    assert answer.loads.new.tolist() == [False, True]
    assert answer.arrays.sites.after == 9
    anywhere = ask(siting=gis.Siting(1, 50), **people).sites
    assert anywhere.geometry.tolist() == features(Point(15.5, 3.5)).geometry.tolist()

    answer.to_geopackage(path := tmp_path / "plan.gpkg")
    assert gpd.list_layers(path).name.tolist() == ["loads", "service_areas", "sites", "routes"]
    assert gpd.read_file(path, layer="sites").name.tolist() == ["=Bø"]
    assert list(tmp_path.iterdir()) == [path]


def test_misplaced_stations_are_named_skipped_or_snapped(ask):
    stations = features(Point(-3, 4), Point(9.5, 9.5), None, CORNER, wait=[1, 2, 3, 4])
    lake = {"barriers": features(box(9.2, 9.2, 9.8, 9.8)), "delays": "wait"}
    with pytest.raises(InvalidArgumentError, match="rows 0, 2 are blank or outside the grid"):
        ask(stations, **lake)
    with pytest.raises(InvalidArgumentError, match=r"stations: row 1 .*obstacle.*snap_distance"):
        ask(stations.iloc[[3, 1]], **lake)
    with pytest.warns(gis.GisWarning) as caught:
        answer = ask(stations, skip_misplaced=True, **lake)
    assert [warning.filename for warning in caught] == [maps.__file__] * 2
    assert "rows 1 are on obstacles" in str(caught[1].message)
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
        ("lon,lat\n15.0019,45.17103\n999,999\n", "rows 1 are blank or outside"),
        ("lon,lat\n15.0019,45.17103\n15.0019,-45.17103\n", "rows 1 are blank or outside"),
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
        ({"zones": raster(0.5)}, "whole"),
        ({"zones": features(box(30, 30, 40, 40))}, "no polygon"),
        ({"destinations": [(1, 2)]}, "is a list"),
        ({"stations": features()}, "no rows"),
        ({"grid": gis.Grid(32633, Affine(80, 60, 5e5, 60, -80, 5e6), (9, 9))}, "rotated"),
        ({"barriers": features(box(30, 30, 40, 40))}, "all barriers lie outside"),
        ({"zones": features(box(0, 0, 9, 9), box(8, 0, 20, 5))}, "overlap in 5 cells"),
        ({"weights": features(CORNER, Population=[9])}, "weight_column='Population'"),
        ({"speeds": 50, "elevations": raster(0)}, "unknown mode"),
        (
            {
                "land_cover": raster(1),
                "speeds": pd.DataFrame({"class": [1], "speed (furlongs)": 4}),
            },
            "furlongs",
        ),
        ({"stations": features(CORNER, delay_s=[9]), "delays": "delay_s"}, "not known to be times"),
        ({"units": {"elevations": "ft"}}, "arguments that are given"),
        ({"costs": "name:land"}, "holds no 'land'"),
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
        ({"weights": raster(1), "obstacles": raster(np.arange(20) > 4)}, "75% lies on obstacles"),
        ({"weights": features(CORNER, box(15, 0, 35, 5), crs=4326)}, "rows 1 are blank or reach"),
        ({"zones": features(box(0, 0, 30, 9))}, "parts of rows 0 are off the grid"),
        ({"study_area": features(box(0, 0, 30, 9))}, "parts of rows 0 are off the grid"),
        (
            {"elevations": gis.Raster(np.ones((20, 10)), replace(GRID, shape=(20, 10)))},
            "200 open cells",
        ),
    ],
)
def test_a_part_is_left_out_only_if_that_is_asked_for(ask, tmp_path, options, says):
    with pytest.raises(InvalidArgumentError, match=f"{says}.*skip_misplaced"):
        ask(**options)
    with pytest.warns(gis.GisWarning, match=says):
        answer = ask(skip_misplaced=True, **options)
    answer.to_geopackage(tmp_path / "all.gpkg")


def test_a_district_with_no_cell_has_no_figures(ask):
    zones = features(box(0, 0, 2, 2), box(12, 12, 12.1, 12.1), box(30, 0, 40, 9), name=[*"abc"])
    districts = ask(zones=zones, thresholds=[100]).districts
    np.testing.assert_equal(districts.share_within_100.to_numpy(), [0.75, np.nan, np.nan])


def test_bare_coordinates_are_the_grids_own_or_degrees_whichever_is_on_it(ask):
    for crs in (32633, 4326):
        bare = features(Point(7.5, 3.5), crs=crs).set_crs(None, allow_override=True)
        assert ask(bare).loads[["row", "col"]].to_numpy().tolist() == [[3, 7]]


def test_a_file_of_several_layers_is_not_read_as_its_first(ask, tmp_path):
    for layer in ("clinics", "schools"):
        features(CORNER).to_file(tmp_path / "places.gpkg", layer=layer)
    with pytest.raises(InvalidArgumentError, match="layers clinics, schools"):
        ask(tmp_path / "places.gpkg")


def test_cells_outside_the_study_area_are_crossed_but_not_counted_drawn_or_chosen(ask):
    area = features(box(10, 0, 15, 4), crs=4326)
    people = np.ones(GRID.shape)
    people[19, 19] = 500
    answer = ask(study_area=area, thresholds=[1100], metric="manhattan", weights=raster(people))
    demand = answer.summary.demand
    assert (demand.total, demand.within, demand.farthest) == (20, (3,), (3, 14))
    assert np.isfinite(answer.distances.values).sum() == answer.loads.cells[0] == 20
    assert answer.isochrones.area[0] == pytest.approx(3e4, rel=1e-3)
    assert answer.service_areas.area[0] == pytest.approx(20e4, rel=1e-3)
    sites = ask(
        study_area=area, weights=raster(people), siting=gis.Siting(1, 2000, "least_distance")
    ).sites
    assert sites.within(area.to_crs(32633).geometry[0]).all()


@pytest.mark.usefixtures("binary_on_path")
def test_a_held_grid_stands_for_its_raster(client, rng, tmp_path):
    rasters = {
        "land_cover": raster(rng.integers(1, 3, GRID.shape, np.uint8)),
        "elevations": raster(rng.uniform(0, 9, GRID.shape)),
        "weights": raster(rng.uniform(0, 9, GRID.shape)),
        "zones": raster(np.arange(20, dtype=np.uint8) // 10),
    }
    for name, held in rasters.items():
        held.to_file(tmp_path / f"{name}.tif")
    stations = features(CORNER, Point(15.5, 12.5), crs=4326)
    others = {
        "speeds": {1: 3, 2: 5},
        "thresholds": [9],
        "barriers": features(LineString([(5.5, 0), (5.5, 12)])),
        "changes": [Change(features(box(9.1, 9.1, 11.9, 11.9)), cost_factor=3)],
    }
    expected = gis.coverage(client, stations, **rasters, **others)
    with gridsolve.local(grids={name: tmp_path / f"{name}.tif" for name in rasters}) as holder:
        answer = gis.coverage(holder, stations, **{n: f"name:{n}" for n in rasters}, **others)
        with pytest.raises(InvalidArgumentError, match="on other cells"):
            gis.coverage(holder, stations, costs="name:weights", grid=GRID.reprojected(4326))
    assert answer.grid == GRID
    np.testing.assert_allclose(answer.distances, expected.distances, rtol=1e-6)
    np.testing.assert_allclose(answer.districts.within_9, expected.districts.within_9, rtol=1e-6)
    assert answer.isochrones.geom_equals(expected.isochrones).all()


@pytest.mark.usefixtures("binary_on_path")
@pytest.mark.parametrize("unit", ["s/km", "minutes per cell", "km/h"])
def test_a_held_grids_unit_means_what_its_files_does(ask, tmp_path, unit):
    raster(6.0, unit).to_file(path := tmp_path / "land.tif")
    asked = {"stations": features(CORNER, wait_min=[2]), "delays": "wait_min"}
    expected = ask(costs=path, **asked)
    with gridsolve.local(grids={"land": path}) as holder:
        answer = gis.coverage(holder, costs="name:land", **asked)
    assert answer.unit == expected.unit
    np.testing.assert_allclose(answer.distances, expected.distances, rtol=1e-6)


def test_capacities_may_be_blank_and_give_served_weight_and_scores(ask):
    clinics = features(CORNER, Point(19.5, 19.5), beds=[2, None])
    people = {"weights": raster(1), "capacities": "beds", "metric": "manhattan"}
    answer = ask(clinics, assignment=gridsolve.Assignment(100), **people)
    assert answer.loads.served_weight.tolist() == [2, 3]
    assert answer.served.values.sum() == 5
    scored = ask(clinics[:1], access=gridsolve.Access(100), **people)
    assert scored.access.values[0, :3].tolist() == pytest.approx([2 / 3, 2 / 3, 0])


@pytest.fixture
def towns(rng):
    cells = rng.permutation(400)[:12]
    points = shapely.points(cells % 20 + 0.5, cells // 20 + 0.5)
    return features(*points, n=rng.integers(1, 99, 12)).set_axis(
        pd.Index([*"abcdefghijkl"], name="town")
    )


def test_spopt_takes_a_matrix_as_it_is(client, ask, towns):
    costs = gis.matrix(client, towns[:5], towns, grid=GRID, speeds=5, metric="octile")
    assert (costs.shape, costs.loc["b", "b"], list(costs)) == ((12, 5), 0, [*"abcde"])
    solver = pulp.PULP_CBC_CMD(msg=False)
    people = {"weights": towns, "weight_column": "n", "speeds": 5, "metric": "octile"}
    for goal, radius, model in (
        ("most_covered", 9, locate.MCLP.from_cost_matrix(costs, towns.n.to_numpy(), 9, 2)),
        ("least_distance", 99, locate.PMedian.from_cost_matrix(costs, towns.n.to_numpy(), 2)),
        ("least_radius", 99, locate.PCenter.from_cost_matrix(costs, 2)),
    ):
        siting = gis.Siting(2, radius, goal, towns[:5])
        sites = gis.coverage(client, grid=GRID, siting=siting, **people).arrays.sites
        assert sites.after == pytest.approx(model.solve(solver).problem.objective.value(), rel=1e-5)


def test_pysals_access_takes_a_long_matrix_as_it_is(client, ask, towns):
    costs = gis.matrix(client, towns[:5], towns, grid=GRID, long=True, distance_limit=850)
    peer = access.Access(
        towns,
        "n",
        towns[:5],
        "n",
        cost_df=costs,
        cost_origin="destination",
        cost_dest="station",
        cost_name="distance",
    )
    expected = peer.two_stage_fca(max_cost=850).iloc[:, 0].reindex(towns.index).fillna(0)
    answer = ask(
        towns[:5],
        weights=towns,
        weight_column="n",
        capacities="n",
        access=gridsolve.Access(850),
        destinations=towns,
    )
    np.testing.assert_allclose(answer.access.values[answer.routes.row, answer.routes.col], expected)
