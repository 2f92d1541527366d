"""Keyword arguments as the contract's fields."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal, TypeAlias, TypeVar, get_args

import numpy as np

from gridsolve._arguments import gridlike, numeric
from gridsolve._errors import InvalidArgumentError
from gridsolve.v1 import solver_pb2

_Record = TypeVar("_Record")

Metric: TypeAlias = Literal["manhattan", "chessboard", "octile", "euclidean"]
CellSize: TypeAlias = float | tuple[float, float]

# The fields of a stones request that may be given as one number.
WANTED = ("target", "at_least", "at_most")
PRICES = ("add_prices", "remove_prices")


def given(options: Mapping[str, Any], known: type) -> dict[str, Any]:
    """Returns the options that are not None, and refuses any that a `TypedDict` lacks."""
    if unknown := options.keys() - known.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    return {name: value for name, value in options.items() if value is not None}


def asked(options: Mapping[str, Any]) -> set[str]:
    """Returns the names of the `given` options, less the `include_` flags that are off."""
    return {name for name, value in options.items() if not name.startswith("include_") or value}


def record(kind: type[_Record], value: object) -> _Record | None:
    """Takes a `Slope`, a `Siting` or a `Batch`, or a mapping of its attributes."""
    if value is None or isinstance(value, kind):
        return value
    if isinstance(value, Mapping):
        return kind(**value)
    field = kind.__name__.lower()
    raise InvalidArgumentError(f"{field} must be a gridsolve.{kind.__name__}", field)


def enum(field: str, word: str, words: object) -> str:
    """Returns the contract's name for one of a `Literal`'s words."""
    if not isinstance(word, str) or word.replace("-", "_") not in get_args(words):
        known = ", ".join(get_args(words))
        raise InvalidArgumentError(f"{field} is {word!r}; choose one of {known}", field)
    return f"{field.rpartition('.')[2]}_{word}".replace("-", "_").upper()


def metric(options: Mapping[str, Any]) -> str:
    """Returns the contract's name for the metric."""
    return enum("metric", options.get("metric", "manhattan"), Metric)


def cell_size(size: CellSize | None) -> solver_pb2.CellSize | None:
    """Reads one number for square cells, or (height, width)."""
    if size is None:
        return None
    sides = numeric.reals("cell_size", size)
    if sides.shape not in ((), (2,)):
        raise InvalidArgumentError("cell_size is one number, or (height, width)", "cell_size")
    height, width = np.broadcast_to(sides, 2).tolist()
    return solver_pb2.CellSize(height=height, width=width)


def named(grids: Mapping[str, gridlike.Grid]) -> list[str]:
    """Lists the fields that name a served grid."""
    return [f"{field}.name" for field, grid in grids.items() if isinstance(grid, gridlike.Named)]
