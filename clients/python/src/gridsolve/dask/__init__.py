"""A coverage or a matrix as lazy Dask arrays, computed by many replicas. Needs the dask extra."""

from gridsolve.dask._coverage import LazyCoverage, coverage
from gridsolve.dask._matrix import matrix

__all__ = ["LazyCoverage", "coverage", "matrix"]
