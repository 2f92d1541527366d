"""What `gis` writes, and what it leaves alone."""

import os
import sqlite3
from contextlib import closing

import geopandas as gpd
import numpy as np
import pytest
import rasterio
from shapely import box

from gridsolve import InvalidArgumentError, gis
from maps import CORNER, GRID, asking, features, raster


@pytest.fixture
def ask(client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return asking(client)


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_a_replaced_raster_leaves_no_stale_side_file(tmp_path):
    raster(1.0).to_file(path := tmp_path / "out.tif")
    with rasterio.Env(TIFF_USE_OVR=True), rasterio.open(path, "r+") as file:
        file.build_overviews([2])
    for name in ("out.tif.aux.xml", "out.tif.MSK", "out.prj", "out.tfw", "out.qml", "other.prj"):
        (tmp_path / name).touch()
    assert "out.tif.ovr" in names(tmp_path)
    raster(2.0).to_file(path)
    assert names(tmp_path) == ["other.prj", "out.qml", "out.tif"]
    with rasterio.open(path) as file:
        assert (file.read(1, out_shape=(10, 10)) == 2).all()


def test_a_shapefile_of_the_same_name_keeps_its_prj(ask, tmp_path):
    features(CORNER).to_file("clinics.shp")
    before = names(tmp_path)
    for _ in range(2):
        raster(1.0).to_file("clinics.tif")
    assert names(tmp_path) == sorted([*before, "clinics.tif"])


@pytest.mark.parametrize("opened", [str, rasterio.open, gis.read_raster])
@pytest.mark.parametrize("output", ["land.tif", "link.tif", "clinics.dbf"])
def test_no_input_is_overwritten(ask, tmp_path, opened, output):
    raster(3.0).to_file("land.tif")
    features(CORNER).to_file("clinics.shp")
    (tmp_path / "link.tif").symlink_to("land.tif")
    before = (tmp_path / output).read_bytes()
    answer = ask("clinics.shp", costs=opened("land.tif"))
    for write in (answer.distances.to_file, answer.costs.to_file, answer.to_geopackage):
        with pytest.raises(InvalidArgumentError, match="is an input"):
            write(tmp_path / output)
    assert (tmp_path / output).read_bytes() == before


def test_an_aligned_raster_does_not_replace_its_source(tmp_path):
    raster(3.0).to_file(path := tmp_path / "land.tif")
    with pytest.raises(InvalidArgumentError, match="is an input"):
        gis.align(path, GRID.reprojected(resolution=500), "costs").to_file(path)


def test_a_read_only_file_stays_and_another_keeps_its_permissions(tmp_path):
    raster(1.0).to_file(path := tmp_path / "out.tif")
    path.chmod(0o600)
    raster(2.0).to_file(path)
    assert path.stat().st_mode & 0o777 == 0o600
    path.chmod(0o400)
    with pytest.raises(PermissionError, match="read-only"):
        raster(3.0).to_file(path)
    assert (gis.read_raster(path).values == 2).all()


def test_a_geopackage_keeps_its_other_layers_and_its_inputs(ask, tmp_path):
    features(CORNER, name=["Ås"]).to_file("study.gpkg", layer="clinics")
    answer = ask("study.gpkg", thresholds=[300])
    answer.to_geopackage("study.gpkg")
    # As a GIS has it, with changes that are still in the journal.
    with closing(sqlite3.connect("study.gpkg")) as held:
        held.executescript("PRAGMA journal_mode=WAL; CREATE TABLE notes AS SELECT 'kept' AS text")
        ask(thresholds=[100, 500]).to_geopackage("study.gpkg", ["isochrones"])
        assert held.execute("SELECT * FROM notes").fetchall() == [("kept",)]
    assert gpd.read_file("study.gpkg", layer="isochrones").threshold.tolist() == [100, 500]
    for layer in ("clinics", "loads", "service_areas"):
        assert gpd.read_file("study.gpkg", layer=layer).name.tolist() == ["Ås"]
    assert names(tmp_path) == ["study.gpkg"]


def test_a_layer_that_is_not_its_own_is_not_replaced(ask, tmp_path):
    features(box(0, 0, 9, 9)).to_file("study.gpkg", layer="Districts")
    before = (tmp_path / "study.gpkg").read_bytes()
    for zones, says in (
        ("study.gpkg", "is an input"),
        (gpd.read_file("study.gpkg"), "did not write"),
    ):
        with pytest.raises(InvalidArgumentError, match=says):
            ask(zones=zones).to_geopackage("study.gpkg")
    assert (tmp_path / "study.gpkg").read_bytes() == before


def test_a_file_that_is_no_geopackage_is_not_replaced(ask, tmp_path):
    (path := tmp_path / "notes.gpkg").write_text("notes")
    with pytest.raises(InvalidArgumentError, match="not a GeoPackage"):
        ask().to_geopackage(os.fspath(path))
    assert path.read_text() == "notes"


def test_a_failed_write_leaves_the_old_file_and_its_side_files(tmp_path):
    raster(1.0).to_file(path := tmp_path / "out.tif")
    (tmp_path / "out.tif.ovr").touch()
    with pytest.raises(ValueError, match="nodata"):
        gis.Raster(np.zeros(GRID.shape, np.uint8), GRID, nodata=-1).to_file(path)
    assert names(tmp_path) == ["out.tif", "out.tif.ovr"]
