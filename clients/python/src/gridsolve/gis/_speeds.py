"""Each class's speed and mode, from a table, a mapping or one number."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

import pandas as pd

from gridsolve._errors import InvalidArgumentError
from gridsolve.gis import _tables
from gridsolve.gis._notes import listed

if TYPE_CHECKING:
    from gridsolve._arguments.maps import TravelMode
    from gridsolve.gis._files import PathLike

Speeds: TypeAlias = "PathLike | pd.DataFrame | Mapping[int, float] | float"

_MODES: dict[TravelMode, str] = {
    "walking": r"walk(ing)?|(on )?foot|pedestrian|hik(e|ing)",
    "bicycling": r"(bi)?cycl(e|ing|ist)|bik(e|ing)",
    "motorized": r"motor(i[sz]ed)?( ?(vehicle|bike|cycle))?|driv(e|ing)|car|vehicle|truck|bus|auto",
}
# Speeds with no table are a walker's if none is above this many km/h.
_FASTEST_WALK = 7


def as_table(speeds: Mapping[int, float]) -> pd.DataFrame:
    """Makes a table of a mapping."""
    table = pd.DataFrame({"class": list(speeds), "speed": list(speeds.values())})
    walked = (_tables.numbers(table, "speed", "speeds") <= _FASTEST_WALK).all()
    return table.assign(mode="walking") if walked else table


def read_speeds(
    table: pd.DataFrame, unit: str | None, mode: str | None, sloped: bool
) -> tuple[dict[int, float], dict[int, TravelMode]]:
    """Returns km/h by class, and the modes if there is a slope. `mode` holds for all classes."""
    named = [label for label in table.columns if re.match("(?i)speed", str(label))]
    column = named[0] if len(named) == 1 else "speed"
    words: Any = mode or table.get(_tables.find_column(table, "mode"), "")
    rows = pd.DataFrame(
        {
            "class": _tables.numbers(table, "class", "speeds"),
            "speed": _tables.km_per_hour(table, column, "speeds", unit),
        },
        index=table.index,
    ).assign(word=words if sloped else "")
    rows["mode"] = [_mode(str(word)) for word in rows["word"]]
    rows = rows.drop_duplicates(["class", "speed", "mode"])

    def refuse(wrong: Any, fault: str, remedy: str = "") -> None:
        if wrong.any():
            classes = listed([f"{number:.15g}" for number in rows["class"][wrong]])
            raise InvalidArgumentError(f"speeds {fault} class {classes}{remedy}", "speeds")

    refuse(rows["class"] % 1 != 0, "needs a whole number in place of")
    refuse(rows["class"].duplicated(), "has rows that disagree on")
    classes = rows["class"].astype("int64").tolist()
    speeds = dict(zip(classes, rows["speed"].tolist(), strict=True))
    if not sloped:
        return speeds, {}
    unknown = rows["mode"].isna() & (rows["speed"] > 0)
    refuse(
        unknown,
        "has a missing or unknown mode for",
        "; with elevations, give walking, bicycling or motorized in a column mode, or as mode=",
    )
    return speeds, dict(zip(classes, rows["mode"].fillna("walking").tolist(), strict=True))


def _mode(word: str) -> TravelMode | None:
    tidy = re.sub(r"[\s_-]+", " ", word).strip().lower()
    return next((mode for mode, words in _MODES.items() if re.fullmatch(words, tidy)), None)
