"""A client for the gridsolve service: NumPy arrays in, NumPy arrays out.

Start with `local()`, or with `Client` or `AsyncClient` for a server that is running.
`gridsolve.dask` spreads one large coverage over replicas.
"""

from gridsolve._answers.coverage import (
    Coverage,
    CoverageSummary,
    CoverageTotals,
    Demand,
    Reach,
    Sites,
)
from gridsolve._answers.spread import Spread
from gridsolve._answers.tiles import Tile
from gridsolve._arguments.coverage import CoverageOptions, Goal, Siting, Slope, Window
from gridsolve._arguments.gridlike import GridLike, Named, Sparse
from gridsolve._arguments.keywords import Metric
from gridsolve._arguments.pointsets import Points
from gridsolve._clients.asynchronous import AsyncClient
from gridsolve._clients.blocking import Client
from gridsolve._clients.local import local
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
from gridsolve._requests.game import GridGame
from gridsolve._requests.stones import Batch, Masses, StonesOptions
from gridsolve._streams.asynchronous import AsyncTileStream
from gridsolve._streams.blocking import TileStream
from gridsolve._transport.settings import Tls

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
