"""The grid game's request and answer."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from gridsolve._arguments import gridlike
from gridsolve._encoding import packing
from gridsolve._requests.call import Call
from gridsolve.v1 import solver_pb2

if TYPE_CHECKING:
    from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class GridGame:
    """The grid game, played perfectly.

    Attributes:
        second_robot_points: What the second robot collects.
        first_robot: For each row but the last, the column in which the first robot steps down.
        second_robot: The same for the second robot's best reply.
    """

    second_robot_points: int
    first_robot: NDArray[np.int32]
    second_robot: NDArray[np.int32]


def game_call(points: gridlike.GridLike) -> Call:
    """Encodes a `PlayGridGameRequest`."""
    grids = {"points": gridlike.normalize("points", points)}
    request = b"".join(packing.encode_fields(solver_pb2.PlayGridGameRequest, **grids))
    return Call("PlayGridGame", request)


def read_game(message: bytes) -> GridGame:
    """Reads a `PlayGridGameResponse`."""
    response = solver_pb2.PlayGridGameResponse.FromString(message)
    return GridGame(
        response.second_robot_points,
        np.array(response.first_robot.down_at, np.int32),
        np.array(response.second_robot.down_at, np.int32),
    )
