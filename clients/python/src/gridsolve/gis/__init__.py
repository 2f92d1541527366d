"""Travel times from a planner's own maps, in any coordinate systems and resolutions.

Start with `coverage`. This needs the `gis` extra: rasterio and GeoPandas.
"""

try:
    from gridsolve.gis._answer import Coverage
    from gridsolve.gis._coverage import coverage
    from gridsolve.gis._grid import Grid
    from gridsolve.gis._notes import GisWarning
    from gridsolve.gis._places import Siting
    from gridsolve.gis._raster import Raster, align, read_raster
except ModuleNotFoundError as missing:
    raise ModuleNotFoundError(
        f"gridsolve.gis needs {missing.name}; install gridsolve with its gis extra, as in "
        'pip install "./clients/python[gis]"',
        name=missing.name,
    ) from missing

__all__ = ["Coverage", "GisWarning", "Grid", "Raster", "Siting", "align", "coverage", "read_raster"]
