"""A coverage's tiles, for the blocking client."""

from __future__ import annotations

from contextlib import closing
from typing import TYPE_CHECKING

import grpc

from gridsolve._errors import UnavailableError
from gridsolve._streams.progress import ProgressOption, showing

if TYPE_CHECKING:
    from collections.abc import Generator

    from typing_extensions import Self

    from gridsolve._answers.coverage import CoverageTotals
    from gridsolve._answers.tiles import Tile
    from gridsolve._streams.resume import Resumption
    from gridsolve._transport.connection import Connection


class TileStream:
    """An iterator over a coverage's tiles, which cover the window exactly once, from the top down.

    The server computes tiles as they are read. Closing or dropping the stream ends the call.

    Attributes:
        origin: The (row, column) of the window's top left cell.
    """

    def __init__(
        self, connection: Connection, resumption: Resumption, progress: ProgressOption
    ) -> None:
        self.origin: tuple[int, int] = resumption.origin
        self._resumption = resumption
        self._tiles = _tiles(connection, resumption, progress)

    @property
    def shape(self) -> tuple[int, int]:
        """The window's rows and columns."""
        return self._resumption.shape

    @property
    def totals(self) -> CoverageTotals:
        """The whole window's summary and tables, once the iteration has ended."""
        return self._resumption.totals

    def close(self) -> None:
        """Ends the call, and the server's work on it."""
        self._tiles.close()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Tile:
        return next(self._tiles)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _tiles(
    connection: Connection, resumption: Resumption, option: ProgressOption
) -> Generator[Tile, None, None]:
    with showing(option) as progress:
        while not resumption.finished:
            call = resumption.begin(progress)
            try:
                with closing(connection.stream(call, resumption.attempts)) as messages:
                    for message in messages:
                        yield from resumption.receive(message)
                resumption.end()
                continue
            except (grpc.RpcError, UnavailableError) as error:
                failure = error
            resumption.attempts.back_off(failure)
