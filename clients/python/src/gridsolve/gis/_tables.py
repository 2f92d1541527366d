"""Tables, as spreadsheets save them, and their columns of numbers."""

from __future__ import annotations

import io
from pathlib import Path
from typing import TYPE_CHECKING, Any

import charset_normalizer
import numpy as np
import pandas as pd

from gridsolve._errors import InvalidArgumentError
from gridsolve.gis import _units
from gridsolve.gis._notes import listed

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from gridsolve.gis._files import PathLike

# The first that fits is taken.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_MAY_BE_THOUSANDS = r"-?[1-9]\d{0,2}[.,]\d{3}"


def read_table(path: PathLike, name: str) -> pd.DataFrame:
    """Reads a CSV file with a header. Its rows are labelled from 0, as pandas labels them."""
    fits = charset_normalizer.from_bytes(
        Path(path).read_bytes(), cp_isolation=_ENCODINGS, threshold=1
    )
    text = str(min(fits, key=lambda fit: _ENCODINGS.index(fit.encoding), default="")).strip("\r\n")
    separator = max(",;\t|", key=text.partition("\n")[0].count)
    try:
        table = pd.read_csv(
            io.StringIO(text, newline=None),
            sep=separator,
            decimal="," if separator == ";" else ".",
            skipinitialspace=True,
            keep_default_na=False,
            na_values=[""],
        )
    except ValueError as error:
        raise InvalidArgumentError(
            f"{name}: {path} is not a table under a header: {error}", name
        ) from None
    if not isinstance(table.index, pd.RangeIndex):
        raise InvalidArgumentError(
            f"{name}: {path} has more fields than its first line, the header, names", name
        )
    return table.dropna(how="all").rename(columns=str.strip)


def find_column(table: pd.DataFrame, *names: str) -> Any:
    """Returns the label of the first of these columns that a table has in any case, or None."""
    labels = {str(label).lower(): label for label in table.columns}
    for name in names:
        if name in table.columns:
            return name
        if name.lower() in labels:
            return labels[name.lower()]
    return None


def require_column(table: pd.DataFrame, column: str, name: str) -> Any:
    """As `find_column`, for one that must be there."""
    label = find_column(table, column)
    if label is None:
        raise InvalidArgumentError(
            f"{name} has no column {column!r}; it has {listed(table.columns)}", name
        )
    return label


def numbers(table: pd.DataFrame, column: str, name: str) -> NDArray[np.float64]:
    """Returns a column as numbers, with NaN where it is blank."""
    label = require_column(table, column, name)
    cells = table[label]
    if not pd.api.types.is_numeric_dtype(cells):
        text = cells.astype("string").str.strip().replace("", None)
        marked = text[text.str.contains("[.,]", na=False)]
        if len(marked) and marked.str.fullmatch(_MAY_BE_THOUSANDS).all():
            raise InvalidArgumentError(
                f"{name}: {marked.iloc[0]} in column {label!r} may have a decimal mark or a "
                "thousands mark; save the numbers without thousands marks",
                name,
            )
        cells = pd.to_numeric(text.str.replace(",", "."), errors="coerce")
        if len(wrong := text[cells.isna() & text.notna()]):
            raise InvalidArgumentError(
                f"{name}: {wrong.iloc[0]!r} in column {label!r}, row {wrong.index[0]}, is not a "
                "number",
                name,
            )
    return np.asarray(cells.to_numpy(np.float64, na_value=np.nan))


def amounts(
    table: pd.DataFrame, column: str | float, name: str, blank: float = np.nan
) -> NDArray[np.float64]:
    """Returns a number from 0 up for each row: from a column, or the same for all."""
    if not isinstance(column, str):
        if not 0 <= column < np.inf:
            raise InvalidArgumentError(f"{name}: {column} is not a number from 0 up", name)
        return np.full(len(table), float(column))
    values = numbers(table, column, name)
    values = np.where(np.isnan(values), blank, values)
    if (wrong := ~((values >= 0) & ((values < np.inf) | (values == blank)))).any():
        raise InvalidArgumentError(
            f"{name}: column {column!r} needs a number from 0 up in rows "
            f"{listed(table.index[wrong])}",
            name,
        )
    return values


def km_per_hour(
    table: pd.DataFrame, column: str | float, name: str, unit: str | None
) -> NDArray[np.float64]:
    """Returns `amounts` that are speeds, in `unit` or else in the one that the table states."""
    speeds = amounts(table, column, name)
    stated = table.get(find_column(table, "unit", "units"), pd.Series()).dropna().unique()
    unit = unit or _units.of_heading(str(column)) or " and ".join(map(str, stated)) or "km/h"
    if (factor := _units.km_per_hour(unit)) is None:
        raise _units.unknown(name, unit, "km/h")
    return speeds * factor
