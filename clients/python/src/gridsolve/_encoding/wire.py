"""Protobuf's encoding, for the few fields that are large.

The protobuf library copies a `bytes` field on the way into a message and again on the way out, and
takes repeated fields one Python object at a time. Here they go between NumPy and the wire whole.
Encoded fields may be concatenated in any order, so all the small ones are left to the library.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from collections.abc import Mapping

    from numpy.typing import NDArray

# A message as pieces that are yet to be joined, so that nesting it copies nothing.
Parts = list[bytes | memoryview]

_VARINT = 0
_FIXED64 = 1
_DELIMITED = 2
_FIXED_LENGTHS = {_FIXED64: 8, 5: 4}


def view(array: NDArray[Any]) -> memoryview:
    """Returns an array's bytes, row by row, with no copy if it is contiguous."""
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8).data


def nest(number: int, parts: Parts) -> Parts:
    """Encodes a field that holds a message, bytes or a packed list."""
    return [_varint(number << 3 | _DELIMITED) + _varint(sum(map(len, parts))), *parts]


def varints(numbers: NDArray[Any]) -> memoryview:
    """Encodes numbers from 0 up as the body of a packed list."""
    encoded = np.empty((len(numbers), 5), np.uint8)
    used = np.empty(encoded.shape, np.bool_)
    _spread_varints(numbers, encoded, used)
    return view(encoded[used])


def records(number: int, fields: Mapping[int, NDArray[Any]]) -> memoryview:
    """Encodes a repeated message from a column for each of its fields, which are numbered below 16.

    A column holds doubles, of which the masked are left unset, or int32 from 0 up.
    """
    tag, count = _varint(number << 3 | _DELIMITED), len(next(iter(fields.values())))
    widths = [9 if column.dtype.kind == "f" else 6 for column in fields.values()]
    encoded = np.empty((count, len(tag) + 1 + sum(widths)), np.uint8)
    used = np.ones(encoded.shape, np.bool_)
    encoded[:, : len(tag)] = list(tag)
    length, start = encoded[:, len(tag)], len(tag) + 1
    length[:] = 0
    for (field, column), width in zip(fields.items(), widths, strict=True):
        value = slice(start + 1, start + width)
        if column.dtype.kind == "f":
            is_set = ~np.ma.getmaskarray(column)
            encoded[:, start] = field << 3 | _FIXED64
            encoded[:, value] = np.frombuffer(view(column), np.uint8).reshape(-1, 8)
            used[:, start : value.stop] = is_set[:, np.newaxis]
            length += is_set * np.uint8(width)
        else:
            encoded[:, start] = field << 3 | _VARINT
            length += 1 + _spread_varints(column, encoded[:, value], used[:, value])
        start += width
    return view(encoded[used])


def split(message: memoryview, *numbers: int) -> tuple[bytes, list[memoryview | None]]:
    """Takes the length-delimited fields `numbers` out of a message, without copying them.

    Returns:
        The rest of the message, and each field's content or None.

    Raises:
        ValueError: The message is cut short, or needs a full parser: it has a group, or one of
            the fields comes in several pieces.
    """
    rest: list[memoryview] = []
    found: dict[int, memoryview] = {}
    at = 0
    while at < len(message):
        start = at
        tag, at = _read_varint(message, at)
        number, kind = tag >> 3, tag & 7
        if kind == _VARINT:
            _, at = _read_varint(message, at)
            length = 0
        elif kind == _DELIMITED:
            length, at = _read_varint(message, at)
        elif kind in _FIXED_LENGTHS:
            length = _FIXED_LENGTHS[kind]
        else:
            raise ValueError(f"field {number} has wire type {kind}")
        at += length
        if at > len(message) or number in found:
            raise ValueError(f"field {number} is cut short or repeated")
        if kind == _DELIMITED and number in numbers:
            found[number] = message[at - length : at]
        else:
            rest.append(message[start:at])
    return b"".join(rest), [found.get(number) for number in numbers]


def _varint(number: int) -> bytes:
    encoded = bytearray()
    while number >= 0x80:
        encoded.append(number & 0x7F | 0x80)
        number >>= 7
    encoded.append(number)
    return bytes(encoded)


def _read_varint(message: memoryview, at: int) -> tuple[int, int]:
    if at < len(message) and message[at] < 0x80:
        return message[at], at + 1
    number = 0
    for length, byte in enumerate(message[at : at + 10]):
        number |= (byte & 0x7F) << 7 * length
        if byte < 0x80:
            return number, at + length + 1
    raise ValueError("a number is cut short")


def _spread_varints(
    numbers: NDArray[np.int32], encoded: NDArray[np.uint8], used: NDArray[np.bool_]
) -> NDArray[np.uint8]:
    """Writes each number's varint over five columns, marks those it uses, and counts them."""
    lengths = np.zeros(len(numbers), np.uint8)
    needed = np.ones(len(numbers), np.bool_)
    for digit in range(5):
        used[:, digit] = needed
        lengths += needed
        needed = numbers >= 0x80
        encoded[:, digit] = numbers.astype(np.uint8) | needed.view(np.uint8) << 7
        numbers = numbers >> 7
    return lengths
