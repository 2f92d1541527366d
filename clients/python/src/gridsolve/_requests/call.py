"""An encoded request."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Call:
    """One request to one method.

    Attributes:
        method: The method's name.
        request: The encoded message.
    """

    method: str
    request: bytes

    @property
    def path(self) -> str:
        """The method's full name."""
        return f"/gridsolve.v1.SolverService/{self.method}"
