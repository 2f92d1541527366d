"""Stations and candidates, and the fields that ask about each one's catchment."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from gridsolve._arguments import keywords, numeric, places
from gridsolve._arguments.coverage import Access, Assignment, Goal, Siting
from gridsolve._encoding import wire
from gridsolve._errors import InvalidArgumentError
from gridsolve.v1 import grid_pb2, solver_pb2

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    from gridsolve._arguments.places import PlacesLike

_Station = solver_pb2.Station


@dataclass(frozen=True, eq=False)
class Stations:
    """Checked stations or candidates.

    Attributes:
        places: As `places.pairs` gives them.
        delays: One for each, or None if all are 0.
        capacities: One for each, with infinity for no limit; or None.
    """

    places: NDArray[Any]
    delays: NDArray[np.float64] | None = None
    capacities: NDArray[np.float64] | None = None

    @classmethod
    def of(
        cls,
        field: str,
        given: PlacesLike | None,
        delays: ArrayLike | None,
        capacities: ArrayLike | None = None,
    ) -> Stations:
        """Checks the places in `field`, and the lists that go with them."""
        pairs = np.empty((0, 2), np.int32) if given is None else places.pairs(field, given)

        def each(name: str, values: ArrayLike | None) -> NDArray[np.float64] | None:
            name = f"siting.{name}" if field.startswith("siting") else name
            if values is not None and given is None:
                raise InvalidArgumentError(f"{name} are those of {field}, which is not given", name)
            return None if values is None else numeric.each(name, values, len(pairs), field).copy()

        late = each("delays", delays)
        late = late if late is not None and late.any() else None
        return cls(pairs, late, each("capacities", capacities))

    def chosen(self, indices: NDArray[np.int32], cells: NDArray[np.int32]) -> Stations:
        """Returns some of these candidates, in the cells that the server gave them."""
        lists = (self.delays, self.capacities)
        return Stations(cells, *(None if each is None else each[indices] for each in lists))

    def encode(self, number: int) -> memoryview:
        """Encodes them as the repeated field `number`."""
        fields = _place_fields(_Station, self.places)
        if self.delays is not None:
            fields[_Station.DELAY_FIELD_NUMBER] = self.delays
        if self.capacities is not None:
            unlimited = self.capacities == np.inf
            fields[_Station.CAPACITY_FIELD_NUMBER] = np.ma.array(self.capacities, mask=unlimited)
        return wire.records(number, fields)


def encode_positions(number: int, pairs: NDArray[Any]) -> memoryview:
    """Encodes the result of `places.pairs` as a repeated `Position`."""
    return wire.records(number, _place_fields(grid_pb2.Position, pairs))


def _place_fields(message: Any, pairs: NDArray[Any]) -> dict[int, NDArray[Any]]:
    names = ("lat", "lon") if pairs.dtype.kind == "f" else ("row", "col")
    numbers = (message.DESCRIPTOR.fields_by_name[name].number for name in names)
    return dict(zip(numbers, pairs.T, strict=True))


def encode_siting(number: int, siting: Siting) -> tuple[bytes, Stations]:
    """Returns the encoded field, and the candidates."""
    candidates = Stations.of(
        "siting.candidates", siting.candidates, siting.delays, siting.capacities
    )
    if siting.candidates is not None and len(candidates.places) == 0:
        raise InvalidArgumentError("siting.candidates is empty", "siting.candidates")
    message = solver_pb2.Siting(
        count=numeric.count("siting.count", siting.count),
        goal=keywords.enum("siting.goal", siting.goal, Goal, "goal"),
        radius=numeric.optional_real("siting.radius", siting.radius),
        spacing=numeric.count("siting.spacing", siting.spacing),
        max_gap=numeric.optional_real("siting.max_gap", siting.max_gap),
        share=numeric.optional_real("siting.share", siting.share),
    )
    parts: wire.Parts = [
        message.SerializeToString(),
        candidates.encode(message.CANDIDATES_FIELD_NUMBER),
    ]
    return b"".join(wire.nest(number, parts)), candidates


def assignment(given: object) -> solver_pb2.Assignment | None:
    """Returns the option as its message."""
    asked = keywords.record(Assignment, "assignment", given)
    if asked is None:
        return None
    return solver_pb2.Assignment(radius=numeric.real("assignment.radius", asked.radius))


def access(given: object) -> solver_pb2.Access | None:
    """Returns the option as its message."""
    asked = keywords.record(Access, "access", given)
    if asked is None:
        return None
    radii = numeric.listed("access.radii", asked.radii)
    factors = numeric.each("access.factors", asked.factors, len(radii), "radii").tolist()
    bands = zip(radii, factors, strict=True)
    return solver_pb2.Access(bands=[solver_pb2.AccessBand(radius=r, factor=f) for r, f in bands])
