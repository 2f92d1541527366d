"""When to try a call again."""

from __future__ import annotations

import random
import socket
import time
from typing import TypeAlias

import grpc

from gridsolve._errors import DeadlineExceededError, UnavailableError, retry_delay, translate

Failure: TypeAlias = grpc.RpcError | UnavailableError

_FIRST_BACKOFF = 0.1
_LONGEST_BACKOFF = 5.0
# gRPC overflows on a timeout of centuries, and reports that it has passed.
_LONGEST_TIMEOUT = 1e8


def accepts(path: str) -> bool:
    """Tells whether a server listens on a Unix socket."""
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(path) == 0


class Attempts:
    """One call's deadline and backoff, across all of its attempts."""

    def __init__(
        self, retries: int, timeout: float | None, private_socket: str | None, quicker: str
    ) -> None:
        self._retries, self._private_socket = retries, private_socket
        self._timeout, self._quicker = timeout, quicker
        self._deadline = None if timeout is None else time.monotonic() + timeout
        self.advanced()

    def advanced(self) -> None:
        """Forgives past failures, so that a long stream survives any number of separate breaks."""
        self._failures = 0
        self._backoff = _FIRST_BACKOFF

    def time_left(self) -> float | None:
        """Returns the timeout for the next attempt."""
        if self._deadline is None:
            return None
        left = self._deadline - time.monotonic()
        if not left > 0:
            raise DeadlineExceededError("the timeout passed before the call could be sent")
        return min(left, _LONGEST_TIMEOUT)

    def back_off(self, failure: Failure) -> None:
        """Sleeps for `wait_after`."""
        time.sleep(self.wait_after(failure))

    def wait_after(self, failure: Failure) -> float:
        """Returns the seconds until the next attempt is due, or raises if there is to be none.

        Call it outside the `except` block. There the exception would keep gRPC's as its context,
        which cannot be pickled, and Dask could not bring it back from a worker.
        """
        if isinstance(failure, grpc.RpcError):
            error, asked = translate(failure), retry_delay(failure)
        else:
            error, asked = failure, 0.0
        if isinstance(error, DeadlineExceededError):
            raise DeadlineExceededError(self._with_advice(str(error)))
        if not isinstance(error, UnavailableError):
            raise error
        if self._private_socket and not accepts(self._private_socket):
            raise UnavailableError(
                "the server that local() started has ended: it was closed, was killed or ran out "
                "of memory. Call local() again"
            )
        if asked is None or self._failures == self._retries:
            raise error

        wait = asked + self._backoff * random.uniform(0.5, 1.0)
        if self._deadline is not None and time.monotonic() + wait >= self._deadline:
            raise DeadlineExceededError(f"the timeout leaves no time to retry: {error}")
        self._failures += 1
        self._backoff = min(2 * self._backoff, _LONGEST_BACKOFF)
        return wait

    def _with_advice(self, late: str) -> str:
        """Says which limit on time passed, and what to try."""
        if late.endswith("--max-call-time"):
            return f"{late}, or {self._quicker}"
        if self._timeout is None or "--stall-timeout" in late:
            return late
        return f"no answer within {self._timeout:g} s; raise timeout, or {self._quicker}"
