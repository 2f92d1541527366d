"""Exceptions, and their translation from gRPC's statuses."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any

import grpc
from google.protobuf.message import DecodeError
from google.rpc import error_details_pb2, status_pb2


class GridsolveError(Exception):
    """A call failed.

    Attributes:
        code: The gRPC status.
        field: The request's field at fault, as the contract names it, if there is one.
    """

    code: grpc.StatusCode = grpc.StatusCode.UNKNOWN

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.field = field


class InvalidArgumentError(GridsolveError, ValueError):
    """The request is malformed or has no solution."""

    code = grpc.StatusCode.INVALID_ARGUMENT


class OutOfRangeError(GridsolveError):
    """A total or a result does not fit its type."""

    code = grpc.StatusCode.OUT_OF_RANGE


class ResourceExhaustedError(GridsolveError):
    """The request is past a limit of the server. Retrying does not help."""

    code = grpc.StatusCode.RESOURCE_EXHAUSTED


class UnavailableError(GridsolveError):
    """No server took or finished the call, and the retries are used up."""

    code = grpc.StatusCode.UNAVAILABLE


class DeadlineExceededError(GridsolveError, TimeoutError):
    """The timeout passed, or the server's own limit on a call's time."""

    code = grpc.StatusCode.DEADLINE_EXCEEDED


class UnauthenticatedError(GridsolveError):
    """The token is missing or wrong."""

    code = grpc.StatusCode.UNAUTHENTICATED


class UnimplementedError(GridsolveError):
    """The server is of a release before 0.3."""

    code = grpc.StatusCode.UNIMPLEMENTED


_BY_CODE = {kind.code: kind for kind in GridsolveError.__subclasses__()}
# How gRPC reports a stream that was reset and so has no status: by a proxy that lost its replica,
# or by a server whose reader paused for too long. Either may be resumed.
_RESET_CODES = (grpc.StatusCode.INTERNAL, grpc.StatusCode.UNKNOWN, grpc.StatusCode.CANCELLED)
_ENUM_VALUE = re.compile(r"\b(METRIC|MASSES|GOAL)_([A-Z_]+)")
_OLDEST_SERVER = (0, 3)


def check_release(*metadata: Any) -> None:
    """Refuses the server that sent these headers if it would ignore fields that it lacks."""
    named = next(filter(None, (header(each, "gridsolve-version") for each in metadata)), "")
    if tuple(map(int, re.findall(r"\d+", named)[:2])) < _OLDEST_SERVER:
        found = f"is {named}" if named else "sends no gridsolve-version header"
        raise UnimplementedError(f"this client needs a server of 0.3 or later, and this {found}")


def translate(failure: grpc.RpcError) -> GridsolveError:
    """Returns the exception that stands for a failed call."""
    code, message = failure.code(), failure.details() or failure.code().name
    if code in _RESET_CODES and ("RST_STREAM" in message or "Stream removed" in message):
        return UnavailableError(message)

    if code == grpc.StatusCode.INVALID_ARGUMENT:
        # An old server may refuse a request only because it read half of it.
        call: Any = failure
        check_release(call.initial_metadata(), call.trailing_metadata())

    violations = _detail(failure, error_details_pb2.BadRequest()).field_violations
    field = violations[0].field if violations else None
    error = _BY_CODE.get(code, GridsolveError)(_in_own_words(message), field)
    error.code = code
    return error


def retry_delay(failure: grpc.RpcError) -> float | None:
    """Returns the seconds that the server asked its caller to wait, or None if it is to give up."""
    delay = _detail(failure, error_details_pb2.RetryInfo()).retry_delay
    pushback = header(failure.trailing_metadata(), "grpc-retry-pushback-ms") or "0"
    # By gRFC A6, anything but a whole number from 0 up means "do not retry".
    if not pushback.isdecimal():
        return None
    return max(float(delay.seconds + delay.nanos / 1e9), float(pushback) / 1000)


def header(metadata: Any, name: str) -> Any:
    """Returns a value from a call's headers or trailers, or None."""
    return next((value for key, value in metadata or () if key == name), None)


def _in_own_words(message: str) -> str:
    """Puts this package's spelling in place of the contract's."""
    message = _ENUM_VALUE.sub(lambda name: f'{name[1].lower()}="{name[2].lower()}"', message)
    message = re.sub(r"\b(?:CELL_TYPE|TRAVEL_MODE)_(\w+)", lambda name: name[1].lower(), message)
    return re.sub(r"\bdistance_type\b", "dtype", message)


def _detail(failure: grpc.RpcError, detail: Any) -> Any:
    """Fills `detail` from the status's detail of that type, if it has one."""
    status = header(failure.trailing_metadata(), "grpc-status-details-bin")
    with suppress(DecodeError):
        for packed in status_pb2.Status.FromString(status or b"").details:
            packed.Unpack(detail)
    return detail
