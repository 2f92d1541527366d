"""Words for what was left out or refused."""

from __future__ import annotations

import inspect
import warnings
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Collection


class GisWarning(UserWarning):
    """A part of an input was left out, as `skip_misplaced` asks."""


def warn(message: str) -> None:
    """Issues a `GisWarning` at the line that called into this package."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("gridsolve."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, GisWarning, stacklevel=level)


def listed(items: Collection[object], most: int = 10) -> str:
    """Returns the first few of some items, and how many more there are."""
    shown = ", ".join(str(item) for item, _ in zip(items, range(most), strict=False))
    more = len(items) - most
    return f"{shown} and {more} more" if more > 0 else shown
