"""The blocking client."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from gridsolve._answers.catalog import read_catalog
from gridsolve._clients.base import BaseClient
from gridsolve._requests.coverage import LIST_GRIDS, CoverageRequest
from gridsolve._requests.game import GridGame, game_call, read_game
from gridsolve._requests.matrix import matrix_options, read_matrix
from gridsolve._requests.stones import QUICKER, StonesOptions, StonesRequest
from gridsolve._streams.blocking import TileStream
from gridsolve._streams.mosaic import Mosaic
from gridsolve._streams.progress import showing_time
from gridsolve._streams.resume import Resumption
from gridsolve._transport.connection import Connection

if TYPE_CHECKING:
    from numpy.typing import DTypeLike
    from typing_extensions import Self, Unpack

    from gridsolve._answers.catalog import NamedGrid
    from gridsolve._answers.coverage import Coverage, CoverageTotals
    from gridsolve._answers.matrix import Distances
    from gridsolve._answers.spread import Spread
    from gridsolve._arguments.coverage import CoverageOptions, TravelOptions
    from gridsolve._arguments.gridlike import GridLike
    from gridsolve._arguments.places import PlacesLike
    from gridsolve._arguments.pointsets import Points
    from gridsolve._streams.progress import ProgressOption


class Client(BaseClient):
    """A connection to the gridsolve service. Threads may share it, and it can be pickled.

    Every method raises a `GridsolveError` if the call fails.

    Args:
        address: "host:port", "unix:PATH", an http:// or https:// URL, or any other gRPC target.
            Calls take turns over all its addresses, so "ipv4:10.0.0.1:50051,10.0.0.2:50051" and
            a DNS name with several records both spread them over replicas.
        tls: True to use TLS with the public authorities, or a `Tls`.
        token: A bearer token. Beyond loopback it needs TLS.
        allow_plaintext_token: Send the token without TLS all the same.
        timeout: The seconds that a call may take, retries included, unless it sets its own.
        retries: How often to retry in a row while no server is available. The waits double
            from 0.1 s up to 5 s. A coverage stream resumes where it broke.
    """

    def coverage(
        self,
        city: GridLike | None = None,
        *,
        dtype: DTypeLike = np.float64,
        include_nearest: bool = False,
        progress: ProgressOption = None,
        timeout: float | None = None,
        **options: Unpack[CoverageOptions],
    ) -> Coverage:
        """Finds every cell's distance to the nearest station.

        Args:
            city: 0 is empty land, 1 a station, 2 a building and 3 an obstacle. The default is
                empty land in the shape of the other grids.
            dtype: The type of the distances: a narrower one is faster. An integer type needs
                whole distances below its largest value.
            include_nearest: Also return each cell's station.
            progress: A function to call with the fraction done, or True for a tqdm bar.
            timeout: The seconds that the call may take.
            **options: See `CoverageOptions`.
        """
        attempts = self._settings.attempts(timeout)
        request = CoverageRequest(
            city, options, np.dtype(dtype), include_nearest, narrow_tiles=True
        )
        resumption = Resumption(request, attempts)
        mosaic = Mosaic(resumption, dtype)
        with TileStream(self._connection, resumption, progress) as tiles:
            for tile in tiles:
                mosaic.add(tile)
        return mosaic.coverage()

    def coverage_tiles(
        self,
        city: GridLike | None = None,
        *,
        dtype: DTypeLike = np.float64,
        include_nearest: bool = False,
        progress: ProgressOption = None,
        timeout: float | None = None,
        **options: Unpack[CoverageOptions],
    ) -> TileStream:
        """Like `coverage`, but hands over one tile at a time, for answers larger than memory."""
        attempts = self._settings.attempts(timeout)
        request = CoverageRequest(city, options, np.dtype(dtype), include_nearest)
        return TileStream(self._connection, Resumption(request, attempts), progress)

    def coverage_totals(
        self,
        city: GridLike | None = None,
        *,
        progress: ProgressOption = None,
        timeout: float | None = None,
        **options: Unpack[CoverageOptions],
    ) -> CoverageTotals:
        """Like `coverage`, but fetches only the summary and the tables."""
        attempts = self._settings.attempts(timeout)
        request = CoverageRequest(city, options, dtype=None)
        with TileStream(self._connection, Resumption(request, attempts), progress) as stream:
            next(stream, None)
        return stream.totals

    def matrix(
        self,
        city: GridLike | None = None,
        *,
        stations: PlacesLike | None = None,
        destinations: PlacesLike,
        nearest: int | None = None,
        progress: ProgressOption = None,
        timeout: float | None = None,
        **options: Unpack[TravelOptions],
    ) -> Distances:
        """Finds the distance from each station on its own to each destination.

        Args:
            city: As for `coverage`.
            stations: Likewise.
            destinations: As (row, column) pairs or `LatLon`.
            nearest: Keep only this many of each destination's nearest stations.
            progress: A function to call with the fraction done, or True for a tqdm bar.
            timeout: The seconds that the call may take.
            **options: See `TravelOptions`.

        Returns:
            An array with a row for each station and a column for each destination, and infinity
            where there is no way. With `nearest` or `distance_limit`, a `scipy.sparse.csr_array`
            that stores just the pairs that are kept, those at distance 0 included.
        """
        asked = matrix_options(stations, destinations, nearest, options)
        totals = self.coverage_totals(city, progress=progress, timeout=timeout, **asked)
        return read_matrix(totals, asked)

    def list_grids(self, *, timeout: float | None = None) -> dict[str, NamedGrid]:
        """Returns the grids that the server holds, by name."""
        attempts = self._settings.attempts(timeout)
        return read_catalog(self._connection.whole_stream(LIST_GRIDS, attempts))

    def spread_stones(
        self,
        stones: GridLike | Points | None = None,
        *,
        progress: bool = False,
        timeout: float | None = None,
        **options: Unpack[StonesOptions],
    ) -> Spread:
        """Finds the cheapest way to bring stones into a wanted arrangement.

        With none of `target`, `at_least` and `at_most`, every open cell is to end with one stone.

        Args:
            stones: The stones in each cell now: a grid, a histogram or `Points`.
            progress: Show the time that has passed, by tqdm. How much is left is not known.
            timeout: The seconds that the call may take.
            **options: See `StonesOptions`.
        """
        attempts = self._settings.attempts(timeout, QUICKER)
        request = StonesRequest(stones, options)
        with request.naming_points(), showing_time(progress):
            return request.read(self._connection.unary(request.call, attempts))

    def grid_game(self, points: GridLike, *, timeout: float | None = None) -> GridGame:
        """Plays the grid game perfectly.

        Args:
            points: The points in each cell.
            timeout: The seconds that the call may take.
        """
        attempts = self._settings.attempts(timeout)
        return read_game(self._connection.unary(game_call(points), attempts))

    def close(self) -> None:
        """Closes the connection, and cancels the calls on it."""
        self._connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _connect(self) -> None:
        self._connection = Connection(self._settings)
