"""The asyncio client."""

from __future__ import annotations

from asyncio import to_thread
from contextlib import aclosing
from typing import TYPE_CHECKING

import numpy as np

from gridsolve._answers.catalog import read_catalog
from gridsolve._clients.base import BaseClient
from gridsolve._requests.coverage import LIST_GRIDS, CoverageRequest
from gridsolve._requests.game import GridGame, game_call, read_game
from gridsolve._requests.matrix import matrix_options, read_matrix
from gridsolve._requests.stones import QUICKER, StonesOptions, StonesRequest
from gridsolve._streams.asynchronous import AsyncTileStream, read_tiles
from gridsolve._streams.mosaic import Mosaic
from gridsolve._streams.progress import showing_time
from gridsolve._streams.resume import Resumption
from gridsolve._transport.async_connection import AsyncConnection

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


class AsyncClient(BaseClient):
    """As `Client`, with the same arguments, retries and resuming, for asyncio.

    Cancelling a task stops the server's work on its call. Grids are encoded on a thread, so that a
    large one does not hold up the event loop.
    """

    async def coverage(
        self,
        city: GridLike | None = None,
        *,
        dtype: DTypeLike = np.float64,
        include_nearest: bool = False,
        progress: ProgressOption = None,
        timeout: float | None = None,
        **options: Unpack[CoverageOptions],
    ) -> Coverage:
        """See `Client.coverage`."""
        attempts = self._settings.attempts(timeout)
        request = await to_thread(
            CoverageRequest, city, options, np.dtype(dtype), include_nearest, narrow_tiles=True
        )
        resumption = Resumption(request, attempts)
        mosaic = Mosaic(resumption, dtype)
        async with aclosing(read_tiles(self._connection, resumption, progress)) as tiles:
            async for tile in tiles:
                mosaic.add(tile)
        return await to_thread(mosaic.coverage)

    def coverage_tiles(
        self,
        city: GridLike | None = None,
        *,
        dtype: DTypeLike = np.float64,
        include_nearest: bool = False,
        progress: ProgressOption = None,
        timeout: float | None = None,
        **options: Unpack[CoverageOptions],
    ) -> AsyncTileStream:
        """See `Client.coverage_tiles`. Use `async for` on the result, with no `await`."""
        attempts = self._settings.attempts(timeout)

        def encode() -> Resumption:
            request = CoverageRequest(city, options, np.dtype(dtype), include_nearest)
            return Resumption(request, attempts)

        return AsyncTileStream(self._connection, encode, progress)

    async def coverage_totals(
        self,
        city: GridLike | None = None,
        *,
        progress: ProgressOption = None,
        timeout: float | None = None,
        **options: Unpack[CoverageOptions],
    ) -> CoverageTotals:
        """See `Client.coverage_totals`."""
        attempts = self._settings.attempts(timeout)
        resumption = Resumption(await to_thread(CoverageRequest, city, options, None), attempts)
        async with aclosing(read_tiles(self._connection, resumption, progress)) as stream:
            await anext(stream, None)
        return resumption.totals

    async def matrix(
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
        """See `Client.matrix`."""
        asked = matrix_options(stations, destinations, nearest, options)
        totals = await self.coverage_totals(city, progress=progress, timeout=timeout, **asked)
        return await to_thread(read_matrix, totals, asked)

    async def list_grids(self, *, timeout: float | None = None) -> dict[str, NamedGrid]:
        """See `Client.list_grids`."""
        attempts = self._settings.attempts(timeout)
        return read_catalog(await self._connection.whole_stream(LIST_GRIDS, attempts))

    async def spread_stones(
        self,
        stones: GridLike | Points | None = None,
        *,
        progress: bool = False,
        timeout: float | None = None,
        **options: Unpack[StonesOptions],
    ) -> Spread:
        """See `Client.spread_stones`."""
        attempts = self._settings.attempts(timeout, QUICKER)
        request = await to_thread(StonesRequest, stones, options)
        with request.naming_points(), showing_time(progress):
            response = await self._connection.unary(request.call, attempts)
        return await to_thread(request.read, response)

    async def grid_game(self, points: GridLike, *, timeout: float | None = None) -> GridGame:
        """See `Client.grid_game`."""
        attempts = self._settings.attempts(timeout)
        return read_game(await self._connection.unary(await to_thread(game_call, points), attempts))

    async def close(self) -> None:
        """Closes the connection, and cancels the calls on it."""
        await self._connection.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def _connect(self) -> None:
        self._connection = AsyncConnection(self._settings)
