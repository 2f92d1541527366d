"""A coverage stream that outlives the connections that carry it.

When a stream breaks, the next attempt asks for the window from the first unfinished row down. Its
totals would cover only those rows, so one more call, with no tiles, fetches the whole window's.
That repeats the server's work but not the transfer. The tiles already here could not replace it:
they may be rounded to float32, and may lack the labels that the loads are counted from.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import grpc
import numpy as np

from gridsolve._errors import GridsolveError, UnavailableError
from gridsolve._progress import Progress, ProgressOption, showing
from gridsolve._results import CoverageTotals, Tile, read_event, read_station_loads, read_summary

if TYPE_CHECKING:
    from collections.abc import Generator, Iterator

    from typing_extensions import Self

    from gridsolve._attempts import Attempts
    from gridsolve._connection import Connection
    from gridsolve._coverage import CoverageRequest

# The share of the remaining progress that a resumed stream takes, leaving some for the totals.
_RESUMED_SHARE = 0.8


class TileStream:
    """An iterator over a coverage's tiles, which cover the window exactly once, from the top down.

    The server computes tiles as they are read. Closing or dropping the stream ends the call.

    Attributes:
        origin: The (row, column) of the window's top left cell.
        shape: The window's rows and columns.
    """

    def __init__(
        self,
        connection: Connection,
        request: CoverageRequest,
        attempts: Attempts,
        progress: ProgressOption,
    ) -> None:
        self.origin: tuple[int, int] = (request.row, request.col)
        self.shape: tuple[int, int] = (request.rows, request.cols)
        self._tiles = _Call(connection, request, attempts).run(progress)
        self._totals: CoverageTotals | None = None

    @property
    def totals(self) -> CoverageTotals:
        """The whole window's summary and station loads, once the iteration has ended."""
        if self._totals is None:
            raise RuntimeError("the totals come after the last tile; read the stream to its end")
        return self._totals

    def close(self) -> None:
        """Ends the call, and the server's work on it."""
        self._tiles.close()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Tile:
        try:
            return next(self._tiles)
        except StopIteration as end:
            self._totals = self._totals or end.value
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class _Call:
    """The attempts at one coverage, and the first cell that none of them has delivered."""

    def __init__(
        self, connection: Connection, request: CoverageRequest, attempts: Attempts
    ) -> None:
        self._connection = connection
        self._request = request
        self._attempts = attempts
        self._end = request.row + request.rows
        self._row, self._col = request.row, request.col

    def run(self, option: ProgressOption) -> Generator[Tile, None, CoverageTotals]:
        with showing(option) as progress:
            while True:
                resumed = self._request.row < self._row < self._end
                progress.begin_attempt(_RESUMED_SHARE if resumed else 1.0)
                try:
                    totals = yield from self._attempt(progress)
                except (grpc.RpcError, UnavailableError) as error:
                    failure = error
                else:
                    if resumed:
                        continue
                    progress.finish()
                    return totals
                self._attempts.back_off(failure)

    def _attempt(self, progress: Progress) -> Generator[Tile, None, CoverageTotals]:
        request = self._request
        tiles_done = request.row < self._row == self._end
        message = request.totals_only() if tiles_done else request.from_row(self._row)
        loads = [read_station_loads([])]
        summary = None
        for response in self._connection.stream("ComputeCoverage", message, self._attempts):
            event = read_event(response)
            if isinstance(event, Tile):
                yield from self._deliver(event)
            elif event.HasField("progress"):
                progress.report(event.progress.done, event.progress.total)
            elif event.HasField("station_loads"):
                loads.append(read_station_loads(event.station_loads.stations))
            elif event.HasField("summary"):
                summary = read_summary(event.summary)

        if summary is None:
            raise UnavailableError("the stream ended before its summary")
        if request.wants_tiles and self._row != self._end:
            raise GridsolveError(f"the server sent no tile for row {self._row}")
        return CoverageTotals(summary, np.concatenate(loads) if request.wants_loads else None)

    def _deliver(self, tile: Tile) -> Iterator[Tile]:
        """Yields the part of a tile that is new: a row sent in pieces may be half delivered."""
        left, right = self._request.col, self._request.col + self._request.cols
        rows, cols = tile.distances.shape
        seen = self._col - tile.col
        fits = left <= tile.col and tile.col + cols <= right and tile.row + rows <= self._end
        if tile.row != self._row or seen < 0 or not fits or (rows > 1 and cols < right - left):
            raise GridsolveError(
                f"the server sent {rows} x {cols} cells at row {tile.row}, column {tile.col}, "
                f"when row {self._row}, column {self._col} was due"
            )
        if seen >= cols:
            return

        ends_row = tile.col + cols == right
        self._row, self._col = (tile.row + rows, left) if ends_row else (tile.row, tile.col + cols)
        self._attempts.advanced()
        if seen == 0:
            yield tile
            return
        yield _crop(tile, 0, 1, seen)
        if rows > 1:
            yield _crop(tile, 1, rows, 0)


def _crop(tile: Tile, top: int, bottom: int, left: int) -> Tile:
    part = np.s_[top:bottom, left:]
    nearest = None if tile.nearest is None else tile.nearest[part]
    return Tile(tile.row + top, tile.col + left, tile.distances[part], nearest)
