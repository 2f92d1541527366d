"""Callers' arrays, as types that the wire has, with no value changed."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from gridsolve._errors import InvalidArgumentError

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


def listed(field: str, given: ArrayLike) -> list[float]:
    """Returns one measurement or several as a list."""
    values = np.atleast_1d(reals(field, given))
    if values.ndim > 1:
        raise InvalidArgumentError(f"{field} has shape {values.shape}; give a flat list", field)
    return list(values.tolist())


def couples(field: str, given: ArrayLike, layout: str) -> NDArray[np.float64]:
    """Returns pairs of numbers. An empty list is refused: on the wire it would mean the default."""
    array = reals(field, given)
    if array.shape[1:] != (2,) or len(array) == 0:
        raise InvalidArgumentError(
            f"{field} has shape {array.shape}, but {layout} pairs need (n, 2), with n from 1", field
        )
    return array


def real(field: str, given: Any) -> float:
    """Returns one measurement."""
    return float(_scalar(field, given, "a number"))


def optional_real(field: str, given: Any) -> float | None:
    """Returns one measurement, or None for None."""
    return None if given is None else real(field, given)


def integer(field: str, given: Any) -> int:
    """Returns a whole number that a 64-bit field can hold."""
    number = _scalar(field, given, "a whole number")
    if not -(2**63) <= number < 2**63 or number % 1:
        raise InvalidArgumentError(f"{field} is {given!r}, not a whole number of 64 bits", field)
    return int(number)


def count(field: str, given: int | None) -> int:
    """Returns a count that a 32-bit field can hold, or the wire's 0 for None."""
    if given is None:
        return 0
    if not 1 <= (number := integer(field, given)) < 2**31:
        raise InvalidArgumentError(f"{field} is {given}, not a whole number from 1 to 2^31", field)
    return number


def flag(field: str, given: object) -> bool:
    """Returns True or False, for which 1 and 0 may stand. Python would take "no" for True."""
    if not (isinstance(given, (int, np.integer, np.bool_)) and given in (0, 1)):
        raise InvalidArgumentError(f"{field} is {given!r}, not True or False", field)
    return bool(given)


def _scalar(field: str, given: Any, wanted: str) -> Any:
    array = None if given is None or isinstance(given, str) else real_array(field, given)
    if array is None or array.ndim or array.dtype.kind == "b":
        raise InvalidArgumentError(f"{field} is {given!r}, not {wanted}", field)
    return array.item()


def fits_doubles(array: NDArray[Any]) -> bool:
    """Tells whether a `real_array` can be sent as doubles."""
    if array.dtype.kind == "f":
        return True
    return max(-int(array.min(initial=0)), int(array.max(initial=0))) <= EXACT_IN_DOUBLE


def indices(field: str, given: ArrayLike) -> NDArray[np.int32]:
    """Returns `given` as row or column numbers."""
    array = real_array(field, given)
    if array.dtype.kind == "b":
        raise InvalidArgumentError(f"{field} is a mask; list its cells with np.argwhere", field)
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
            raise InvalidArgumentError(
                f"{field} is a tuple of two arrays of two, which may be two (row, column) pairs or "
                "the rows and the columns; give a list of pairs, as np.argwhere does",
                field,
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
