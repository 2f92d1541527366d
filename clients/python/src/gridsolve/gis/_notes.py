"""Warnings that an answer may not be what its inputs mean."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gridsolve import _errors

if TYPE_CHECKING:
    from collections.abc import Collection


class GisWarning(UserWarning):
    """The answer may be off, for the reason given."""


def warn(message: str) -> None:
    """Issues a `GisWarning`."""
    _errors.warn(message, GisWarning)


def listed(items: Collection[object], most: int = 10) -> str:
    """Returns the first few of some items, and how many more there are."""
    shown = ", ".join(str(item) for item, _ in zip(items, range(most), strict=False))
    more = len(items) - most
    return f"{shown} and {more} more" if more > 0 else shown
