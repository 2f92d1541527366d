"""Paths, and files that appear whole or not at all, and never in an input's place."""

from __future__ import annotations

import os
import shutil
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from gridsolve._errors import InvalidArgumentError

if TYPE_CHECKING:
    from collections.abc import Collection, Iterator, Mapping

    import geopandas as gpd

PathLike: TypeAlias = "str | os.PathLike[str]"

# What describes a raster, after its whole name; and after its stem, where another file may own it.
_AFTER_NAME = (
    ".aux.xml",
    ".aux",
    ".ovr",
    ".ovr.aux.xml",
    ".msk",
    ".msk.ovr",
    ".vat.dbf",
    ".vat.cpg",
)
_AFTER_STEM = (".prj", ".tfw", ".tifw", ".wld", ".aux", ".rrd")
_NO_OWNERS = (*_AFTER_STEM, ".qml", ".sld", ".qgz", ".qgs")
# The key of the layers that are written here, by which they are known again. An input's own `fid`
# column could not serve, since it need not be unique or whole.
_KEY = "feature_id"


class Source(NamedTuple):
    """A file that was read, and the layer of it if it has layers."""

    path: Path
    layer: str | None = None


def is_path(source: object) -> bool:
    """Tells a file's name from data that is already open."""
    return isinstance(source, str | os.PathLike)


@contextmanager
def replacing_raster(path: PathLike, inputs: Collection[Source]) -> Iterator[Path]:
    """Yields a path to write to, whose file takes the place of `path` if all goes well."""
    given = Path(path)
    final = _writable(given, inputs)
    with TemporaryDirectory(prefix=".gridsolve-", dir=final.parent) as folder:
        yield (partial := Path(folder, final.name))
        if final.exists():
            shutil.copymode(final, partial)
        for stale in {*_side_files(final), *_side_files(given)}:
            if not any(_same(stale, source.path) for source in inputs):
                stale.unlink(missing_ok=True)
        # A coordinate system that a format cannot hold is in a second file beside it.
        for written in Path(folder).iterdir():
            written.replace(final.with_name(written.name))


def write_layers(
    path: PathLike, layers: Mapping[str, gpd.GeoDataFrame], inputs: Collection[Source]
) -> None:
    """Writes layers to a GeoPackage in one transaction, and keeps the others that it has."""
    clashing = [each for each in inputs if each.layer is None or each.layer.lower() in layers]
    final = _writable(Path(path), clashing)
    exists = final.exists() and final.stat().st_size > 0
    with TemporaryDirectory(prefix=".gridsolve-", dir=final.parent) as folder:
        partial = Path(folder, "partial.gpkg")
        if exists:
            _check_layers(final, layers)
            _copy_database(final, partial)
        for name, frame in layers.items():
            frame.to_file(partial, layer=name, driver="GPKG", FID=_KEY, engine="pyogrio")
        if exists:
            # A GIS that has the file open keeps a journal, which a renamed file would not match.
            _copy_database(partial, final)
        else:
            partial.replace(final)


def _writable(path: Path, inputs: Collection[Source]) -> Path:
    for source in inputs:
        if _same(path, source.path):
            what = f"the layer {source.layer} of {path}" if source.layer else path
            raise InvalidArgumentError(f"{what} is an input; write to another file", "path")
    if path.exists() and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
        raise PermissionError(f"{path} is read-only")
    return path.resolve()


def _same(one: Path, other: Path) -> bool:
    return one.exists() and other.exists() and one.samefile(other)


def _side_files(raster: Path) -> list[Path]:
    beside = list(raster.parent.iterdir())
    own = [file for file in beside if _ending(file, raster.name) in _AFTER_NAME]
    namesakes = [file for file in beside if file.stem == raster.stem and file.name != raster.name]
    if raster.exists() and all(file.suffix.lower() in _NO_OWNERS for file in namesakes):
        own += [file for file in namesakes if file.suffix.lower() in _AFTER_STEM]
    return own


def _ending(file: Path, start: str) -> str | None:
    return file.name.removeprefix(start).lower() if file.name.startswith(start) else None


def _check_layers(path: Path, names: Collection[str]) -> None:
    with path.open("rb") as file:
        if file.read(72)[68:70] != b"GP":
            raise InvalidArgumentError(f"{path} is not a GeoPackage; write to another file", "path")
    with closing(sqlite3.connect(path)) as database:
        for name in names:
            keys = [row[1] for row in database.execute(f"PRAGMA table_info({name})") if row[5]]
            if keys not in ([], [_KEY]):
                raise InvalidArgumentError(
                    f"{path} has a layer {name} that gridsolve did not write; leave it out of "
                    "layers=, or write to another file",
                    "path",
                )


def _copy_database(source: Path, target: Path) -> None:
    def give_up_if_locked(status: int, *_: int) -> None:
        # Python would otherwise try again for ever. These are SQLITE_BUSY and SQLITE_LOCKED.
        if status in (5, 6):
            raise PermissionError("the GeoPackage is locked by a program that is editing it")

    with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
        old.backup(new, progress=give_up_if_locked)
