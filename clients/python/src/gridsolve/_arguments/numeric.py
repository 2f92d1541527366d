"""Callers' arrays, as types that the wire has, with no value changed."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from gridsolve._errors import InvalidArgumentError, warn

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

# Up to here, a double holds every whole number.
EXACT_IN_DOUBLE = 2**53
LONGEST_SIDE = 2**30


def real_array(field: str, given: ArrayLike) -> NDArray[Any]:
    """Returns `given` as booleans, integers that fit int64, or floats that fit float64."""
    if np.ma.is_masked(given):
        raise InvalidArgumentError(
            f"{field} has masked cells; say what they hold with .filled(value)", field
        )
    try:
        array = np.asarray(given)
    except ValueError:
        raise InvalidArgumentError(f"{field} has rows of different lengths", field) from None

    # NumPy rounds the large integers of a list that also holds a float.
    listed = isinstance(given, (list, tuple))
    if listed and array.dtype.kind == "f" and (np.abs(array) >= np.float64(EXACT_IN_DOUBLE)).any():
        array = np.array(given, dtype=object)
    if array.dtype.kind == "c" and not array.imag.any():
        array = array.real

    kind, size = array.dtype.kind, array.dtype.itemsize
    if kind not in "biufO":
        raise InvalidArgumentError(f"{field} holds {array.dtype}, not real numbers", field)
    if kind == "O" or size > 8:
        return _convert(field, array)
    if kind == "u" and size == 8 and int(array.max(initial=0)) >= 2**63:
        return _convert(field, array.astype(object))
    return array


def doubles(field: str, given: ArrayLike) -> NDArray[np.float64]:
    """Returns `given` as little-endian doubles."""
    array = real_array(field, given)
    if not fits_doubles(array):
        raise InvalidArgumentError(f"{field} is sparse, so its integers must be within 2^53", field)
    return array.astype("<f8", copy=False)


def reals(field: str, given: ArrayLike) -> NDArray[np.float64]:
    """Returns measurements, which may be rounded, as little-endian doubles."""
    return real_array(field, given).astype("<f8", copy=False)


def each(field: str, given: ArrayLike, count: int, items: str) -> NDArray[np.float64]:
    """Returns a double for each of `count` items, from as many numbers or from one."""
    values = reals(field, given)
    if values.shape not in ((), (count,)):
        raise InvalidArgumentError(
            f"{field} has shape {values.shape}; give one number, or one for each of the "
            f"{count} {items}",
            field,
        )
    return np.broadcast_to(values, count)


def whole(field: str, given: int) -> int:
    """Returns a count that a 32-bit field can hold."""
    number = reals(field, given)
    if number.ndim or not 1 <= number < 2**31 or number % 1:
        raise InvalidArgumentError(f"{field} is {given}, not a whole number from 1 to 2^31", field)
    return int(number)


def fits_doubles(array: NDArray[Any]) -> bool:
    """Tells whether a `real_array` can be sent as doubles."""
    if array.dtype.kind == "f":
        return True
    return max(-int(array.min(initial=0)), int(array.max(initial=0))) <= EXACT_IN_DOUBLE


def indices(field: str, given: ArrayLike) -> NDArray[np.int32]:
    """Returns `given` as row or column numbers."""
    array = real_array(field, given)
    with np.errstate(invalid="ignore"):
        whole = array.astype(np.int32)
    wrong = (whole != array) | (whole < 0)
    if wrong.any():
        raise InvalidArgumentError(
            f"{field} has {array[wrong][0]}; rows and columns are whole numbers from 0 to 2^30",
            field,
        )
    return whole


def positions(field: str, given: ArrayLike) -> NDArray[np.int32]:
    """Returns (row, column) pairs, or a tuple of rows and columns, as an array of pairs."""
    array = indices(field, given)
    if isinstance(given, tuple) and array.ndim == 2 and len(array) == 2:
        if array.shape[1] != 2:
            return array.T
        if not any(isinstance(part, (list, tuple)) for part in given):
            warn(
                f"{field} is a tuple of two arrays of two, and is read as two (row, column) "
                "pairs; if it came from np.where or np.nonzero, use np.argwhere instead"
            )
    if array.shape != (0,) and array.shape[1:] != (2,):
        raise InvalidArgumentError(
            f"{field} has shape {array.shape}, but (row, column) pairs need (n, 2)", field
        )
    return array.reshape(-1, 2)


def flat(cells: NDArray[np.int32], shape: tuple[int, ...]) -> NDArray[np.int64]:
    """Numbers (row, column) pairs row by row."""
    return cells[:, 0].astype(np.int64) * shape[1] + cells[:, 1]


def grid_shape(field: str, shape: tuple[int, ...]) -> tuple[int, int]:
    """Returns a grid's rows and columns."""
    if len(shape) != 2 or not all(1 <= side <= LONGEST_SIDE and side % 1 == 0 for side in shape):
        raise InvalidArgumentError(
            f"{field} has shape {shape}, but a grid has two sides, each from 1 to 2^30", field
        )
    return int(shape[0]), int(shape[1])


def _convert(field: str, array: NDArray[Any]) -> NDArray[Any]:
    """Converts Python objects or long doubles to the first type that holds them all."""
    for dtype in (np.int64, np.float64):
        try:
            with np.errstate(invalid="ignore", over="ignore"):
                converted = array.astype(dtype)
        except (ArithmeticError, TypeError, ValueError):
            continue
        # A NaN equals nothing, itself included. The server judges whether it may stand there.
        if ((converted.astype(array.dtype) == array) | (array != array)).all():
            return converted
    raise InvalidArgumentError(
        f"{field} has values that neither int64 nor float64 holds exactly", field
    )
