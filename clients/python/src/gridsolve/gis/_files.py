"""Paths, and files that appear whole or not at all."""

from __future__ import annotations

import os
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from collections.abc import Iterator

PathLike: TypeAlias = "str | os.PathLike[str]"


def is_path(source: object) -> bool:
    """Tells a file's name from data that is already open."""
    return isinstance(source, str | os.PathLike)


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yields a path to write to, whose file takes the place of `path` if all goes well."""
    final = Path(path)
    with TemporaryDirectory(prefix=".gridsolve-", dir=final.parent) as folder:
        yield Path(folder, final.name)
        # A coordinate system that a format cannot hold is in a second file beside it.
        for written in Path(folder).iterdir():
            written.replace(final.with_name(written.name))
