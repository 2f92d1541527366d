"""Grids to and from the wire, in the most compact form that keeps every value."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from gridsolve._arguments import numeric
from gridsolve._arguments.gridlike import Grid, Named, Sparse, listed_cells, shape_of
from gridsolve._encoding import wire
from gridsolve._errors import InvalidArgumentError
from gridsolve.v1 import grid_pb2

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from numpy.typing import NDArray

# From the narrowest to the widest, integers first.
CELL_TYPES: dict[np.dtype[Any], grid_pb2.CellType] = {
    np.dtype("u1"): grid_pb2.CELL_TYPE_UINT8,
    np.dtype("<u2"): grid_pb2.CELL_TYPE_UINT16,
    np.dtype("<i2"): grid_pb2.CELL_TYPE_INT16,
    np.dtype("<u4"): grid_pb2.CELL_TYPE_UINT32,
    np.dtype("<i4"): grid_pb2.CELL_TYPE_INT32,
    np.dtype("<i8"): grid_pb2.CELL_TYPE_INT64,
    np.dtype("<f4"): grid_pb2.CELL_TYPE_FLOAT32,
    np.dtype("<f8"): grid_pb2.CELL_TYPE_FLOAT64,
}
_DTYPES = {cell_type: dtype for dtype, cell_type in CELL_TYPES.items()}

# A listed cell takes about 14 bytes and far more time than a packed one, so listing wins over
# single bits only when fewer than one cell in this many differs from the rest.
_SPARSE_RATIO = 512
# A grid is scanned in bands of this many bytes, so that a second look finds them in the cache.
_BAND_BYTES = 1 << 20


def encode(field: str, grid: Grid) -> wire.Parts:
    """Encodes a normalized grid as a `Grid` message."""
    rows, cols = shape_of(field, grid) or (0, 0)
    if isinstance(grid, Named):
        return [grid_pb2.Grid(rows=rows, cols=cols, name=grid.name).SerializeToString()]
    shape = grid_pb2.Grid(rows=rows, cols=cols).SerializeToString()
    if not isinstance(grid, Sparse):
        grid = _as_sparse(grid) or grid
    if isinstance(grid, Sparse):
        return [shape, *wire.nest(grid_pb2.Grid.SPARSE_FIELD_NUMBER, _sparse_cells(field, grid))]
    return [shape, *wire.nest(grid_pb2.Grid.PACKED_FIELD_NUMBER, _packed_cells(grid))]


def encode_fields(request: Any, **grids: Grid) -> wire.Parts:
    """Encodes normalized grids as the fields of those names in a message of the given class."""
    parts: wire.Parts = []
    for field, grid in grids.items():
        number = request.DESCRIPTOR.fields_by_name[field.rpartition(".")[2]].number
        parts += wire.nest(number, encode(field, grid))
    return parts


def decode(message: memoryview) -> NDArray[Any]:
    """Reads a `Grid` of an answer. Packed cells stay where they lie, so the array is read-only."""
    rest, (packed,) = wire.split(message, grid_pb2.Grid.PACKED_FIELD_NUMBER)
    grid = grid_pb2.Grid.FromString(rest)
    if packed is None:
        return np.array(grid.values, np.float64).reshape(grid.rows, grid.cols)
    rest, (data,) = wire.split(packed, grid_pb2.PackedCells.DATA_FIELD_NUMBER)
    dtype = _DTYPES[grid_pb2.PackedCells.FromString(rest).cell_type]
    return np.frombuffer(data or b"", dtype).reshape(grid.rows, grid.cols)


def read(grid: grid_pb2.Grid) -> NDArray[Any] | Sparse:
    """Reads a `Grid` that the library has parsed, as an array of its own unless it is sparse."""
    if not grid.HasField("sparse"):
        return decode(memoryview(grid.SerializeToString())).copy()
    listed = grid.sparse
    cells = np.array([listed.row_indices, listed.col_indices], np.int32).T
    return Sparse((grid.rows, grid.cols), cells, np.array(listed.values), listed.fill)


def _sparse_cells(field: str, grid: Sparse) -> wire.Parts:
    cells, values = listed_cells(field, grid)
    message = grid_pb2.SparseCells
    lists: Callable[[NDArray[Any]], memoryview]
    if cells.dtype.kind == "f":
        numbers, lists = (message.LATS_FIELD_NUMBER, message.LONS_FIELD_NUMBER), wire.view
    else:
        numbers = (message.ROW_INDICES_FIELD_NUMBER, message.COL_INDICES_FIELD_NUMBER)
        lists = wire.varints
    fill = numeric.doubles(field, grid.fill)
    if fill.ndim:
        raise InvalidArgumentError(f"{field} has a fill of shape {fill.shape}, not a number", field)
    return [
        *wire.nest(numbers[0], [lists(cells[:, 0])]),
        *wire.nest(numbers[1], [lists(cells[:, 1])]),
        *wire.nest(message.VALUES_FIELD_NUMBER, [wire.view(values)]),
        message(fill=float(fill)).SerializeToString(),
    ]


def _packed_cells(array: NDArray[Any]) -> wire.Parts:
    data = _as_bits(array)
    if data is None:
        dtype = _narrowest_dtype(array)
        cell_type, data = CELL_TYPES[dtype], array.astype(dtype, order="C", copy=False)
    else:
        cell_type = grid_pb2.CELL_TYPE_BIT
    return [
        grid_pb2.PackedCells(cell_type=cell_type).SerializeToString(),
        *wire.nest(grid_pb2.PackedCells.DATA_FIELD_NUMBER, [wire.view(data)]),
    ]


def _bands(array: NDArray[Any]) -> Iterator[tuple[int, NDArray[Any]]]:
    height = max(1, _BAND_BYTES // array[0].nbytes)
    return ((row, array[row : row + height]) for row in range(0, len(array), height))


def _as_sparse(array: NDArray[Any]) -> Sparse | None:
    """Lists the cells that differ from the usual value, unless there are too many."""
    rows, cols = array.shape
    allowed = array.size // _SPARSE_RATIO
    if allowed == 0:
        return None
    sample = np.sort(array[:: rows // 61 + 1, :: cols // 61 + 1], axis=None)
    fill = sample[len(sample) // 2]
    # The search takes as long as packing, so it is not begun where the sample rules it out.
    if np.count_nonzero(sample != fill) > 8 + 2 * len(sample) // _SPARSE_RATIO:
        return None

    # Searching eight cells at a time, as one word, is about as quick as reading them.
    starts, octets = [], []
    for row, band in _bands(array):
        differs = (band if fill == 0 and band.itemsize == 1 else band != fill).ravel()
        if spare := -len(differs) % 8:
            differs = np.append(differs, np.zeros(spare, differs.dtype))
        words = differs.view(np.uint64)
        (found,) = (words != 0).nonzero()
        allowed -= len(found)
        if allowed < 0:
            return None
        starts.append(row * cols + 8 * found)
        octets.append(words[found])
    octet, place = np.nonzero(np.concatenate(octets).view(np.uint8).reshape(-1, 8))
    if len(octet) > array.size // _SPARSE_RATIO:
        return None
    at = np.divmod(np.concatenate(starts)[octet] + place, cols)
    if not numeric.fits_doubles(np.append(array[at], fill)):
        return None
    return Sparse((rows, cols), np.column_stack(at), array[at], fill)


def _as_bits(array: NDArray[Any]) -> NDArray[Any] | None:
    """Packs eight cells to a byte, unless some cell is neither 0 nor 1."""
    bits = np.empty((len(array), (array.shape[1] + 7) // 8), np.uint8)
    for row, band in _bands(array):
        if band.dtype == np.uint8:
            ones, binary = band, band.max() <= 1
        else:
            ones = band.astype(np.bool_, copy=False)
            binary = ones is band or (ones == band).all()
        if not binary:
            return None
        bits[row : row + len(band)] = np.packbits(ones, axis=1)
    return bits


def _narrowest_dtype(array: NDArray[Any]) -> np.dtype[Any]:
    low, high = array.min().item(), array.max().item()
    if array.dtype.kind == "f":
        # Larger floats stay floats, for the server to refuse where it wants exact counts.
        small = max(-low, high) <= numeric.EXACT_IN_DOUBLE
        if not (small and all((np.trunc(band) == band).all() for _, band in _bands(array))):
            return np.dtype("<f4" if _fits_float32(array) else "<f8")
    return next(
        dtype for dtype in CELL_TYPES if np.iinfo(dtype).min <= low and high <= np.iinfo(dtype).max
    )


def _fits_float32(array: NDArray[Any]) -> bool:
    with np.errstate(over="ignore"):
        return array.itemsize <= 4 or all(
            ((band.astype(np.float32) == band) | np.isnan(band)).all() for _, band in _bands(array)
        )
