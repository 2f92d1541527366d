"""Reading and aligning rasters. None of it needs a server."""

import numpy as np
import pytest
import rasterio
import rioxarray
from rasterio.transform import Affine
from scipy import ndimage

from gridsolve import InvalidArgumentError, gis

UTM = gis.Grid.from_bounds((500_000, 5_000_000, 506_000, 5_004_000), 100, 32633)
TARGETS = {
    "coarser": UTM.reprojected(resolution=730),
    "finer": UTM.reprojected(resolution=37),
    "shifted": gis.Grid.from_bounds((499_950, 4_999_970, 506_100, 5_004_100), 100, 32633),
    "degrees": UTM.reprojected(4326),
    "fine Mollweide": UTM.reprojected("ESRI:54009", 45),
    "coarse Mercator": UTM.reprojected(3857, 1000),
}


@pytest.mark.parametrize("target", TARGETS)
def test_people_keep_their_total(rng, target):
    people = rng.exponential(1, UTM.shape) ** 4
    people[rng.random(UTM.shape) < 0.3] = np.nan
    moved = gis.align(gis.Raster(people, UTM), TARGETS[target], "amounts")
    assert np.nansum(moved) == pytest.approx(np.nansum(people), rel=1e-6)


@pytest.mark.parametrize(("crs", "resolution"), [(32736, 3000), (4326, 1 / 120)])
def test_people_on_an_edge_that_two_grids_share_are_kept(crs, resolution):
    # 33 degrees east is the middle of the UTM zone.
    grid = gis.Grid.from_bounds((33, -17, 35, -15), 2 / 300, 4326)
    people = gis.Raster(np.ones(grid.shape), grid)
    moved = gis.align(people, grid.reprojected(crs, resolution), "amounts")
    assert np.nansum(moved) == pytest.approx(300 * 300, rel=1e-8)


@pytest.mark.parametrize("target", TARGETS)
def test_classes_are_never_mixed(rng, target):
    classes = rng.choice([1, 7, 1003], UTM.shape)
    moved = gis.align(gis.Raster(classes, UTM), TARGETS[target], "classes").values
    assert set(moved[~np.isnan(moved)]) == {1, 7, 1003}


def test_a_part_of_a_larger_raster_has_the_people_of_that_part(rng):
    people = rng.random(UTM.shape)
    part = gis.Grid.from_bounds((501_050, 5_001_000, 502_050, 5_003_000), 250, 32633)
    expected = (people[10:30, 10:20].sum() + people[10:30, 11:21].sum()) / 2
    moved = gis.align(gis.Raster(people, UTM), part, "amounts")
    assert np.sum(moved.values) == pytest.approx(expected)


def test_heights_are_interpolated():
    def plane(grid):
        xs, ys = grid.to_map(*np.indices(grid.shape) + 0.5)
        return 0.1 * (xs - 500_000) + 0.02 * (ys - 5_000_000)

    inner = gis.Grid.from_bounds((501_000, 5_001_000, 502_000, 5_002_000), 30, 32633)
    moved = gis.align(gis.Raster(plane(UTM), UTM), inner, "heights")
    np.testing.assert_allclose(moved, plane(inner))


def test_costs_are_averaged_and_the_sea_keeps_its_shore():
    costs = np.tile([1.0, 3.0], (40, 30))
    costs[:, 5:] = np.inf
    moved = gis.align(gis.Raster(costs, UTM), UTM.reprojected(resolution=400), "costs")
    np.testing.assert_array_equal(moved.values[0, :3], [2, np.nan, np.nan])


@pytest.fixture
def scaled_file(tmp_path):
    stored = np.arange(2400, dtype=np.int16).reshape(UTM.shape)
    gis.Raster(stored, UTM, nodata=5).to_file(path := tmp_path / "scaled.tif")
    with rasterio.open(path, "r+") as file:
        file.scales, file.offsets = [0.5], [10]
    return path, np.where(stored == 5, np.nan, stored)


@pytest.mark.parametrize(
    "opened",
    [
        str,
        rasterio.open,
        rioxarray.open_rasterio,
        lambda path: rioxarray.open_rasterio(path, mask_and_scale=True),
        lambda path: rioxarray.open_rasterio(path).squeeze().transpose("x", "y"),
        lambda path: rioxarray.open_rasterio(path).sortby("y"),
        lambda path: gis.read_raster(path).to_xarray(),
    ],
)
def test_every_form_of_a_raster_is_read_alike(scaled_file, opened):
    path, stored = scaled_file
    np.testing.assert_allclose(gis.align(opened(path), UTM, "costs"), stored * 0.5 + 10)


def test_classes_stay_as_stored(scaled_file):
    path, stored = scaled_file
    np.testing.assert_array_equal(gis.align(path, path, "classes"), stored)


def test_a_thinned_array_knows_its_larger_cells(scaled_file):
    thinned = rioxarray.open_rasterio(scaled_file[0])[:, ::2, ::2]
    assert gis.read_raster(thinned).grid.transform[:6] == (200, 0, 499_950, 0, -200, 5_004_050)


def test_a_mask_band_is_no_data(tmp_path):
    gis.Raster(np.ones(UTM.shape, np.uint8), UTM).to_file(path := tmp_path / "masked.tif")
    land = np.tri(*UTM.shape, dtype=bool)
    with rasterio.open(path, "r+") as file:
        file.write_mask(land)
    np.testing.assert_array_equal(np.isnan(gis.read_raster(path)), ~land)


@pytest.mark.parametrize("west", [-180, 0])
@pytest.mark.parametrize("middle", [-100, 20, 180])
def test_a_world_raster_is_found_whichever_way_it_counts_longitude(west, middle):
    world = gis.Grid.from_bounds((west, -90, west + 360, 90), 1, 4326)
    longitudes = np.tile(np.arange(west, west + 360) % 360, (180, 1))
    local = f"+proj=tmerc +lon_0={middle} +ellps=WGS84"
    grid = gis.Grid.from_bounds((-1e5, 0, 1e5, 1e5), 1e5, local)
    moved = gis.align(gis.Raster(longitudes, world), grid, "classes")
    assert moved.values.tolist() == [[(middle - 1) % 360, middle % 360]]


def test_a_raster_with_no_coordinate_system_can_be_given_one(tmp_path):
    path = tmp_path / "plain.asc"
    path.write_text("ncols 2\nnrows 1\nxllcorner 500000\nyllcorner 0\ncellsize 10\n3 4\n")
    with pytest.raises(InvalidArgumentError, match=r"no coordinate system.*read_raster"):
        gis.align(path, UTM, "costs")
    assert gis.read_raster(path, crs=32633).grid.bounds == (500_000, 0, 500_020, 10)


ONES = gis.Raster(np.ones(UTM.shape), UTM)
ELSEWHERE = gis.Grid(32633, Affine(100, 0, 400_000, 0, -100, 0), (5, 5))


@pytest.mark.parametrize(
    ("call", "says"),
    [
        (lambda: gis.align(ONES, ELSEWHERE, "costs"), "no data inside the grid"),
        (lambda: gis.align(ONES.values, UTM, "costs"), "ndarray, which has no place"),
        (lambda: gis.align(ONES, UTM, "people"), "choose one of"),
        (lambda: gis.align(gis.Raster(-88 * ONES.values, UTM), UTM, "amounts"), "if -88 means"),
        (lambda: gis.read_raster(ONES.to_xarray(), band=2), "no band 2"),
        (lambda: gis.Raster(np.ones((2, 2)), UTM), "shape"),
        (lambda: UTM.reprojected(resolution=0.001), "in the unit of its coordinate system"),
        (lambda: UTM.reprojected(resolution=0), "above 0"),
    ],
)
def test_bad_input_is_named(call, says):
    with pytest.raises(InvalidArgumentError, match=says):
        call()


@pytest.mark.parametrize(
    ("kind", "unit", "factor"),
    [
        ("heights", "ft", 0.3048),
        ("heights", "US survey foot", 1200 / 3937),
        ("heights", "Metres", 1),
        ("costs", "minutes per metre", 1),
        ("costs", "h/km", 1e-3),
        ("costs", "s m-1", 1),
        ("costs", "km/h", 0.06),
        ("amounts", "persons per pixel", 1),
        ("amounts", "people/km²", 0.01),
        ("amounts", "Persons per square kilometer", 0.01),
        ("amounts", "people km-2", 0.01),
        ("amounts", "per ha", 1),
        ("amounts", "unknown", 1),
    ],
)
def test_a_unit_that_the_file_states_is_obeyed(tmp_path, kind, unit, factor):
    gis.Raster(ONES.values, UTM, unit=unit).to_file(path := tmp_path / "stated.tif")
    for source in (path, rioxarray.open_rasterio(path), gis.read_raster(path)):
        np.testing.assert_allclose(gis.align(source, UTM, kind), factor, rtol=1e-3)


@pytest.mark.parametrize(
    ("kind", "unit", "plain"),
    [("heights", "fathoms", "m"), ("costs", "minutes", "min/m"), ("amounts", "kg/ha", "people")],
)
def test_a_unit_that_is_not_understood_is_refused_until_it_is_given(kind, unit, plain):
    stated = gis.Raster(ONES.values, UTM, unit=unit)
    with pytest.raises(InvalidArgumentError, match=f"{unit}.*not understood"):
        gis.align(stated, UTM, kind)
    np.testing.assert_array_equal(gis.align(stated, UTM, kind, unit=plain), 1)


def test_heights_on_a_map_in_feet_take_its_vertical_unit_or_are_refused():
    def heights(crs):
        grid = gis.Grid.from_bounds((1e6, 2e5, 1.001e6, 2.01e5), 500, crs)
        return gis.align(gis.Raster(np.ones((2, 2)), grid), grid, "heights").values[0, 0]

    assert heights("EPSG:2263+6360") == pytest.approx(1200 / 3937)
    assert heights("EPSG:2263+5703") == 1
    with pytest.raises(InvalidArgumentError, match="states no unit"):
        heights(2263)


def test_a_density_in_degrees_counts_the_cells_true_areas():
    world = gis.Grid.from_bounds((-180, -90, 180, 90), 1, 4326)
    people = gis.align(gis.Raster(np.ones(world.shape), world, unit="people/km2"), world, "amounts")
    assert people.values.sum() == pytest.approx(510_065_622, rel=1e-3)


@pytest.mark.parametrize("fill", [3.4028235e38, -3.4e38, 9.96921e36, -9999, -32768])
@pytest.mark.parametrize("kind", ["costs", "heights", "amounts"])
def test_a_fill_value_with_no_tag_is_no_data(kind, fill):
    values = np.where(np.tri(*UTM.shape), fill, 2).astype(np.float32)
    moved = gis.align(gis.Raster(values, UTM), UTM, kind)
    np.testing.assert_array_equal(moved, np.where(values == 2, 2, np.nan))


@pytest.mark.parametrize("fill", [0, 255, 65535])
def test_a_value_that_may_be_a_fill_is_refused_until_it_is_settled(fill):
    padded = gis.Raster(np.pad(np.full((38, 58), 3), 1, constant_values=fill), UTM)
    with pytest.raises(InvalidArgumentError, match=f"if {fill} means no data"):
        gis.align(padded, UTM, "costs")
    assert np.isnan(gis.align(padded, UTM, "costs", nodata=fill).values[0, 0])
    assert gis.align(padded, UTM, "costs", nodata=np.nan).values[0, 0] == fill


def test_a_picture_is_not_read_as_its_red_or_its_indices(tmp_path):
    profile = {
        "height": 40,
        "width": 60,
        "dtype": "uint8",
        "crs": UTM.crs,
        "transform": UTM.transform,
    }
    with rasterio.open(colour := tmp_path / "colour.tif", "w", count=3, **profile) as file:
        file.write(np.broadcast_to([[[1]], [[2]], [[3]]], (3, 40, 60)))
    with rasterio.open(grey := tmp_path / "grey.tif", "w", count=1, **profile) as file:
        file.write(np.ones((1, 40, 60)))
        file.write_colormap(1, {0: (0, 0, 0), 1: (200, 200, 200)})
    for path, says in ((colour, "3 bands"), (grey, "palette of greys")):
        with pytest.raises(InvalidArgumentError, match=says):
            gis.align(path, UTM, "costs")
    assert gis.align(gis.read_raster(colour, band=2), UTM, "costs").values[0, 0] == 2


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    "wall", [np.s_[:, 31], (np.arange(40), np.arange(40) + 9)], ids=["straight", "diagonal"]
)
def test_a_thin_obstacle_stays_closed_in_any_other_cells(target, wall):
    costs = np.ones(UTM.shape)
    costs[wall] = np.nan
    moved = gis.align(gis.Raster(costs, UTM), TARGETS[target], "costs")
    assert ndimage.label(np.isfinite(moved.values))[1] >= 2
