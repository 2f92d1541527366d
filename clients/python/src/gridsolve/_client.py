"""The three calls."""

from __future__ import annotations

from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from gridsolve import _grids
from gridsolve._connection import Connection, Settings, Tls
from gridsolve._coverage import CoverageOptions, CoverageRequest, distance_dtype
from gridsolve._results import Coverage, CoverageTotals, GridGame, Spread, read_game, read_spread
from gridsolve._stream import TileStream
from gridsolve.v1 import solver_pb2

if TYPE_CHECKING:
    from numpy.typing import DTypeLike
    from typing_extensions import Self, Unpack

    from gridsolve._grids import GridLike
    from gridsolve._progress import ProgressOption


class Client:
    """A connection to the gridsolve service. Threads may share it, and it can be pickled.

    Every method raises a `GridsolveError` if the call fails.

    Args:
        address: "host:port", "unix:PATH", an http:// or https:// URL, or any other gRPC target.
            Calls take turns over all its addresses, so "ipv4:10.0.0.1:50051,10.0.0.2:50051" and
            a DNS name with several records both spread them over replicas.
        tls: True to use TLS with the public authorities, or a `Tls`.
        token: A bearer token. Without TLS, it travels in the clear.
        timeout: The seconds that a call may take, retries included, unless it sets its own.
        retries: How often to retry in a row while no server is available. The waits double
            from 0.1 s up to 5 s. A coverage stream resumes where it broke.
    """

    def __init__(
        self,
        address: str = "127.0.0.1:50051",
        *,
        tls: Tls | bool = False,
        token: str | None = None,
        timeout: float | None = None,
        retries: int = 7,
    ) -> None:
        scheme, _, host = address.partition("://")
        if scheme in ("http", "https"):
            address, tls = host.rstrip("/"), tls or scheme == "https"
        security = Tls() if tls is True else tls or None
        self._connection = Connection(Settings(address, security, token, timeout, retries))

    def coverage(
        self,
        city: GridLike,
        *,
        dtype: DTypeLike = np.float64,
        include_nearest: bool = False,
        progress: ProgressOption = None,
        timeout: float | None = None,
        **options: Unpack[CoverageOptions],
    ) -> Coverage:
        """Finds every cell's distance to the nearest station.

        Args:
            city: 0 is empty land, 1 a station, 2 a building and 3 an obstacle.
            dtype: The type of the distances: a narrower one is faster. An integer type needs
                whole distances below its largest value.
            include_nearest: Also return each cell's station.
            progress: A function to call with the fraction done, or True for a tqdm bar.
            timeout: The seconds that the call may take.
            **options: See `CoverageOptions`.
        """
        attempts = self._connection.attempts(timeout)
        # A narrow tile is widened as it is copied into place.
        request = CoverageRequest(
            city, options, distance_dtype(dtype), include_nearest, narrow_tiles=True
        )
        with TileStream(self._connection, request, attempts, progress) as tiles:
            # Let the server refuse the window before any memory is taken for it.
            first = next(tiles)
            distances = np.empty(tiles.shape, dtype)
            nearest = np.empty(tiles.shape, np.int32) if include_nearest else None
            for tile in chain([first], tiles):
                top, left = tile.row - tiles.origin[0], tile.col - tiles.origin[1]
                rows, cols = tile.distances.shape
                place = np.s_[top : top + rows, left : left + cols]
                distances[place] = tile.distances
                if nearest is not None and tile.nearest is not None:
                    nearest[place] = tile.nearest
        return Coverage(tiles.totals.summary, tiles.totals.station_loads, distances, nearest)

    def coverage_tiles(
        self,
        city: GridLike,
        *,
        dtype: DTypeLike = np.float64,
        include_nearest: bool = False,
        progress: ProgressOption = None,
        timeout: float | None = None,
        **options: Unpack[CoverageOptions],
    ) -> TileStream:
        """Like `coverage`, but hands over one tile at a time, for answers larger than memory."""
        attempts = self._connection.attempts(timeout)
        request = CoverageRequest(city, options, distance_dtype(dtype), include_nearest)
        return TileStream(self._connection, request, attempts, progress)

    def coverage_totals(
        self,
        city: GridLike,
        *,
        progress: ProgressOption = None,
        timeout: float | None = None,
        **options: Unpack[CoverageOptions],
    ) -> CoverageTotals:
        """Like `coverage`, but fetches only the summary and the station loads."""
        attempts = self._connection.attempts(timeout)
        request = CoverageRequest(city, options, dtype=None, include_nearest=False)
        with TileStream(self._connection, request, attempts, progress) as stream:
            next(stream, None)
        return stream.totals

    def spread_stones(
        self,
        stones: GridLike,
        *,
        target: GridLike | None = None,
        at_least: GridLike | None = None,
        at_most: GridLike | None = None,
        obstacles: GridLike | None = None,
        include_transfers: bool = False,
        include_potentials: bool = False,
        timeout: float | None = None,
    ) -> Spread:
        """Finds the fewest moves that bring stones into a wanted arrangement.

        With none of `target`, `at_least` and `at_most`, every open cell is to end with one stone.

        Args:
            stones: The stones in each cell now.
            target: The stones that each cell must end with.
            at_least: The fewest stones that each cell may end with.
            at_most: The most stones that each cell may end with.
            obstacles: Non-zero in the cells that no stone may enter.
            include_transfers: Also return a plan.
            include_potentials: Also return the proof that no plan is shorter.
            timeout: The seconds that the call may take.
        """
        attempts = self._connection.attempts(timeout)
        message = solver_pb2.SpreadStonesRequest
        flags = message(
            include_transfers=bool(include_transfers), include_potentials=bool(include_potentials)
        )
        grids = _grids.encode_fields(
            message,
            stones=stones,
            target=target,
            at_least=at_least,
            at_most=at_most,
            obstacles=obstacles,
        )
        request = b"".join([*grids, flags.SerializeToString()])
        response = self._connection.unary("SpreadStones", request, attempts)
        return read_spread(response, include_transfers)

    def grid_game(self, points: GridLike, *, timeout: float | None = None) -> GridGame:
        """Plays the grid game perfectly.

        Args:
            points: The points in each cell.
            timeout: The seconds that the call may take.
        """
        attempts = self._connection.attempts(timeout)
        request = b"".join(_grids.encode_fields(solver_pb2.PlayGridGameRequest, points=points))
        return read_game(self._connection.unary("PlayGridGame", request, attempts))

    def close(self) -> None:
        """Closes the connection, and cancels the calls on it."""
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"gridsolve.Client({self._connection.settings.address!r})"

    def __getstate__(self) -> Settings:
        return self._connection.settings

    def __setstate__(self, settings: Settings) -> None:
        self._connection = Connection(settings)
