"""An encoded request, and the guard against a server that would ignore part of it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import grpc

from gridsolve._errors import UnimplementedError, header

if TYPE_CHECKING:
    from collections.abc import Sequence

    from gridsolve._transport.attempts import Failure

# The refusals that come of reading a request, and so may come of misreading it.
_VERDICTS = (
    grpc.StatusCode.INVALID_ARGUMENT,
    grpc.StatusCode.OUT_OF_RANGE,
    grpc.StatusCode.RESOURCE_EXHAUSTED,
)


@dataclass(frozen=True)
class Call:
    """One request to one method.

    Attributes:
        method: The method's name.
        request: The encoded message.
        new_fields: Its fields that release 0.1 would ignore, and so answer another question.
    """

    method: str
    request: bytes
    new_fields: Sequence[str] = ()

    @property
    def path(self) -> str:
        """The method's full name."""
        return f"/gridsolve.v1.SolverService/{self.method}"

    def check_release(self, *metadata: Any) -> None:
        """Raises unless the server that sent these headers knows all of the request's fields."""
        if self.new_fields and not any(header(m, "gridsolve-version") for m in metadata):
            raise UnimplementedError(
                "this server is of release 0.1, since it sends no gridsolve-version header, but "
                f"release 0.2 is needed for what was given as {', '.join(self.new_fields[:9])}",
                self.new_fields[0],
            )

    def check_refusal(self, failure: Failure) -> None:
        """Raises if a refusal is only that of an old server, which saw half of the request."""
        if isinstance(failure, grpc.RpcError) and failure.code() in _VERDICTS:
            call: Any = failure
            self.check_release(call.initial_metadata(), call.trailing_metadata())
