"""Travel times from a planner's own maps, in any coordinate systems and resolutions.

Start with `coverage` or `matrix`. This needs the `gis` extra: rasterio and GeoPandas.
"""

try:
    from gridsolve.gis._align import align
    from gridsolve.gis._answer import Coverage
    from gridsolve.gis._coverage import coverage
    from gridsolve.gis._grid import Grid
    from gridsolve.gis._matrix import matrix
    from gridsolve.gis._notes import GisWarning
    from gridsolve.gis._options import CoverageOptions, Siting, TravelOptions
    from gridsolve.gis._raster import Raster, read_raster
except ModuleNotFoundError as missing:
    raise ModuleNotFoundError(
        f"gridsolve.gis needs {missing.name}; install gridsolve with its gis extra, as in "
        'pip install "./clients/python[gis]"',
        name=missing.name,
    ) from missing

__all__ = [
    "Coverage",
    "CoverageOptions",
    "GisWarning",
    "Grid",
    "Raster",
    "Siting",
    "TravelOptions",
    "align",
    "coverage",
    "matrix",
    "read_raster",
]
