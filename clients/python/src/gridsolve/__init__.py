"""A client for the gridsolve service: NumPy arrays in, NumPy arrays out.

Start with `Client`. `gridsolve.dask` spreads one large coverage over replicas.
"""

from gridsolve._client import Client
from gridsolve._connection import Tls
from gridsolve._coverage import CoverageOptions, Metric, Window
from gridsolve._errors import (
    DeadlineExceededError,
    GridsolveError,
    InvalidArgumentError,
    OutOfRangeError,
    ResourceExhaustedError,
    UnauthenticatedError,
    UnavailableError,
)
from gridsolve._grids import GridLike, Sparse
from gridsolve._results import (
    Coverage,
    CoverageSummary,
    CoverageTotals,
    GridGame,
    Reach,
    Spread,
    Tile,
)
from gridsolve._stream import TileStream

__all__ = [
    "Client",
    "Coverage",
    "CoverageOptions",
    "CoverageSummary",
    "CoverageTotals",
    "DeadlineExceededError",
    "GridGame",
    "GridLike",
    "GridsolveError",
    "InvalidArgumentError",
    "Metric",
    "OutOfRangeError",
    "Reach",
    "ResourceExhaustedError",
    "Sparse",
    "Spread",
    "Tile",
    "TileStream",
    "Tls",
    "UnauthenticatedError",
    "UnavailableError",
    "Window",
]
