"""What the blocking and the asyncio client have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod

from gridsolve._transport.settings import Settings, Tls


class BaseClient(ABC):
    """A client's settings, which are all that is pickled."""

    def __init__(
        self,
        address: str = "127.0.0.1:50051",
        *,
        tls: Tls | bool = False,
        token: str | None = None,
        allow_plaintext_token: bool = False,
        timeout: float | None = None,
        retries: int = 7,
    ) -> None:
        scheme, _, host = address.partition("://")
        if scheme in ("http", "https"):
            address, tls = host.rstrip("/"), tls or scheme == "https"
        security = Tls() if tls is True else tls or None
        self.__setstate__(
            Settings(address, security, token, timeout, retries, allow_plaintext_token)
        )

    @property
    def address(self) -> str:
        """The server's gRPC target, for other clients."""
        return self._settings.address

    @abstractmethod
    def _connect(self) -> None:
        """Prepares the connection that the settings describe."""

    def __repr__(self) -> str:
        return f"gridsolve.{type(self).__name__}({self.address!r})"

    def __getstate__(self) -> Settings:
        return self._settings

    def __setstate__(self, settings: Settings) -> None:
        self._settings = settings
        self._connect()
