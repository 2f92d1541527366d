"""Writes the same three docks, and two districts, in each format as GDAL and openpyxl do."""

import tempfile
import zipfile
from pathlib import Path

import geopandas
import openpyxl
import shapely

HERE = Path(__file__).parent
NAMES = ["Café & Bar", "Total", "Cedar Way"]
LATS, LONS, BIKES = [53.8008, 53.7951, 53.8102], [-1.5491, -1.5312, -1.562], [4, 0, 2.5]

docks = geopandas.GeoDataFrame(
    {"name": NAMES, "bikes": BIKES}, geometry=geopandas.points_from_xy(LONS, LATS), crs=4326
)
ring = shapely.box(0, 0, 9, 9).difference(shapely.box(1, 1, 6, 8))
pair = shapely.MultiPolygon([shapely.box(10, 0, 11, 1), shapely.box(12, 0, 16, 2)])
districts = geopandas.GeoDataFrame(
    {"ADM1_NAME": ["Vale"] * 2, "ADM2_NAME": ["Ring", "Pair"]}, geometry=[ring, pair], crs=4326
)

(HERE / "both.gpkg").unlink(missing_ok=True)
for name, layer in {"docks": docks, "districts": districts}.items():
    layer.to_file(HERE / "both.gpkg", layer=name, SPATIAL_INDEX="NO")
    with tempfile.TemporaryDirectory() as folder:
        layer.to_file(f"{folder}/{name}.shp")
        layer.to_file(f"{folder}/doc.kml", driver="KML")
        for archive, pattern in {"zip": f"{name}.*", "kmz": "doc.kml"}.items():
            with zipfile.ZipFile(HERE / f"{name}.{archive}", "w", zipfile.ZIP_DEFLATED) as packed:
                for path in sorted(Path(folder).glob(pattern)):
                    packed.write(path, f"data/{path.name}")
                packed.writestr(f"__MACOSX/data/._{name}.shp", "not a file")
(HERE / "docks.gpx").unlink(missing_ok=True)
docks.to_file(HERE / "docks.gpx", driver="GPX", GPX_USE_EXTENSIONS="YES")

workbook = openpyxl.Workbook()
workbook.create_sheet("Read me").append(["Docks, and speeds by class"])
for title, rows in {
    "Docks": [["Our docks"], [], ["Name", "Latitude", "Longitude", "bikes"]]
    + [list(row) for row in zip(NAMES, LATS, LONS, BIKES, strict=True)],
    "Speeds": [["class", "label", "speed"], ["", "", "mph"], [1, 'A "road"', 2.5]],
}.items():
    sheet = workbook.create_sheet(title)
    for row in rows:
        sheet.append(row)
workbook.save(HERE / "docks.xlsx")
