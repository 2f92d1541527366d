"""What the client writes and reads by itself, held against the protobuf library."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

import gridsolve
from gridsolve._answers.tiles import read_event
from gridsolve._arguments import gridlike
from gridsolve._encoding import packing, wire
from gridsolve.v1 import grid_pb2, solver_pb2

DTYPES = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "g", "c16", "O"]
LAYOUTS = {
    "rows": lambda a: a,
    "columns": np.asfortranarray,
    "reversed": lambda a: a[::-1, ::-1],
    "strided": lambda a: a[::2, 1::3],
    "broadcast": lambda a: np.broadcast_to(a[3], a.shape),
    "swapped": lambda a: a.astype(a.dtype.newbyteorder()),
    "lists": lambda a: a.tolist(),
}


def sent(grid):
    """Returns a grid's form on the wire and its cells, read as the contract defines them."""
    parts = packing.encode_fields(
        solver_pb2.PlayGridGameRequest, points=gridlike.normalize("points", grid)
    )
    message = solver_pb2.PlayGridGameRequest.FromString(b"".join(parts)).points
    if message.HasField("sparse"):
        listed = message.sparse
        assert listed.HasField("fill")
        cells = [[listed.fill] * message.cols for _ in range(message.rows)]
        for row, col, value in zip(
            listed.row_indices, listed.col_indices, listed.values, strict=True
        ):
            cells[row][col] = value
        return "sparse", cells
    form = grid_pb2.CellType.Name(message.packed.cell_type).removeprefix("CELL_TYPE_").lower()
    if form == "bit":
        rows = np.frombuffer(message.packed.data, np.uint8).reshape(message.rows, -1)
        assert rows.shape[1] == (message.cols + 7) // 8
        return form, np.unpackbits(rows, axis=1, count=message.cols).tolist()
    cells = np.frombuffer(message.packed.data, np.dtype(form).newbyteorder("<"))
    return form, cells.reshape(message.rows, message.cols).tolist()


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", DTYPES)
def test_any_dtype_order_or_stride_keeps_its_values(rng, monkeypatch, dtype, layout):
    monkeypatch.setattr(packing, "_BAND_BYTES", 1000)
    rare = np.zeros((70, 91), int)
    rare[[2, 68], [4, 88]] = 5
    for cells in (rng.integers(0, 2, rare.shape), rng.integers(0, 100, rare.shape), rare):
        grid = LAYOUTS[layout](cells.astype(dtype))
        assert sent(grid)[1] == np.asarray(grid).tolist()


@pytest.mark.parametrize(
    ("row", "form"),
    [
        ([0, 1], "bit"),
        ([0.0, 1.0], "bit"),
        ([0, 255], "uint8"),
        ([0, 256], "uint16"),
        ([0, 65_535.0], "uint16"),
        ([-1, 1], "int16"),
        ([0, 65_536], "uint32"),
        ([0, 2**32 - 1], "uint32"),
        ([-1, 32_768], "int32"),
        ([0, 2**32], "int64"),
        ([-(2**63), 2**63 - 1], "int64"),
        ([2**53 + 1, 0.0], "int64"),
        ([0.5, np.inf], "float32"),
        ([0.1, 1], "float64"),
        ([1e-300, 1], "float64"),
        ([1e300, 1], "float64"),
        ([2**24 + 1, np.inf], "float64"),
        (np.array([2.0**60, 0]), "float32"),
        (np.array([2**63, 0], np.uint64), "float32"),
        ([Fraction(1, 4), Decimal(3)], "float32"),
    ],
)
def test_the_narrowest_exact_type_is_chosen(row, form):
    grid = row[None] if isinstance(row, np.ndarray) else [row]
    assert sent(grid) == (form, [list(row)])


@pytest.mark.parametrize("last", [2, -1, 256, 0.5, 0.1])
def test_one_late_cell_decides_the_type(rng, last):
    grid = rng.integers(0, 2, (900, 400)).astype(np.min_scalar_type(last) if last == 2 else float)
    grid[-1, -1] = last
    assert sent(grid)[1] == grid.tolist()


@pytest.mark.parametrize("fill", [0, 1, 2.5, np.inf])
def test_a_mostly_uniform_grid_is_listed(fill):
    grid = np.full((200, 300), fill, float)
    grid[[0, 130, 199], [0, 299, 128]] = [7, 0.1, -3]
    assert sent(grid) == ("sparse", grid.tolist())


def test_integers_that_doubles_would_round_are_not_listed():
    grid = np.zeros((100, 100), np.int64)
    grid[5, 5] = 2**53 + 1
    assert sent(grid) == ("int64", grid.tolist())


@pytest.mark.parametrize("shape", [(1, 2), (100, 100)])
def test_nan_reaches_the_server(shape):
    grid = np.ones(shape)
    grid[0, 1] = np.nan
    np.testing.assert_array_equal(sent(grid)[1], grid)


@pytest.mark.parametrize(
    ("grid", "cause"),
    [
        ([1, 2, 3], "two sides"),
        ([[]], "two sides"),
        (np.zeros((2, 2, 2)), "two sides"),
        ([[1, 2], [3]], "different lengths"),
        ([["1", "2"]], "not real numbers"),
        ([[1j, 2]], "not real numbers"),
        (np.array([[1, "2"]], object), "exactly"),
        ([[1, None]], "exactly"),
        ([[2**64 + 1, 0]], "exactly"),
        ([[2**53 + 1, 0.5]], "exactly"),
        ([[Fraction(1, 3)]], "exactly"),
        (np.array([[2**64 - 1]], np.uint64), "exactly"),
        (np.ma.masked_equal([[1, 2]], 2), "masked"),
        (gridsolve.Sparse((2**30 + 1, 1)), "two sides"),
        (gridsolve.Sparse((5, 5), [(0, -1)]), "has -1"),
        (gridsolve.Sparse((5, 5), [(0, 2**32)]), "has 4294967296"),
        (gridsolve.Sparse((5, 5), [(0, 1.5)]), "has 1.5"),
        (gridsolve.Sparse((5, 5), [0, 1]), "pairs"),
        (gridsolve.Sparse((5, 5), [(0, 1)], [1, 2]), "lists 1 cells"),
        (gridsolve.Sparse((5, 5), [(0, 1)], [2**53 + 1]), "2\\^53"),
    ],
)
def test_what_cannot_be_sent_unchanged_is_refused(grid, cause):
    with pytest.raises(gridsolve.InvalidArgumentError, match=cause) as refusal:
        sent(grid)
    assert refusal.value.field == "points"


def test_numbers_of_every_length_are_encoded_as_protobuf_does():
    edges = [0, *(2**bits + step for bits in range(1, 31) for step in (-1, 0)), 2**31 - 1]
    numbers = np.array(edges, np.int32)
    listed = b"".join(wire.nest(1, [wire.varints(numbers)]))
    assert listed == grid_pb2.SparseCells(row_indices=edges).SerializeToString()

    pairs = [(row, col) for row in edges for col in edges]
    rows, cols = np.array(pairs, np.int32).T
    delays = np.arange(len(pairs)) / 7
    capacities = np.ma.masked_greater(delays, 99)
    stations = wire.records(2, {1: rows, 2: cols, 3: delays, 6: capacities})
    encoded = bytes(stations) + bytes(wire.records(17, {1: rows, 2: cols}))
    request = solver_pb2.ComputeCoverageRequest.FromString(encoded)
    assert list(request.stations) == [
        solver_pb2.Station(row=row, col=col, delay=delay, capacity=capacity)
        for (row, col), delay, capacity in zip(pairs, delays, capacities.tolist(), strict=True)
    ]
    assert [(cell.row, cell.col) for cell in request.destinations] == pairs


def packed(cells):
    data = grid_pb2.PackedCells(cell_type=packing.CELL_TYPES[cells.dtype], data=cells.tobytes())
    return grid_pb2.Grid(rows=cells.shape[0], cols=cells.shape[1], packed=data)


def tile_message(**fields):
    return solver_pb2.ComputeCoverageResponse(tile=solver_pb2.Tile(**fields)).SerializeToString()


@pytest.mark.parametrize("dtype", packing.CELL_TYPES)
def test_a_tile_is_read_where_it_lies(rng, dtype):
    distances = rng.integers(0, 200, (3, 500)).astype(dtype)
    nearest = rng.integers(-1, 9, (3, 500)).astype("<i4")
    message = tile_message(
        origin=grid_pb2.Position(row=300, col=0),
        distances=packed(distances),
        nearest=packed(nearest),
    )
    tile = read_event(message)
    assert (tile.row, tile.col, tile.distances.dtype) == (300, 0, dtype)
    np.testing.assert_array_equal(tile.distances, distances)
    np.testing.assert_array_equal(tile.nearest, nearest)
    assert np.shares_memory(tile.distances, np.frombuffer(message, np.uint8))


@pytest.mark.parametrize(
    "unknown",
    [
        b"",
        b"\x78\x81\x01",
        b"\x79" + 8 * b"\x0a",
        b"\x7d" + 4 * b"\x0a",
        b"\x7a\x01\x0a",
        b"\x7b\x7c",
    ],
    ids=["none", "varint", "fixed64", "fixed32", "bytes", "group"],
)
@pytest.mark.parametrize("in_pieces", [False, True])
def test_unknown_fields_and_tiles_in_pieces_are_read_as_protobuf_does(unknown, in_pieces):
    distances = np.arange(6, dtype="<u2").reshape(2, 3)
    origin, cells = {"origin": grid_pb2.Position(row=4, col=5)}, {"distances": packed(distances)}
    pieces = [cells, origin] if in_pieces else [origin | cells]
    tile = read_event(unknown + b"".join(tile_message(**piece) + unknown for piece in pieces))
    assert (tile.row, tile.col, tile.distances.tolist()) == (4, 5, distances.tolist())
