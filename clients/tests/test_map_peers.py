"""Maps beside their peers: places and lengths against pyproj, and shapes against Shapely."""

import json
from dataclasses import dataclass

import numpy as np
import pyproj
import pytest
import shapely
from scipy import ndimage
from shapely.geometry import shape

import gridsolve
from gridsolve import Change, Features, LatLon, Placement

EARTH = pyproj.Geod(ellps="WGS84")


@dataclass
class Map:
    crs: str
    left: float
    top: float
    size: float
    shape: tuple[int, int]

    @property
    def placement(self):
        return Placement(self.crs, self.left, self.top, self.size, self.size)

    def places(self, rows, cols):
        """Longitudes and latitudes so far from the corner, or NaN off the Earth."""
        way = pyproj.Transformer.from_crs(self.crs, 4326, always_xy=True)
        x, y = self.left + cols * self.size, self.top - rows * self.size
        lons, lats = way.transform(x, y)
        back = way.transform(lons, lats, direction="INVERSE")
        is_projected = pyproj.CRS(self.crs).is_projected and self.crs != "EPSG:3857"
        with np.errstate(invalid="ignore"):
            off = ~np.isfinite(lons) | (is_projected & (np.hypot(back[0] - x, back[1] - y) > 1000))
            return np.where(off, np.nan, (lons + 180) % 360 - 180), np.where(off, np.nan, lats)

    def centres(self):
        return self.places(*(np.indices(self.shape) + 0.5))

    def on_grid(self, geometry):
        """A shape in columns and rows, with its curves."""
        way = pyproj.Transformer.from_crs(4326, self.crs, always_xy=True)

        def offsets(places):
            x, y = way.transform(*places.T)
            return np.column_stack([x - self.left, self.top - y]) / self.size

        return shapely.transform(shapely.segmentize(geometry, geometry.length / 5000 or 1), offsets)

    def cells(self, rng, count):
        on_earth = np.argwhere(np.isfinite(self.centres()[0]))
        return on_earth[rng.choice(len(on_earth), count, replace=False)]


MAPS = {
    "utm": Map("EPSG:32736", 600_000, 8_300_000, 1000, (50, 60)),
    "feet": Map("EPSG:2263", 950_000, 250_000, 2000, (40, 50)),
    "old datum": Map("EPSG:27700", 300_000, 500_000, 500, (40, 50)),
    "degrees": Map("EPSG:4326", -10, 60, 0.4, (50, 70)),
    "mercator": Map("EPSG:3857", 0, 9e6, 50_000, (60, 50)),
    "sinusoidal": Map("+proj=sinu +R=6371007.181", 8e6, 6e6, 20_000, (50, 60)),
    "fiji": Map("EPSG:4326", 175.03, -14, 0.2, (40, 50)),
    "fiji in utm": Map("EPSG:32760", 600_000, 8_300_000, 10_000, (40, 50)),
    "world": Map("EPSG:4326", -180, 90, 4, (45, 90)),
    "world from 0": Map("EPSG:4326", 0, 90, 4, (45, 90)),
    "mollweide": Map("ESRI:54009", -18_200_000, 9_200_000, 400_000, (46, 91)),
    "pacific": Map("+proj=eqearth +lon_0=150 +datum=WGS84", -17.4e6, 8.6e6, 400_000, (43, 87)),
    "pole on a corner": Map("EPSG:3031", -2.5e6, 2.5e6, 100_000, (50, 50)),
    "pole in a cell": Map("EPSG:3413", -3_030_000, 2_540_000, 100_000, (55, 60)),
}
every_map = pytest.mark.parametrize("grid", MAPS.values(), ids=MAPS)


def some_maps(*names):
    return pytest.mark.parametrize("grid", [MAPS[name] for name in names], ids=names)


def features(answer, kind):
    every = json.loads(answer.geojson)["features"]
    return [
        (it["properties"], shape(it["geometry"]))
        for it in every
        if it["properties"]["kind"] == kind
    ]


def length(line):
    """GeoJSON's segments are straight in longitude and latitude."""
    return EARTH.geometry_length(shapely.segmentize(line, 0.1))


def assert_outlines(polygons, cells, grid):
    assert polygons.is_valid, shapely.is_valid_reason(polygons)
    west, south, east, north = polygons.bounds
    assert -180 <= west < east <= 180
    assert -90 <= south < north <= 90
    for polygon in polygons.geoms:
        assert polygon.exterior.is_ccw
        assert not any(hole.is_ccw for hole in polygon.interiors)
    np.testing.assert_array_equal(shapely.intersects_xy(polygons, *grid.centres()), cells)


@every_map
def test_places_fall_in_projs_cells_and_answers_give_their_centres(client, rng, grid):
    cells = grid.cells(rng, 200)
    lons, lats = grid.places(*(cells + rng.uniform(0.05, 0.95, cells.shape)).T)
    cells, lons, lats = (each[np.isfinite(lons)] for each in (cells, lons, lats))
    loads = client.coverage_totals(
        np.zeros(grid.shape),
        placement=grid.placement,
        stations=LatLon(lats, lons),
        include_station_loads=True,
    ).station_loads
    np.testing.assert_array_equal(loads["position"], cells)
    assert EARTH.inv(loads["lon"], loads["lat"], *grid.places(*(cells + 0.5).T))[2].max() < 5


@every_map
def test_distances_over_open_ground_are_geodesics(client, rng, grid):
    stations, (lons, lats) = grid.cells(rng, 3), grid.centres()
    found = client.coverage(np.zeros(grid.shape), placement=grid.placement, stations=stations)
    each = [
        EARTH.inv(np.full(grid.shape, lons[at]), np.full(grid.shape, lats[at]), lons, lats)[2]
        for at in map(tuple, stations)
    ]
    expected = np.where(np.isnan(lons), np.inf, np.min(each, axis=0))
    np.testing.assert_allclose(found.distances, expected, rtol=0.005)


@some_maps("utm", "feet", "degrees", "mercator", "sinusoidal", "mollweide", "pole in a cell")
def test_a_route_over_costs_is_as_long_as_its_line_on_the_ellipsoid(client, rng, grid):
    answer = client.coverage_totals(
        costs=np.ones(grid.shape),
        placement=grid.placement,
        stations=[np.array(grid.shape) // 2],
        destinations=grid.cells(rng, 30),
        features=Features(routes=True),
    )
    routes = features(answer, "route")
    assert len(routes) == 30
    for properties, line in routes:
        assert length(line) == pytest.approx(properties["distance"], rel=0.01)


@some_maps("world", "world from 0", "fiji", "pole in a cell")
@pytest.mark.parametrize("costs", [False, True])
def test_a_route_is_cut_at_the_antimeridian(client, grid, costs):
    lat = 70 if grid.crs == "EPSG:3413" else -17
    answer = client.coverage_totals(
        np.zeros(grid.shape),
        costs=np.ones(grid.shape) if costs else None,
        placement=grid.placement,
        stations=LatLon([lat], [175.5]),
        destinations=LatLon([lat], [-175.5]),
        features=Features(routes=True),
    )
    [(properties, line)] = features(answer, "route")
    before, after = line.geoms
    assert (before.coords[-1][0], after.coords[0][0]) == (180, -180)
    assert before.coords[-1][1] == after.coords[0][1]
    assert length(line) == pytest.approx(properties["distance"], rel=0.01)


@every_map
@pytest.mark.parametrize("blocked", [0, 0.3])
def test_outlines_are_valid_and_hold_just_their_cells(client, rng, grid, blocked):
    stations = grid.cells(rng, 12)
    city = np.where(rng.random(grid.shape) < blocked, 3, 0)
    city[tuple(stations.T)] = 0
    request = {"placement": grid.placement, "stations": stations, "cut_corners": True}
    distances = client.coverage(city, **request).distances
    thresholds = np.quantile(distances[np.isfinite(distances)], [0.2, 0.6, 0.95, 1]) * 1.0001
    answer = client.coverage(
        city,
        **request,
        thresholds=thresholds,
        include_nearest=True,
        features=Features(isochrones=True, service_areas=True),
    )
    isochrones, areas = features(answer, "isochrone"), features(answer, "service_area")
    assert [it["threshold"] for it, _ in isochrones] == list(thresholds)
    assert [it["station"] for it, _ in areas] == list(range(12))
    for properties, polygons in isochrones:
        assert_outlines(polygons, distances <= properties["threshold"], grid)
    for properties, polygons in areas:
        assert_outlines(polygons, answer.nearest == properties["station"], grid)


def cells_taken(client, grid, geometry):
    """A closed cell is the only kind that is not reached from a station in its own place."""
    return np.isinf(
        client.coverage(
            np.zeros(grid.shape),
            placement=grid.placement,
            stations=np.argwhere(np.ones(grid.shape)),
            skip_misplaced=True,
            metric="manhattan",
            distance_limit=0,
            changes=[Change(geometry, close=True)],
        ).distances
    ) & np.isfinite(grid.centres()[0])


@some_maps(
    "utm", "old datum", "degrees", "mercator", "sinusoidal", "world", "mollweide", "pole in a cell"
)
def test_a_change_takes_each_cell_that_it_has_a_point_inside(client, rng, grid):
    lons, lats = grid.centres()
    rows, cols = np.indices(grid.shape)
    for _ in range(4):
        # Some corners are off the map.
        low, high = (np.array([find(lons), find(lats)]) for find in (np.nanmin, np.nanmax))
        corners = np.clip(
            low + (high - low) * rng.uniform(-0.2, 1.2, (9, 2)), [-179, -88], [179, 88]
        )
        hull = shapely.MultiPoint(corners).convex_hull
        ring = hull.difference(hull.centroid.buffer(hull.length / 30, 2))
        for geometry in (
            shapely.MultiPoint([hull.centroid, *corners]),
            shapely.LineString(corners),
            ring,
        ):
            taken, drawn = cells_taken(client, grid, geometry), grid.on_grid(geometry)
            shapely.prepare(drawn)
            surely, perhaps = (
                shapely.intersects(
                    drawn, shapely.box(cols + e, rows + e, cols + 1 - e, rows + 1 - e)
                )
                & np.isfinite(lons)
                for e in (0.01, -0.01)
            )
            assert not (surely & ~taken).any()
            assert not (taken & ~perhaps).any()


def test_a_line_through_corners_leaves_no_gap(client):
    grid = Map("EPSG:4326", 0, 1, 0.1, (10, 10))
    for ends in ([(0, 0), (1, 1)], [(0, 1), (1, 0)], [(0.05, 0.95), (0.5, 0.5), (0.95, 0.95)]):
        taken = cells_taken(client, grid, shapely.LineString(ends))
        assert ndimage.label(taken)[1] == 1
        assert 10 <= taken.sum() <= 20


@some_maps("degrees", "fiji", "world from 0")
def test_an_outline_as_a_change_takes_the_cells_that_it_came_from(client, rng, grid):
    answer = client.coverage(
        costs=rng.uniform(1, 30, grid.shape),
        placement=grid.placement,
        stations=grid.cells(rng, 9),
        include_nearest=True,
        features=Features(service_areas=True),
    )
    for properties, polygons in features(answer, "service_area"):
        taken = cells_taken(client, grid, polygons)
        np.testing.assert_array_equal(taken, answer.nearest == properties["station"])


def test_stones_between_places_travel_along_geodesics(client, rng):
    for _ in range(20):
        lons, lats = rng.uniform(-180, 180, 2), rng.uniform(-90, 90, 2)
        source, target = (gridsolve.Points(LatLon([lats[i]], [lons[i]]), [1]) for i in (0, 1))
        expected = EARTH.inv(lons[0], lats[0], lons[1], lats[1])[2]
        assert client.spread_stones(source, target=target).total_cost == pytest.approx(
            expected, rel=0.005
        )
