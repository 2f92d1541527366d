"""One city's coverage as lazy Dask arrays, computed by many replicas. Needs the dask extra."""

from gridsolve.dask._coverage import LazyCoverage, coverage

__all__ = ["LazyCoverage", "coverage"]
