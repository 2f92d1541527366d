"""A coverage's tiles, for the asyncio client."""

from __future__ import annotations

import asyncio
from contextlib import aclosing
from functools import cached_property
from typing import TYPE_CHECKING

import grpc

from gridsolve._errors import UnavailableError
from gridsolve._streams.progress import ProgressOption, showing

if TYPE_CHECKING:
    from collections.abc import AsyncGenerator, Callable

    from typing_extensions import Self

    from gridsolve._answers.coverage import CoverageTotals
    from gridsolve._answers.tiles import Tile
    from gridsolve._streams.resume import Resumption
    from gridsolve._transport.async_connection import AsyncConnection


class AsyncTileStream:
    """As `TileStream`, for `async for`. Leave it by `async with` or `aclose` to end it at once.

    The grids are read when the stream is first used.
    """

    def __init__(
        self, connection: AsyncConnection, encode: Callable[[], Resumption], shown: ProgressOption
    ) -> None:
        self._connection, self._encode, self._progress = connection, encode, shown
        self._tiles: AsyncGenerator[Tile, None] | None = None

    @property
    def origin(self) -> tuple[int, int]:
        """The (row, column) of the window's top left cell."""
        return self._resumption.origin

    @property
    def shape(self) -> tuple[int, int]:
        """The window's rows and columns."""
        return self._resumption.shape

    @property
    def totals(self) -> CoverageTotals:
        """The whole window's summary and tables, once the iteration has ended."""
        return self._resumption.totals

    async def aclose(self) -> None:
        """Ends the call, and the server's work on it."""
        await (await self._start()).aclose()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Tile:
        return await anext(await self._start())

    async def __aenter__(self) -> Self:
        await self._start()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    @cached_property
    def _resumption(self) -> Resumption:
        return self._encode()

    async def _start(self) -> AsyncGenerator[Tile, None]:
        if self._tiles is None:
            resumption = await asyncio.to_thread(lambda: self._resumption)
            self._tiles = read_tiles(self._connection, resumption, self._progress)
        return self._tiles


async def read_tiles(
    connection: AsyncConnection, resumption: Resumption, option: ProgressOption
) -> AsyncGenerator[Tile, None]:
    """Makes the attempts at a coverage, and yields each cell once."""
    with showing(option) as progress:
        while not resumption.finished:
            call = resumption.begin(progress)
            try:
                async with aclosing(connection.stream(call, resumption.attempts)) as messages:
                    async for message in messages:
                        for tile in resumption.receive(message):
                            yield tile
                resumption.end()
                continue
            except (grpc.RpcError, UnavailableError) as error:
                failure = error
            await asyncio.sleep(resumption.attempts.wait_after(failure))
