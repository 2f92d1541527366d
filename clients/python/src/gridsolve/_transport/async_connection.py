"""The asyncio client's input and output."""

from __future__ import annotations

import asyncio
from typing import TYPE_CHECKING

import grpc

from gridsolve._errors import check_release

if TYPE_CHECKING:
    from collections.abc import AsyncGenerator

    from gridsolve._requests.call import Call
    from gridsolve._transport.attempts import Attempts
    from gridsolve._transport.settings import Settings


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
                check_release(await rpc.initial_metadata())
                return response
            await asyncio.sleep(attempts.wait_after(failure))

    async def stream(self, call: Call, attempts: Attempts) -> AsyncGenerator[bytes, None]:
        """Makes one attempt at a streaming call, which ends when the iterator is closed."""
        send: grpc.aio.UnaryStreamMultiCallable[bytes, bytes]
        send = self._channel().unary_stream(call.path)
        rpc = send(call.request, timeout=attempts.time_left(), metadata=self._settings.metadata)
        try:
            async for response in rpc:
                check_release(await rpc.initial_metadata())
                yield response
        finally:
            rpc.cancel()

    async def whole_stream(self, call: Call, attempts: Attempts) -> list[bytes]:
        """Makes a streaming call with a short answer, as often as it takes."""
        while True:
            try:
                return [message async for message in self.stream(call, attempts)]
            except grpc.RpcError as error:
                failure = error
            await asyncio.sleep(attempts.wait_after(failure))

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
