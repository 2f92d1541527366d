"""The blocking client's input and output."""

from __future__ import annotations

from typing import TYPE_CHECKING

import grpc

from gridsolve._errors import check_release

if TYPE_CHECKING:
    from collections.abc import Generator

    from gridsolve._requests.call import Call
    from gridsolve._transport.attempts import Attempts
    from gridsolve._transport.settings import Settings


class Connection:
    """A channel that carries messages as bytes."""

    def __init__(self, settings: Settings) -> None:
        self._metadata = settings.metadata
        credentials, options = settings.channel()
        if credentials is None:
            self._channel = grpc.insecure_channel(settings.address, options)
        else:
            self._channel = grpc.secure_channel(settings.address, credentials, options)

    def unary(self, call: Call, attempts: Attempts) -> bytes:
        """Makes a call, as often as it takes."""
        send: grpc.UnaryUnaryMultiCallable[bytes, bytes] = self._channel.unary_unary(call.path)
        while True:
            try:
                response, rpc = send.with_call(call.request, attempts.time_left(), self._metadata)
            except grpc.RpcError as error:
                failure = error
            else:
                check_release(rpc.initial_metadata())
                return response
            attempts.back_off(failure)

    def stream(self, call: Call, attempts: Attempts) -> Generator[bytes, None, None]:
        """Makes one attempt at a streaming call, which ends when the iterator is closed."""
        send: grpc.UnaryStreamMultiCallable[bytes, bytes] = self._channel.unary_stream(call.path)
        rpc = send(call.request, attempts.time_left(), self._metadata)
        try:
            for count, response in enumerate(rpc):
                if count == 0:
                    check_release(rpc.initial_metadata())
                yield response
        finally:
            rpc.cancel()

    def whole_stream(self, call: Call, attempts: Attempts) -> list[bytes]:
        """Makes a streaming call with a short answer, as often as it takes."""
        while True:
            try:
                return list(self.stream(call, attempts))
            except grpc.RpcError as error:
                failure = error
            attempts.back_off(failure)

    def close(self) -> None:
        """Closes the channel, and cancels the calls on it."""
        self._channel.close()
