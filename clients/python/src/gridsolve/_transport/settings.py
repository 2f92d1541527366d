"""What a client is made from, and the channel that follows from it."""

from __future__ import annotations

import ipaddress
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

import grpc
import numpy as np

from gridsolve._arguments import numeric
from gridsolve._transport.attempts import Attempts

ChannelOptions = list[tuple[str, int | str]]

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
    # Notice a server that froze or vanished in the middle of a call. Old releases of gRPC time a
    # ping by the second option, and new ones by the third, whose default is a minute.
    ("grpc.keepalive_time_ms", 30_000),
    ("grpc.keepalive_timeout_ms", 20_000),
    ("grpc.http2.ping_timeout_ms", 20_000),
    ("grpc.http2.max_pings_without_data", 0),
    # Take a tile as one frame, not as 64 or more.
    ("grpc.http2.max_frame_size", 4 << 20),
    # Read a stream on the caller's thread, with no hand-off for each tile.
    ("SingleThreadedUnaryStream", 1),
)
_LOOPBACK_OPTIONS = (
    # A proxy that `http_proxy` names would look for the server on its own machine.
    ("grpc.enable_http_proxy", 0),
    # With no network to measure, a fixed window of a few tiles takes less processor time.
    ("grpc.http2.bdp_probe", 0),
    ("grpc.http2.lookahead_bytes", 8 << 20),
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
    allow_plaintext_token: bool = False
    # That of `local()`, where no server will come back once this one has gone.
    private_socket: str | None = None

    def __post_init__(self) -> None:
        token = self.token
        if token is not None and not (token and token.isascii() and token.isprintable()):
            raise ValueError("token must be one line of printable ASCII")
        allowed = numeric.flag("allow_plaintext_token", self.allow_plaintext_token)
        if token is not None and not (self.tls or allowed or is_loopback(self.address)):
            raise ValueError(
                f"the token would travel to {self.address} in the clear; set tls=, or "
                "allow_plaintext_token=True on a network that you trust"
            )
        if numeric.integer("retries", self.retries) < 0:
            raise ValueError(f"retries is {self.retries}; it starts at 0")

    @property
    def metadata(self) -> tuple[tuple[str, str], ...]:
        """The headers of every call."""
        return () if self.token is None else (("authorization", f"Bearer {self.token}"),)

    def attempts(self, timeout: float | None, quicker: str = "ask for less") -> Attempts:
        """Starts a call's clock. If that runs out, the error suggests the `quicker` way."""
        seconds = numeric.optional_real("timeout", self.timeout if timeout is None else timeout)
        return Attempts(self.retries, seconds, self.private_socket, quicker)

    def channel(self) -> tuple[grpc.ChannelCredentials | None, ChannelOptions]:
        """Returns a channel's credentials, if it is to be secure, and its options."""
        _keep_freed_memory()
        tls = self.tls
        options: ChannelOptions = [*_CHANNEL_OPTIONS]
        if is_loopback(self.address):
            options += _LOOPBACK_OPTIONS
        if authority := (tls and tls.server_name) or _authority(self.address):
            options.append(("grpc.default_authority", authority))
        if tls is None:
            return None, options
        ca, key, cert = (
            Path(pem).read_bytes() if isinstance(pem, (str, PathLike)) else pem
            for pem in (tls.ca, tls.key, tls.cert)
        )
        if authority:
            options.append(("grpc.ssl_target_name_override", authority))
        return grpc.ssl_channel_credentials(ca, key, cert), options


def is_loopback(address: str) -> bool:
    """Tells whether every host of a gRPC target is this machine."""
    scheme, _, rest = address.partition(":")
    if scheme in ("unix", "unix-abstract"):
        return True
    hosts = rest.rpartition("/")[2] if scheme in ("dns", "ipv4", "ipv6") else address
    return all(_is_loopback_host(host) for host in hosts.split(","))


def _is_loopback_host(host: str) -> bool:
    if host.startswith("["):
        host = host[1:].partition("]")[0]
    elif host.count(":") == 1:
        host = host.partition(":")[0]
    try:
        ip = ipaddress.ip_address(host)
    except ValueError:
        return host.lower().rstrip(".").rpartition(".")[2] == "localhost"
    ip = getattr(ip, "ipv4_mapped", None) or ip
    return ip.is_loopback or ip.is_unspecified


def _keep_freed_memory() -> None:
    """Stops glibc from giving gRPC's buffers back to the kernel after every tile.

    Faulting them in again nearly doubles the processor time of a large answer. glibc keeps twice
    as much free memory as the largest block that has been freed (see M_MMAP_THRESHOLD in
    mallopt(3)), so free one. It is never touched, and other allocators take no notice.
    """
    np.empty(16 << 20, np.uint8)


def _authority(address: str) -> str | None:
    """Names a host for a list or a path. gRPC would send it escaped, which HTTP/2 servers reset."""
    scheme, _, rest = address.partition(":")
    if scheme in ("ipv4", "ipv6"):
        return rest.lstrip("/").partition(",")[0]
    return "localhost" if scheme in ("unix", "unix-abstract") else None
