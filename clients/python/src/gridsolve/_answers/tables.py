"""Structured arrays as flat columns, which `pandas.DataFrame` takes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from collections.abc import Sequence

Table: TypeAlias = dict[str, NDArray[Any]]

# The fields that a table is about, whose parts need no prefix.
_SUBJECTS = ("position", "demand")


def flatten(records: NDArray[np.void], thresholds: Sequence[float] = ()) -> Table:
    """Gives a cell a column for its row and one for its column, and each threshold a column."""
    table: Table = {}
    for name in records.dtype.names or ():
        values, prefix = records[name], "" if name in _SUBJECTS else f"{name}_"
        if values.dtype.names:
            table |= {prefix + key: part for key, part in flatten(values, thresholds).items()}
        elif name == "within":
            labels = (repr(threshold).removesuffix(".0") for threshold in thresholds)
            table |= {prefix + key: part for key, part in zip(labels, values.T, strict=True)}
        elif values.ndim == 2:
            table |= {f"{prefix}row": values[:, 0], f"{prefix}col": values[:, 1]}
        else:
            table[name] = values
    return table
