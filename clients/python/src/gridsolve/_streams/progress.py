"""A call's progress: one rising fraction over all of its attempts, or else the time so far."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread
from typing import Any, TypeAlias

from gridsolve._arguments import numeric

ProgressOption: TypeAlias = Callable[[float], object] | bool | None

_SECONDS_BETWEEN_REFRESHES = 0.5


class Progress:
    """Maps each attempt's progress onto what the earlier ones left undone."""

    def __init__(self, callback: Callable[[float], object]) -> None:
        self._callback = callback
        self._shown = self._start = 0.0
        self._span = 1.0
        callback(0.0)

    def begin_attempt(self, share: float) -> None:
        """Gives the next attempt this share of what remains."""
        self._start = self._shown
        self._span = share * (1 - self._shown)

    def report(self, done: int, total: int) -> None:
        """Passes on the server's progress, short of 1: the answer has yet to arrive."""
        if 0 < done < total:
            fraction = self._start + self._span * done / total
            if self._shown < fraction < 1:
                self._shown = fraction
                self._callback(fraction)

    def finish(self) -> None:
        """Reports that the whole answer has arrived."""
        self._callback(1.0)


@contextmanager
def showing(option: ProgressOption) -> Iterator[Progress]:
    """Reports to a callback, to a tqdm bar for True, or to nobody."""
    if option is not True:
        yield Progress(option if callable(option) else lambda _: None)
        return
    with _tqdm(
        total=1000, desc="coverage", bar_format="{l_bar}{bar}| {elapsed}<{remaining}"
    ) as bar:
        yield Progress(lambda fraction: bar.update(int(1000 * fraction) - bar.n))


@contextmanager
def showing_time(wanted: bool) -> Iterator[None]:
    """Shows the time that has passed, for a call that is silent until it is solved."""
    if not numeric.flag("progress", wanted):
        yield
        return
    with _tqdm(bar_format="solving, {elapsed}") as line:
        finished = Event()

        def tick() -> None:
            while not finished.wait(_SECONDS_BETWEEN_REFRESHES):
                line.refresh()

        ticker = Thread(target=tick, daemon=True)
        ticker.start()
        try:
            yield
        finally:
            finished.set()
            ticker.join()


def _tqdm(**layout: Any) -> Any:
    try:
        from tqdm.auto import tqdm
    except ImportError as missing:
        raise ImportError("progress=True needs tqdm; install it with pip") from missing
    return tqdm(**layout)
