"""The asyncio client's input and output."""

from __future__ import annotations

import asyncio
from contextlib import aclosing
from functools import cached_property
from typing import TYPE_CHECKING

import grpc

from gridsolve._errors import UnavailableError
from gridsolve._progress import ProgressOption, showing

if TYPE_CHECKING:
    from collections.abc import AsyncGenerator, Callable

    from typing_extensions import Self

    from gridsolve._attempts import Attempts
    from gridsolve._call import Call
    from gridsolve._results import CoverageTotals, Tile
    from gridsolve._resume import Resumption
    from gridsolve._settings import Settings


class AsyncConnection:
    """Carries messages as bytes. A channel belongs to an event loop, so each loop gets its own."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._credentials, self._options = settings.channel()
        self._channels: dict[asyncio.AbstractEventLoop, grpc.aio.Channel] = {}

    async def unary(self, call: Call, attempts: Attempts) -> bytes:
        """Makes a call, as often as it takes."""
        send: grpc.aio.UnaryUnaryMultiCallable[bytes, bytes]
        send = self._channel().unary_unary(call.path)
        while True:
            rpc = send(call.request, timeout=attempts.time_left(), metadata=self._settings.metadata)
            try:
                response = await rpc
            except grpc.RpcError as error:
                failure = error
            else:
                call.check_release(await rpc.initial_metadata())
                return response
            call.check_refusal(failure)
            await asyncio.sleep(attempts.wait_after(failure))

    async def stream(self, call: Call, attempts: Attempts) -> AsyncGenerator[bytes, None]:
        """Makes one attempt at a streaming call, which ends when the iterator is closed."""
        send: grpc.aio.UnaryStreamMultiCallable[bytes, bytes]
        send = self._channel().unary_stream(call.path)
        rpc = send(call.request, timeout=attempts.time_left(), metadata=self._settings.metadata)
        try:
            async for response in rpc:
                call.check_release(await rpc.initial_metadata())
                yield response
        finally:
            rpc.cancel()

    async def close(self) -> None:
        """Closes this loop's channel, and cancels the calls on it."""
        if channel := self._channels.get(asyncio.get_running_loop()):
            await channel.close(None)

    def _channel(self) -> grpc.aio.Channel:
        loop, address = asyncio.get_running_loop(), self._settings.address
        if (channel := self._channels.get(loop)) is None:
            if self._credentials is None:
                channel = grpc.aio.insecure_channel(address, self._options)
            else:
                channel = grpc.aio.secure_channel(address, self._credentials, self._options)
            running = {old: kept for old, kept in self._channels.items() if not old.is_closed()}
            self._channels = running | {loop: channel}
        return channel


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
            call.check_refusal(failure)
            await asyncio.sleep(resumption.attempts.wait_after(failure))
