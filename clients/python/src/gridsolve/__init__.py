"""A client for the gridsolve service: NumPy arrays in, NumPy arrays out.

Start with `local()`, or with `Client` or `AsyncClient` for a server that is running.
`gridsolve.dask` spreads one large coverage over replicas.
"""

from gridsolve._answers.catalog import NamedGrid
from gridsolve._answers.coverage import (
    Coverage,
    CoverageSummary,
    CoverageTotals,
    Demand,
    Reach,
    Served,
    Sites,
)
from gridsolve._answers.spread import Spread
from gridsolve._answers.tiles import Tile
from gridsolve._arguments.coverage import (
    Access,
    Assignment,
    CoverageOptions,
    Goal,
    Matrix,
    Siting,
    Slope,
    TravelOptions,
    Window,
)
from gridsolve._arguments.gridlike import GridLike, Named, Sparse
from gridsolve._arguments.keywords import Metric
from gridsolve._arguments.maps import Change, Features, LandCover, Placement, TravelMode
from gridsolve._arguments.places import LatLon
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

__version__ = "0.3.0"

__all__ = [
    "Access",
    "Assignment",
    "AsyncClient",
    "AsyncTileStream",
    "Batch",
    "Change",
    "Client",
    "Coverage",
    "CoverageOptions",
    "CoverageSummary",
    "CoverageTotals",
    "DeadlineExceededError",
    "Demand",
    "Features",
    "Goal",
    "GridGame",
    "GridLike",
    "GridsolveError",
    "InvalidArgumentError",
    "LandCover",
    "LatLon",
    "Masses",
    "Matrix",
    "Metric",
    "Named",
    "NamedGrid",
    "OutOfRangeError",
    "Placement",
    "Points",
    "Reach",
    "ResourceExhaustedError",
    "Served",
    "Sites",
    "Siting",
    "Slope",
    "Sparse",
    "Spread",
    "StonesOptions",
    "Tile",
    "TileStream",
    "Tls",
    "TravelMode",
    "TravelOptions",
    "UnauthenticatedError",
    "UnavailableError",
    "UnimplementedError",
    "Window",
    "local",
]
