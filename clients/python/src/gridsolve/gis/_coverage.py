"""One call from maps to maps: line up the inputs, ask the service, and place its answer."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import gridsolve
from gridsolve._arguments import keywords, numeric
from gridsolve._errors import InvalidArgumentError
from gridsolve.gis._answer import Coverage, Question
from gridsolve.gis._demand import Demand
from gridsolve.gis._ground import Ground
from gridsolve.gis._notes import listed
from gridsolve.gis._options import CoverageOptions, check_needs
from gridsolve.gis._places import Places, in_own_words, siting_on_map
from gridsolve.gis._reader import Reader

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from gridsolve.gis._features import FeaturesLike

_AS_GIVEN = ("thresholds", "assignment", "access", "include_backup", "progress", "timeout")


def coverage(
    client: gridsolve.Client,
    stations: FeaturesLike | None = None,
    **options: Unpack[CoverageOptions],
) -> Coverage:
    """Finds how far every place is from the nearest station, and who is served.

    An input that could mean two things is refused by an `InvalidArgumentError`, which names the
    argument that settles it.

    Args:
        client: The service to ask.
        stations: Points, or shapes that each stand for a point inside them.
        **options: See `gis.CoverageOptions` and `gis.TravelOptions`.
    """
    given = keywords.given(options, CoverageOptions)
    given |= {} if stations is None else {"stations": stations}
    check_needs(given)
    if not given.keys() & {"stations", "siting"}:
        raise InvalidArgumentError("give stations, or siting to choose some", "stations")
    reader = Reader(client, given)
    ground = Ground(reader)
    demand = Demand.read(reader, ground.blocked)
    fields: dict[str, Any] = {name: given[name] for name in _AS_GIVEN if name in given}
    fields |= ground.fields | {"weights": demand.weights, "zones": demand.zones}

    bases = targets = candidates = names = None
    if "stations" in given:
        bases = Places.read(reader, "stations")
        names = bases.names(given.get("name_column"))
        fields["stations"] = bases.cells
        fields["delays"] = bases.delays(
            given.get("delays"), reader.units.get("delays"), ground.unit
        )
        fields["capacities"] = bases.capacities(given.get("capacities"))
    if "destinations" in given:
        targets = Places.read(reader, "destinations")
        fields |= {"destinations": targets.cells, "include_routes": True}
    if "siting" in given:
        candidates, fields["siting"] = siting_on_map(
            reader, ground.unit, demand.studied, ground.blocked
        )
        if candidates is None and demand.studied is not None:
            # Some of the study area's cells may be obstacles that only the service knows.
            fields["skip_misplaced"] = True
    if numeric.flag("outlines", given.get("outlines", True)):
        has_thresholds = bool(numeric.listed("thresholds", given.get("thresholds", ())))
        fields["features"] = gridsolve.Features(isochrones=has_thresholds, service_areas=True)

    with in_own_words(
        {"stations": bases, "destinations": targets, "siting.candidates": candidates}
    ):
        arrays = client.coverage(include_nearest=True, include_station_loads=True, **fields)
    _check(reader, arrays, bases, candidates)
    return Coverage(arrays, Question(reader, ground, demand, bases, targets, candidates, names))


def _check(
    reader: Reader, arrays: gridsolve.Coverage, bases: Places | None, candidates: Places | None
) -> None:
    """Reports what the service found on obstacles."""
    stranded: Any = []
    if bases is not None:
        stranded = bases.points.index[arrays.table("station_loads")["row"][: len(bases.cells)] < 0]
    if len(stranded):
        reader.misplaced("stations", f"rows {listed(stranded)} are on obstacles")
    if candidates is not None and (others := arrays.summary.misplaced - len(stranded)) > 0:
        reader.misplaced("candidates", f"{others} are on obstacles")
    demand = arrays.summary.demand
    if "weights" in reader.given and demand and demand.on_obstacles > demand.total / 2:
        reader.misplaced(
            "weights",
            f"{demand.on_obstacles / demand.total:.0%} lies on obstacles or cells with no data, so "
            "the maps do not line up, or need a study_area",
        )
