"""Placements, places in degrees, land cover, changes, GeoJSON and the catalog, in both clients."""

import json

import geopandas as gpd
import numpy as np
import pandas as pd
import pyproj
import pytest
import shapely

import gridsolve
from gridsolve import Change, Features, LandCover, LatLon, Named, Placement, Points, Sparse, gis
from gridsolve.v1.solver_pb2 import ComputeCoverageResponse
from relay import refuse
from servers import replica

SHAPE = (20, 30)
DEGREES = Placement("EPSG:4326", 10, 60, 0.01, 0.01)
GEOD = pyproj.Geod(ellps="WGS84")
WALL = shapely.LineString([(10.155, 59.7), (10.155, 60.1)])


def centre(row, col):
    return LatLon(60 - (np.add(row, 0.5)) / 100, 10 + (np.add(col, 0.5)) / 100)


def metres(one, other):
    return GEOD.inv(one.lon, one.lat, other.lon, other.lat)[2]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("grids")
    grid = gis.Grid.from_bounds((10, 59.8, 10.3, 60), 0.01, 4326)
    gis.Raster(np.full(SHAPE, 0.01), grid, unit="min/m").to_file(folder / "land.tif")
    np.save(folder / "bare.npy", np.ones((2, 3)))
    with replica(f"--grid=land={folder}/land.tif", f"--grid=bare={folder}/bare.npy") as process:
        yield process


@pytest.fixture
def client(server, either_client):
    with either_client(server.address) as connected:
        yield connected


def test_places_go_and_come_in_degrees_and_lengths_are_geodesics(client):
    answer = client.coverage(
        Sparse(SHAPE),
        placement=DEGREES,
        stations=LatLon(59.971, 10.049),
        destinations=[centre(19, 29), centre([0, 5], [0, 6])],
        weights=Sparse(None, centre([7, 7, 1], [8, 8, 1]), [2, 3, 4]),
        include_station_loads=True,
    )
    loads, trips = (pd.DataFrame(answer.table(name)) for name in ("station_loads", "trips"))
    assert loads.loc[0, ["row", "col", "lat", "lon"]].tolist() == pytest.approx(
        [2, 4, 59.975, 10.045]
    )
    assert trips[["row", "col"]].to_numpy().tolist() == [[19, 29], [0, 0], [5, 6]]
    expected = [metres(centre(2, 4), trip) for trip in trips.itertuples()]
    np.testing.assert_allclose(trips["distance"], expected, rtol=0.005)
    demand = answer.summary.demand
    assert (demand.total, demand.farthest) == (9, (7, 8))
    assert vars(demand.farthest_lat_lon) == pytest.approx(vars(centre(7, 8)))
    assert demand.max_distance == loads.max_distance[0] == answer.distances[7, 8]
    assert vars(answer.summary.cells.farthest_lat_lon) == pytest.approx(vars(centre(19, 29)))


def test_land_cover_gives_minutes_and_its_modes_say_what_slope_does(client):
    hill = {"slope": gridsolve.Slope([[0, 10, 20]]), "cell_size": 100, "stations": [(0, 0)]}
    for modes, factor in (("motorized", 1), ({7: "walking", 2**40: "walking"}, np.exp(0.35))):
        cover = LandCover([[7, 7, 2**40]], {7: 6, 2**40: 3}, modes)
        distances = client.coverage(land_cover=cover, metric="octile", **hill).distances
        np.testing.assert_allclose(distances, [[0, factor, 2.5 * factor]], rtol=1e-3)


@pytest.mark.parametrize(
    "wall",
    [
        WALL,
        WALL.__geo_interface__,
        shapely.to_geojson(WALL),
        gpd.GeoSeries([WALL], crs=4326).to_crs(32632),
    ],
    ids=["Shapely", "mapping", "text", "GeoPandas in UTM"],
)
def test_a_change_takes_shapes_in_any_form_and_lasts_one_call(client, wall):
    asked = {"costs": Named("land"), "stations": centre(5, 5)}
    closed = client.coverage(changes=[Change(wall, close=True)], **asked).distances
    assert np.isfinite(closed[:, :15]).all()
    assert np.isinf(closed[:, 15:]).all()
    assert np.isfinite(client.coverage(**asked).distances).all()


def test_misplaced_places_keep_their_numbers(client):
    places = [LatLon(0, 0), centre(1, 1)]
    asked = {"placement": DEGREES, "stations": places, "destinations": places}
    with pytest.raises(gridsolve.InvalidArgumentError) as refusal:
        client.coverage_totals(Sparse(SHAPE), **asked)
    assert refusal.value.field.startswith("stations[0]")
    totals = client.coverage_totals(
        Sparse(SHAPE), skip_misplaced=True, include_station_loads=True, **asked
    )
    assert totals.summary.misplaced == 2
    assert totals.trips["station"].tolist() == [-1, 1]
    for table in (totals.trips, totals.station_loads):
        assert table["position"].tolist() == [[-1, -1], [1, 1]]
        assert np.isnan(table["lat"]).tolist() == [True, False]


def test_a_route_in_any_direction_has_legs_that_add_up(client):
    totals = client.coverage_totals(
        costs=np.full(SHAPE, 2),
        metric="euclidean",
        stations=[(0, 0)],
        destinations=[(7, 22)],
        include_routes=True,
    )
    (route,) = totals.routes
    assert (route.dtype, route[[0, -1]].tolist()) == (np.float64, [[0, 0], [7, 22]])
    assert 2 * np.hypot(*np.diff(route, axis=0).T).sum() == pytest.approx(
        totals.trips["distance"][0]
    )


def test_geojson_in_pieces_is_joined_once_however_the_stream_breaks(relay):
    def in_pieces(messages, _):
        for message in messages:
            text = ComputeCoverageResponse.FromString(message).geojson
            pieces = [text[at : at + 99] for at in range(0, len(text), 99)]
            yield from [ComputeCoverageResponse(geojson=p).SerializeToString() for p in pieces] or [
                message
            ]

    asked = {
        "costs": Named("land"),
        "stations": centre([5, 15], [5, 25]),
        "destinations": centre(0, 0),
        "thresholds": [30],
        "features": Features(isochrones=True, service_areas=True, routes=True),
    }
    expected = relay.client.coverage(**asked).geojson
    kinds = [feature["properties"]["kind"] for feature in json.loads(expected)["features"]]
    assert sorted(kinds) == ["isochrone", "route", "service_area", "service_area"]
    relay.script = [lambda messages, _: list(in_pieces(messages, _))[:-3], in_pieces, in_pieces]
    assert relay.client.coverage(**asked).geojson == expected
    assert len(relay.waits) == 1


def test_the_catalog_lists_the_held_grids_and_is_retried(relay):
    relay.script = [refuse()]
    grids = relay.client.list_grids()
    assert grids["bare"] == gridsolve.NamedGrid("bare", (2, 3), None, None, None)
    land = grids["land"]
    assert (land.shape, land.placement, land.unit) == (SHAPE, DEGREES, "min/m")
    assert land.bbox == pytest.approx((10, 59.8, 10.3, 60))


def test_points_on_the_earth_travel_along_geodesics(client):
    depots, shops = LatLon([60, -17], [10, 179.9]), LatLon([-17.1, 40.7], [-179.8, 286])
    spread = client.spread_stones(
        Points(depots, [1, 2]), target=Points(shops, [2, 1]), include_transfers=True
    )
    near, far = GEOD.inv([179.9, 10], [-17, 60], [-179.8, -74], [-17.1, 40.7])[2]
    assert spread.total_cost == pytest.approx(2 * near + far, rel=0.005)
    assert spread.plan().toarray().tolist() == [[0, 1], [2, 0]]


@pytest.mark.parametrize(
    ("stones", "options", "says"),
    [
        (Points(LatLon([1, 999], [2, 3])), {}, "point 1 at latitude 999"),
        (Points(LatLon([1, 2], [2, 3]), [1, 0.5]), {"at_most": 9}, r"point 1\b"),
        (Points(LatLon(1, 2)), {"target": Points([(0, 0)])}, "target needs a LatLon"),
        (Points(LatLon(1, 2)), {"costs": Named("land")}, r"Sparse\(shape, LatLon"),
    ],
)
def test_a_bad_point_on_the_earth_is_named(client, stones, options, says):
    with pytest.raises(gridsolve.InvalidArgumentError, match=says):
        client.spread_stones(stones, **options)


def test_stones_cross_a_held_map_as_coverage_does(client):
    ends = centre(2, 3), centre(2, 28)
    ground = {"costs": Named("land"), "changes": [Change(WALL, cost_factor=9)]}
    spread = client.spread_stones(
        Sparse(None, ends[0], 4), target=Sparse(None, ends[1], 4), **ground
    )
    trips = client.coverage_totals(stations=ends[0], destinations=ends[1], **ground).trips
    assert spread.total_cost == pytest.approx(4 * trips["distance"][0])


def test_one_number_of_stones_skips_the_classes_that_are_closed(client):
    cover = LandCover([[1, 0], [1, 1]], {0: 0, 1: 6})
    spread = client.spread_stones([[6, 0], [0, 0]], target=2, land_cover=cover, cell_size=100)
    assert spread.total_cost == pytest.approx(2 + 4)
