"""A client for the gridsolve service: NumPy arrays in, NumPy arrays out.

Start with `local()`, or with `Client` or `AsyncClient` for a server that is running.
`gridsolve.dask` spreads one large coverage over replicas.
"""

from gridsolve._async_client import AsyncClient
from gridsolve._async_stream import AsyncTileStream
from gridsolve._client import Client
from gridsolve._errors import (
    DeadlineExceededError,
    GridsolveError,
    InvalidArgumentError,
    OutOfRangeError,
    ResourceExhaustedError,
    UnauthenticatedError,
    UnavailableError,
    UnimplementedError,
)
from gridsolve._fields import Metric
from gridsolve._game import GridGame
from gridsolve._grids import GridLike, Named, Sparse
from gridsolve._local import local
from gridsolve._options import CoverageOptions, Goal, Siting, Slope, Window
from gridsolve._points import Points
from gridsolve._results import (
    Coverage,
    CoverageSummary,
    CoverageTotals,
    Demand,
    Reach,
    Sites,
)
from gridsolve._settings import Tls
from gridsolve._spread import Spread
from gridsolve._stones import Batch, Masses, StonesOptions
from gridsolve._stream import TileStream
from gridsolve._tiles import Tile

__version__ = "0.2.0"

__all__ = [
    "AsyncClient",
    "AsyncTileStream",
    "Batch",
    "Client",
    "Coverage",
    "CoverageOptions",
    "CoverageSummary",
    "CoverageTotals",
    "DeadlineExceededError",
    "Demand",
    "Goal",
    "GridGame",
    "GridLike",
    "GridsolveError",
    "InvalidArgumentError",
    "Masses",
    "Metric",
    "Named",
    "OutOfRangeError",
    "Points",
    "Reach",
    "ResourceExhaustedError",
    "Sites",
    "Siting",
    "Slope",
    "Sparse",
    "Spread",
    "StonesOptions",
    "Tile",
    "TileStream",
    "Tls",
    "UnauthenticatedError",
    "UnavailableError",
    "UnimplementedError",
    "Window",
    "local",
]
