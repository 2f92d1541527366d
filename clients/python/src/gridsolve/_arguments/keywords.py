"""Keyword arguments as the contract's fields."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal, TypeAlias, TypeVar, get_args

import numpy as np

from gridsolve._arguments import numeric
from gridsolve._errors import InvalidArgumentError
from gridsolve.v1 import solver_pb2

_Record = TypeVar("_Record")

Metric: TypeAlias = Literal["manhattan", "chessboard", "octile", "euclidean"]
CellSize: TypeAlias = float | tuple[float, float]

# The fields of a stones request that may be given as one number.
WANTED = ("target", "at_least", "at_most")
PRICES = ("add_prices", "remove_prices")
_FLAGS = ("cut_corners", "squared", "skip_misplaced", "destinations_only")


def given(options: Mapping[str, Any], known: type) -> dict[str, Any]:
    """Returns the options that are neither None nor off, and refuses any that `known` lacks."""
    if unknown := options.keys() - known.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    kept = {name: value for name, value in options.items() if value is not None}
    for name in [name for name in kept if name in _FLAGS or name.startswith("include_")]:
        if numeric.flag(name, kept.pop(name)):
            kept[name] = True
    return kept


def record(kind: type[_Record], field: str, value: object) -> _Record | None:
    """Takes a `Slope`, a `Siting` or the like, or a mapping of its attributes."""
    if value is None or isinstance(value, kind):
        return value
    if isinstance(value, Mapping):
        return kind(**value)
    raise InvalidArgumentError(f"{field} must be a gridsolve.{kind.__name__}", field)


def enum(field: str, word: str, words: object, prefix: str | None = None) -> str:
    """Returns the contract's name for one of a `Literal`'s words."""
    if not isinstance(word, str) or word.replace("-", "_") not in get_args(words):
        known = ", ".join(get_args(words))
        raise InvalidArgumentError(f"{field} is {word!r}; choose one of {known}", field)
    return f"{prefix or field}_{word}".replace("-", "_").upper()


def cell_size(size: CellSize | None) -> solver_pb2.CellSize | None:
    """Reads one number for square cells, or (height, width)."""
    if size is None:
        return None
    sides = numeric.reals("cell_size", size)
    if sides.shape not in ((), (2,)):
        raise InvalidArgumentError("cell_size is one number, or (height, width)", "cell_size")
    height, width = np.broadcast_to(sides, 2).tolist()
    return solver_pb2.CellSize(height=height, width=width)
