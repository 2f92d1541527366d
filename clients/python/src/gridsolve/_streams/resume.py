"""A coverage that outlives the connections that carry it. This does no input or output.

When a stream breaks, the next attempt asks for the window from the first unfinished row down. Its
totals would cover only those rows, so one more call, with no tiles, fetches the whole window's.
That repeats the server's work but not the transfer. The tiles already here could not replace it:
they may be rounded to float32, and may lack the labels that the loads are counted from.

A matrix is resumed in the same way, by asking for the destinations whose rows are not yet whole.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from gridsolve._answers.matrix import MatrixReader
from gridsolve._answers.tiles import Tile, crop, read_event
from gridsolve._answers.totals import TotalsReader, read_sites
from gridsolve._errors import GridsolveError, UnavailableError

if TYPE_CHECKING:
    from gridsolve._answers.coverage import CoverageTotals, Sites
    from gridsolve._requests.call import Call
    from gridsolve._requests.coverage import CoverageRequest
    from gridsolve._streams.progress import Progress
    from gridsolve._transport.attempts import Attempts

# The share of the remaining progress that a resumed stream takes, leaving some for the totals.
_RESUMED_SHARE = 0.8


class Resumption:
    """The attempts at one coverage, and how far they have come.

    Until `finished`, call `begin`, send what it returns, `receive` each message, and call `end`
    if the stream ends without an error.

    Attributes:
        origin: The (row, column) of the window's top left cell.
        attempts: The deadline and the backoff.
    """

    def __init__(self, request: CoverageRequest, attempts: Attempts) -> None:
        self._request, self.attempts = request, attempts
        top, left, rows, cols = request.window
        self.origin = (top, left)
        # With only a grid's name to go by, these edges are learned from the tiles.
        self._bottom = None if rows is None else top + rows
        self._right = None if cols is None else left + cols
        # Every cell before this one, row by row, has been delivered. It may be just past its row.
        self._row, self._col = top, left
        self._matrix = MatrixReader()
        self._matrix_rows = len(request.destinations) if "matrix" in request.wants else 0
        self._sites: Sites | None = None
        self._totals: CoverageTotals | None = None

    @property
    def finished(self) -> bool:
        """Whether the whole answer has arrived."""
        return self._totals is not None

    @property
    def totals(self) -> CoverageTotals:
        """The whole window's totals."""
        if self._totals is None:
            raise RuntimeError("the totals come after the last tile; read the stream to its end")
        return self._totals

    @property
    def knows_shape(self) -> bool:
        """Whether `shape` can be read yet."""
        return self._bottom is not None and self._right is not None

    @property
    def shape(self) -> tuple[int, int]:
        """The window's rows and columns."""
        if self._bottom is None or self._right is None:
            raise RuntimeError(
                "the shape is known only after the last tile; give Named a shape, or give a window"
            )
        return self._bottom - self.origin[0], self._right - self.origin[1]

    def begin(self, progress: Progress) -> Call:
        """Returns the next attempt's request."""
        # The row after this one may be asked for only if it is known to exist.
        row = self._row + (self._col == self._right and self._bottom is not None)
        request, rows_done = self._request, self._matrix.done
        tiles_left = request.wants_tiles and row != self._bottom
        first = rows_done if not tiles_left and rows_done < self._matrix_rows else 0
        self._partial = self.origin[0] < row if tiles_left else first > 0
        self._tiles_alone = self._partial and tiles_left
        self._reader, self._progress = TotalsReader(request.wants, request.thresholds), progress
        self._matrix.begin_attempt(first)
        progress.begin_attempt(_RESUMED_SHARE if self._partial else 1.0)
        if self._partial:
            return request.part(tiles_from=row) if tiles_left else request.part(matrix_from=first)
        if row == self.origin[0] and rows_done == 0:
            return request.whole()
        return request.part(
            tiles_from=row if tiles_left else None,
            matrix_from=0 if rows_done < self._matrix_rows else None,
            tables=True,
        )

    def receive(self, message: bytes) -> list[Tile]:
        """Takes in a message, and returns the cells in it that have not been delivered."""
        event = read_event(message)
        if isinstance(event, Tile):
            self._check(event)
            return self._new_parts(event)
        if event.HasField("progress"):
            self._progress.report(event.progress.done, event.progress.total)
        elif event.HasField("sites"):
            self._sites = read_sites(event.sites)
            self._request.fix_sites(self._sites)
            self.attempts.advanced()
        elif event.HasField("matrix_rows"):
            before = self._matrix.done
            self._matrix.read(event.matrix_rows.rows)
            if self._matrix.done > before:
                self.attempts.advanced()
        else:
            self._reader.read(event)
        return []

    def end(self) -> None:
        """Notes that an attempt has ended without an error."""
        totals = self._reader.totals(self._sites)
        if totals is None:
            raise UnavailableError("the stream ended before its summary")
        if self._request.wants_tiles:
            if self._col > self.origin[1]:
                self._bottom, self._right = self._bottom or self._row + 1, self._right or self._col
            if (self._row + 1, self._col) != (self._bottom, self._right):
                row = self._row + (self._col == self._right)
                raise GridsolveError(f"the server sent no tile for row {row}")
        if self._matrix.done < self._matrix_rows and not self._tiles_alone:
            raise GridsolveError(f"the server sent only {self._matrix.done} rows of the matrix")
        if not self._partial:
            pairs = self._matrix.pairs() if "matrix" in self._request.wants else None
            self._totals = replace(totals, matrix=pairs)
            self._progress.finish()

    def _check(self, tile: Tile) -> None:
        """Refuses a tile that would leave a hole, or that lies outside the window."""
        left, (rows, cols) = self.origin[1], tile.distances.shape
        starts_next_row = (tile.row, tile.col) == (self._row + 1, left) and self._col > left
        if self._right is None and (starts_next_row or rows > 1):
            self._right = self._col if starts_next_row else tile.col + cols
        follows = (tile.row, tile.col) <= (self._row, self._col) or (
            starts_next_row and self._col == self._right
        )
        fits = (
            left <= tile.col
            and tile.col + cols <= (self._right or np.inf)
            and tile.row + rows <= (self._bottom or np.inf)
            and (rows == 1 or left + cols == self._right)
        )
        if not (follows and fits):
            raise GridsolveError(
                f"the server sent {rows} x {cols} cells at row {tile.row}, column {tile.col}, "
                f"when it had come to row {self._row}, column {self._col}"
            )

    def _new_parts(self, tile: Tile) -> list[Tile]:
        """A resumed stream starts with a whole row, of which some or all may be delivered."""
        rows, cols = tile.distances.shape
        row, col = self._row - tile.row, self._col - tile.col
        if (row, col) >= (rows - 1, cols):
            return []
        self._row, self._col = tile.row + rows - 1, tile.col + cols
        self.attempts.advanced()
        if (row, col) <= (0, 0):
            return [tile]
        parts = [crop(tile, row, row + 1, col), crop(tile, row + 1, rows, 0)]
        return [part for part in parts if part.distances.size]
