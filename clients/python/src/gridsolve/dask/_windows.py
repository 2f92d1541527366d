"""The tasks that choose the stations a window needs, and ask the service for it.

Seen from a window, every other station is above its band, below it, or in it to the left or right.
Of two stations in one column above the band, the lower is nearer to each of the window's cells, so
one a column is enough; and likewise on the other sides. A window thus needs its own stations, two
for each of the city's columns and two for each of its own rows, however many the city has.

Under the chessboard metric the lower station may only be as near, and lose the tie to the other.
There, labels need another rule. A station that wins a cell also wins each cell on a shortest path
to it, so the stations that matter past a line of cells are those that win some cell on the line.
The service finds them.
"""

from __future__ import annotations

from enum import Enum
from typing import TYPE_CHECKING, Any

import numpy as np

from gridsolve._arguments import gridlike
from gridsolve._arguments.gridlike import Sparse
from gridsolve.dask._question import Answer, Question, Rectangle, in_whole_city, renumbered
from gridsolve.dask._stations import Stations, first_of_each

if TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import NDArray


class Toward(Enum):
    """The way from some stations to the cells that they may serve, as a step in (row, column)."""

    DOWN = (1, 0)
    UP = (-1, 0)
    RIGHT = (0, 1)
    LEFT = (0, -1)


def thin(
    toward: Toward, window: Rectangle, question: Question, sets: Sequence[Stations]
) -> Stations:
    """Keeps the stations that may serve cells past one edge of a window; none lies past it."""
    stations = np.concatenate(sets)
    down, right = toward.value
    if (
        question.include_nearest
        and question.options.get("metric") == "chessboard"
        and len(stations)
    ):
        top, left, rows, cols = window
        if down:
            line = (top + rows - 1 if down > 0 else top, 0, 1, question.shape[1])
        else:
            line = (top, left + cols - 1 if right > 0 else left, rows, 1)
        stations, positions = _in_order(stations)
        winners = question.client.coverage(
            Sparse(question.shape),
            stations=positions,
            metric="chessboard",
            window=line,
            dtype=np.uint32,
            include_nearest=True,
        ).nearest
        return np.take(stations, np.unique(np.asarray(winners)))
    if down:
        return first_of_each(stations, stations["col"], -down * stations["row"])
    return first_of_each(stations, stations["row"], -right * stations["col"])


def rims(window: Rectangle, question: Question, own: Sequence[Stations]) -> dict[Toward, Stations]:
    """Thins a window's own stations for each of its four sides."""
    return {toward: thin(toward, window, question, own) for toward in Toward}


def solve(
    window: Rectangle,
    fields: Sequence[str],
    question: Question,
    sets: Sequence[Stations],
    chunks: Sequence[gridlike.GridLike],
) -> Answer:
    """Returns a window's answer. `chunks` are its cells in the grids that `fields` names."""
    stations, positions = _in_order(np.concatenate(sets))
    options: Any = {**question.options, "stations": positions, "window": window}
    if question.delays is not None:
        options["delays"] = np.pad(question.delays, (0, len(stations) - len(question.delays)))
    for field, chunk in zip(fields, chunks, strict=True):
        # Far stations need the whole city's shape, so these cells can only be listed.
        options[field] = in_whole_city(
            field, gridlike.as_array(field, chunk), window, question.shape
        )
    answer = question.client.coverage(
        Sparse(question.shape),
        dtype=question.dtype,
        include_nearest=question.include_nearest,
        **options,
    )
    return renumbered(answer, stations["number"], (0, 0))


def _in_order(stations: Stations) -> tuple[Stations, NDArray[np.int32]]:
    """Sorts stations by number, so that the server breaks ties as it would among them all."""
    stations = stations[np.argsort(stations["number"], kind="stable")]
    return stations, np.column_stack([stations["row"], stations["col"]])
