"""The channel to the service."""

from __future__ import annotations

from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import grpc
import numpy as np

from gridsolve._attempts import Attempts

if TYPE_CHECKING:
    from collections.abc import Iterator

_SERVICE = "/gridsolve.v1.SolverService/"

_CHANNEL_OPTIONS = (
    # Transfers and potentials come in one message, which the server already limits.
    ("grpc.max_receive_message_length", -1),
    # Use every address that the target resolves to.
    ("grpc.lb_policy_name", "round_robin"),
    # gRPC's own retries stop at large requests and at the first response; `Attempts` does not.
    ("grpc.enable_retries", 0),
    # Reconnect about as often as calls are retried. The defaults are 1 s, growing to 2 minutes.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 2_000),
    # Notice a machine that vanished in the middle of a call.
    ("grpc.keepalive_time_ms", 30_000),
    ("grpc.keepalive_timeout_ms", 20_000),
    ("grpc.http2.max_pings_without_data", 0),
    # Take a tile as one frame, not as 64 or more.
    ("grpc.http2.max_frame_size", 4 << 20),
    # Read a stream on the caller's thread, with no hand-off for each tile.
    ("SingleThreadedUnaryStream", 1),
)


@dataclass(frozen=True)
class Tls:
    """How to secure the connection. Certificates and keys are PEM, as bytes or a file's path.

    Attributes:
        ca: The authorities to trust, in place of gRPC's public ones.
        cert: This client's certificate chain, for mutual TLS.
        key: The private key of `cert`.
        server_name: The name to expect in the server's certificate, if not that of the (first)
            address.
    """

    ca: bytes | str | PathLike[str] | None = None
    cert: bytes | str | PathLike[str] | None = None
    key: bytes | str | PathLike[str] | None = field(default=None, repr=False)
    server_name: str | None = None

    def __post_init__(self) -> None:
        if (self.cert is None) != (self.key is None):
            raise ValueError("mutual TLS needs both cert and key")


@dataclass(frozen=True)
class Settings:
    """All that another process needs to open the same connection."""

    address: str
    tls: Tls | None
    token: str | None = field(repr=False)
    timeout: float | None
    retries: int

    def __post_init__(self) -> None:
        token = self.token
        if token is not None and not (token and token.isascii() and token.isprintable()):
            raise ValueError("token must be one line of printable ASCII")
        if self.retries < 0:
            raise ValueError(f"retries is {self.retries}; it starts at 0")


class Connection:
    """A channel that carries messages as bytes."""

    def __init__(self, settings: Settings) -> None:
        _keep_freed_memory()
        self.settings = settings
        self._channel = _open_channel(settings.address, settings.tls)
        token = settings.token
        self._metadata = () if token is None else (("authorization", f"Bearer {token}"),)

    def attempts(self, timeout: float | None) -> Attempts:
        """Starts a call's clock."""
        timeout = self.settings.timeout if timeout is None else timeout
        return Attempts(self.settings.retries, timeout)

    def unary(self, method: str, request: bytes, attempts: Attempts) -> bytes:
        """Makes a call, as often as it takes."""
        send: grpc.UnaryUnaryMultiCallable[bytes, bytes]
        send = self._channel.unary_unary(_SERVICE + method)
        while True:
            try:
                return send(request, timeout=attempts.time_left(), metadata=self._metadata)
            except grpc.RpcError as error:
                failure = error
            attempts.back_off(failure)

    def stream(self, method: str, request: bytes, attempts: Attempts) -> Iterator[bytes]:
        """Makes one attempt at a streaming call, which ends when the iterator is dropped."""
        send: grpc.UnaryStreamMultiCallable[bytes, bytes]
        send = self._channel.unary_stream(_SERVICE + method)
        call = send(request, timeout=attempts.time_left(), metadata=self._metadata)
        try:
            yield from call
        finally:
            call.cancel()

    def close(self) -> None:
        """Closes the channel, and cancels the calls on it."""
        self._channel.close()


def _keep_freed_memory() -> None:
    """Stops glibc from giving gRPC's buffers back to the kernel after every tile.

    Faulting them in again nearly doubles the processor time of a large answer. glibc keeps twice
    as much free memory as the largest block that has been freed (see M_MMAP_THRESHOLD in
    mallopt(3)), so free one. It is never touched, and other allocators take no notice.
    """
    np.empty(16 << 20, np.uint8)


def _open_channel(address: str, tls: Tls | None) -> grpc.Channel:
    options: list[tuple[str, int | str]] = [*_CHANNEL_OPTIONS]
    if authority := (tls and tls.server_name) or _authority(address):
        options.append(("grpc.default_authority", authority))
    if tls is None:
        return grpc.insecure_channel(address, options)
    ca, key, cert = (
        Path(pem).read_bytes() if isinstance(pem, (str, PathLike)) else pem
        for pem in (tls.ca, tls.key, tls.cert)
    )
    if authority:
        options.append(("grpc.ssl_target_name_override", authority))
    return grpc.secure_channel(address, grpc.ssl_channel_credentials(ca, key, cert), options)


def _authority(address: str) -> str | None:
    """Names a host for a list or a path. gRPC would send it escaped, which HTTP/2 servers reset."""
    scheme, _, rest = address.partition(":")
    if scheme in ("ipv4", "ipv6"):
        return rest.lstrip("/").partition(",")[0]
    return "localhost" if scheme in ("unix", "unix-abstract") else None
