"""Warnings that an answer may not be what its inputs mean."""

from __future__ import annotations

import inspect
import warnings
from itertools import takewhile
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Collection


class GisWarning(UserWarning):
    """The answer may be off, for the reason given."""


def warn(message: str) -> None:
    """Warns at the line that called into this package."""
    modules = (entry.frame.f_globals.get("__name__", "") for entry in inspect.stack(0))
    ours = list(takewhile(lambda module: module.startswith("gridsolve.gis."), modules))
    warnings.warn(message, GisWarning, stacklevel=len(ours) + 1)


def listed(items: Collection[object], most: int = 10) -> str:
    """Returns the first few of some items, and how many more there are."""
    shown = ", ".join(str(item) for item, _ in zip(items, range(most), strict=False))
    more = len(items) - most
    return f"{shown} and {more} more" if more > 0 else shown
