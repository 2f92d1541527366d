"""The distances between two sets of places, as a table."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pandas as pd

import gridsolve
from gridsolve._answers.matrix import as_array
from gridsolve._arguments import keywords, numeric
from gridsolve.gis._ground import Ground
from gridsolve.gis._options import TravelOptions, check_needs
from gridsolve.gis._places import Places, in_own_words
from gridsolve.gis._reader import Reader

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from gridsolve.gis._features import FeaturesLike


class CostMatrix(pd.DataFrame):
    """A DataFrame that also takes `[i, j]` by position, which is how spopt reads its costs."""

    @property
    def _constructor(self) -> type[CostMatrix]:
        return CostMatrix

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, tuple) and len(key) == 2 and all(map(pd.api.types.is_integer, key)):
            return self.iat[key]
        return super().__getitem__(key)


def matrix(
    client: gridsolve.Client,
    stations: FeaturesLike,
    destinations: FeaturesLike,
    *,
    nearest: int | None = None,
    long: bool = False,
    **options: Unpack[TravelOptions],
) -> pd.DataFrame:
    """Finds the distance between each station and each destination.

    Args:
        client: The service to ask.
        stations: Points, or shapes that each stand for a point inside them.
        destinations: Likewise.
        nearest: Keep only this many of each destination's nearest stations.
        long: Return a row for each pair in reach, with the columns `destination`, `station` and
            `distance`, as pysal's `access` takes its costs.
        **options: See `gis.TravelOptions`.

    Returns:
        A row for each destination and a column for each station, as spopt takes its costs, with
        infinity where there is no way. Places are labelled by their inputs' index.
    """
    given = keywords.given(options, TravelOptions)
    given |= {"stations": stations, "destinations": destinations}
    check_needs(given)
    as_pairs = numeric.flag("long", long)
    reader = Reader(client, given)
    ground = Ground(reader)
    bases, targets = Places.read(reader, "stations"), Places.read(reader, "destinations")
    with in_own_words({"stations": bases, "destinations": targets}):
        totals = client.coverage_totals(
            stations=bases.cells,
            delays=bases.delays(given.get("delays"), reader.units.get("delays"), ground.unit),
            destinations=targets.cells,
            destinations_only=True,
            matrix=gridsolve.Matrix(nearest),
            progress=given.get("progress"),
            timeout=given.get("timeout"),
            **ground.fields,
        )
    if totals.summary.misplaced:
        reader.misplaced("stations", f"{totals.summary.misplaced} are on obstacles")
    rows, columns = targets.points.index, bases.points.index
    if as_pairs:
        pairs = totals.table("matrix")
        ends = {"destination": rows[pairs["destination"]], "station": columns[pairs["station"]]}
        return pd.DataFrame({**ends, "distance": pairs["distance"]})
    distances = as_array(totals.matrix, (len(columns), len(rows))).T
    return CostMatrix(distances, rows.rename("destination"), columns.rename("station"))
