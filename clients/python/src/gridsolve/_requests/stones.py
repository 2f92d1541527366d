"""A stones request, and its answer in the form that the request had."""

from __future__ import annotations

from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict

import numpy as np

from gridsolve._answers.plan import Plan
from gridsolve._answers.spread import Spread, read_transfers
from gridsolve._arguments import gridlike, keywords, numeric, pointsets
from gridsolve._arguments.gridlike import GridLike, Named, Sparse
from gridsolve._arguments.pointsets import Points
from gridsolve._encoding import packing, wire
from gridsolve._errors import GridsolveError, InvalidArgumentError
from gridsolve._requests import ground
from gridsolve._requests.call import Call
from gridsolve.v1 import grid_pb2, solver_pb2

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Mapping, Sequence

    from numpy.typing import NDArray

    from gridsolve._arguments.maps import Change, LandCover, Placement

# What to do about a problem that runs out of time.
QUICKER = (
    "try a coarser grid, a smaller batch, or the quickest method: "
    'metric="manhattan" on square cells with no costs or prices'
)

Masses: TypeAlias = Literal["counts", "amounts", "shares"]

_Message = solver_pb2.SpreadStonesRequest
_GRIDS = (*keywords.WANTED, "obstacles", "costs", *keywords.PRICES)


@dataclass(frozen=True, eq=False)
class Batch:
    """Many comparisons in one call: each of `stones` against each of `targets`.

    Attributes:
        stones: Grids or histograms of one shape, or `Points`; or an array of them along its
            first axis.
        targets: Likewise. The default is `stones`, for all pairs among them.
    """

    stones: Iterable[GridLike | Points]
    targets: Iterable[GridLike | Points] | None = None


class StonesOptions(TypedDict, total=False):
    """The keyword arguments of `spread_stones`.

    A target, a bound or a price may be one number, which holds in every open cell. With `Points`,
    it may be one number or one for each point, and stones end only at the points.

    Attributes:
        target: The stones that each cell must end with.
        at_least: The fewest stones that each cell may end with.
        at_most: The most stones that each cell may end with.
        obstacles: Non-zero in the cells that no stone may enter.
        masses: "counts" of whole stones (the default), real "amounts", or "shares" of each grid's
            own total. It is never guessed from an array's type.
        metric: "manhattan", "chessboard", "octile" or "euclidean". The default is "euclidean" for
            stones at `Points` or by `LatLon`, and otherwise "manhattan".
        squared: Under "euclidean", a unit costs the square of its distance.
        cell_size: One number for square cells, or (height, width) in the order of NumPy's axes.
        costs: The cost of crossing each cell per unit of length. Infinity makes an obstacle.
        land_cover: In place of `costs`; see `LandCover`.
        changes: On a map, changes to the ground for this call alone; see `Change`.
        placement: Puts the grids on the Earth; see `Placement`.
        add_prices: The price of a new unit in each cell, or infinity where there are none. With
            `Points`, they are the target's if it has its own.
        remove_prices: The price of discarding a unit in each cell, or infinity.
        batch: In place of `stones` and `target`; see `Batch`.
        include_transfers: Also return a plan.
        include_potentials: Also return the proof that no plan is cheaper.
    """

    target: GridLike | Points | None
    at_least: GridLike | None
    at_most: GridLike | None
    obstacles: GridLike | None
    masses: Masses
    metric: keywords.Metric | None
    squared: bool
    cell_size: keywords.CellSize | None
    costs: GridLike | None
    land_cover: LandCover | None
    changes: Sequence[Change] | None
    placement: Placement | None
    add_prices: GridLike | None
    remove_prices: GridLike | None
    batch: Batch | None
    include_transfers: bool
    include_potentials: bool


class StonesRequest:
    """Turns histograms, numbers and points into grids, and the answer back.

    Attributes:
        call: What to send.
    """

    def __init__(self, stones: GridLike | Points | None, options: StonesOptions) -> None:
        given = keywords.given(options, StonesOptions)
        inputs = {} if stones is None else {"stones": stones}
        inputs |= _members(keywords.record(Batch, "batch", given.get("batch")))
        if not inputs:
            raise InvalidArgumentError("give stones, or a batch", "stones")
        inputs |= {name: given[name] for name in _GRIDS if name in given}
        if cover := ground.land_cover(given):
            inputs[ground.CLASSES] = cover.classes

        grids: Mapping[str, gridlike.Grid]
        self._is_line = False
        self._points: pointsets.Laid | None = None
        if any(isinstance(value, Points) for value in inputs.values()):
            self._points = pointsets.lay(inputs, given)
            grids, given = (
                self._points.grids,
                {"metric": "euclidean"} | given | self._points.geometry,
            )
        else:
            grids = self._lay_grids(inputs, given)
        self._ends = self._points.ends if self._points else None

        self._masses = given.get("masses", "counts")
        self._wants_transfers = "include_transfers" in given
        small = _Message(
            **ground.small_fields(given),
            masses=keywords.enum("masses", self._masses, Masses),
            squared="squared" in given,
            include_transfers=self._wants_transfers,
            include_potentials="include_potentials" in given,
            transfers_as_columns=self._wants_transfers,
        )
        self.call = Call(
            "SpreadStones", b"".join([*_encode(grids, cover), small.SerializeToString()])
        )

        self._is_sparse = isinstance(grids.get("stones"), Sparse)
        # The caller may change its arrays before it asks for the plan.
        kept = (grids.get("stones"), grids.get("target")) if self._wants_transfers else (None, None)
        self._stones, self._target = deepcopy(kept)

    @contextmanager
    def naming_points(self) -> Iterator[None]:
        """Makes a refusal name the caller's points, and not the cells that they were laid in."""
        try:
            yield
        except GridsolveError as refusal:
            if self._points:
                refusal.args = (self._points.reworded(str(refusal), refusal.field),)
            raise

    def read(self, message: bytes) -> Spread:
        """Reads a `SpreadStonesResponse`."""
        response = solver_pb2.SpreadStonesResponse.FromString(message)
        if response.HasField("total_costs"):
            costs = gridlike.dense("total_costs", packing.read(response.total_costs))
            return Spread(None, None, None, error_bound=response.error_bound, total_costs=costs)

        transfers = plan = None
        if self._stones is not None:
            transfers = read_transfers(response, whole=self._masses == "counts")
            shares = self._masses == "shares"
            plan = Plan(transfers, self._stones, self._target, shares, self._ends)
            transfers = self._ends.by_point(transfers) if self._ends else transfers
        moves = response.total_moves if response.HasField("total_moves") else None
        potentials, target_potentials = (
            self._potentials(getattr(response, name), side, plain=moves is not None)
            if response.HasField(name)
            else None
            for side, name in enumerate(("potentials", "target_potentials"))
        )
        if moves is None:
            cost, error = response.total_cost, response.error_bound
        else:
            cost, error = float(moves), float(abs(int(float(moves)) - moves))
        return Spread(moves, transfers, potentials, cost, error, target_potentials, _plan=plan)

    def _lay_grids(
        self, inputs: Mapping[str, Any], options: Mapping[str, Any]
    ) -> dict[str, gridlike.Grid]:
        grids: dict[str, gridlike.Grid] = {}
        numbers: dict[str, float] = {}
        for field, grid in inputs.items():
            if not (isinstance(grid, (Sparse, Named)) or hasattr(grid, "tocoo")):
                grid = numeric.real_array(field, grid)
                if grid.ndim == 0 and field in (*keywords.WANTED, *keywords.PRICES):
                    numbers[field] = grid.item()
                    continue
                if grid.ndim == 1:
                    self._is_line |= field == "stones"
                    grid = grid[np.newaxis]
            grids[field] = gridlike.normalize(field, grid)
        return grids | {
            field: _everywhere(field, n, grids, options) for field, n in numbers.items()
        }

    def _potentials(self, sent: grid_pb2.Grid, side: int, plain: bool) -> NDArray[Any] | Sparse:
        grid = packing.read(sent)
        if self._ends and isinstance(grid, Sparse):
            return (self._ends.sources, self._ends.destinations)[side].read(grid)
        if isinstance(grid, Sparse) and self._is_sparse and not plain:
            return grid
        array = gridlike.dense("potentials", grid).astype(np.int32 if plain else np.float64)
        return array[0] if self._is_line else array


def _members(batch: Batch | None) -> dict[str, Any]:
    """Returns a batch's grids, each by its path in the request."""
    if batch is None:
        return {}
    members: dict[str, Any] = {}
    for side, grids in (("batch.stones", batch.stones), ("batch.targets", batch.targets)):
        if grids is not None:
            listed = {f"{side}[{index}]": grid for index, grid in enumerate(grids)}
            if not listed:
                raise InvalidArgumentError(f"{side} is empty", side)
            members |= listed
    return members


def _everywhere(
    field: str, number: float, grids: Mapping[str, gridlike.Grid], options: Mapping[str, Any]
) -> gridlike.Grid:
    """Returns a grid of one number, but for the obstacles, in which no stone may be wanted."""
    shape = gridlike.shape_of(field, *grids.values())
    if shape is None:
        raise InvalidArgumentError(f"{field} is one number, so a grid must have a shape", field)
    masks: list[NDArray[np.bool_]] = []
    cells: list[NDArray[np.int32]] = [np.empty((0, 2), np.int32)]
    closing: dict[str, Any] = {"obstacles": np.bool_, "costs": np.isposinf}
    if cover := ground.land_cover(options):
        closed = [value for value, speed in dict(cover.speeds).items() if speed == 0]
        closing[ground.CLASSES] = lambda classes: np.isin(classes, closed)
    for name, blocks in closing.items() if field in ("target", "at_least") else ():
        grid = grids.get(name)
        if grid is None or isinstance(grid, Named) or gridlike.by_degrees(grid):
            continue
        # The server refuses a grid of the wrong shape.
        if gridlike.known_shape(name, grid) != shape:
            continue
        if isinstance(grid, Sparse) and not blocks(grid.fill):
            listed, values = gridlike.cells_inside(name, grid)
            cells.append(listed[blocks(values)])
        else:
            masks.append(np.asarray(blocks(gridlike.dense(name, grid))))
    blocked = np.unique(np.concatenate(cells), axis=0)
    if not masks:
        return Sparse(shape, blocked, 0, number)
    array = np.where(np.any(masks, axis=0), 0, number)
    array[tuple(blocked.T)] = 0
    return array


def _encode(grids: Mapping[str, gridlike.Grid], cover: LandCover | None) -> wire.Parts:
    parts: wire.Parts = []
    batch: wire.Parts = []
    for field, grid in grids.items():
        if field.startswith("batch."):
            side = solver_pb2.Batch.DESCRIPTOR.fields_by_name[field[6:].partition("[")[0]]
            batch += wire.nest(side.number, packing.encode(field, grid))
        elif cover and field == ground.CLASSES:
            parts += ground.encode_land_cover(_Message.LAND_COVER_FIELD_NUMBER, cover, grid)
        else:
            parts += packing.encode_fields(_Message, **{field: grid})
    return parts + (wire.nest(_Message.BATCH_FIELD_NUMBER, batch) if batch else [])
