from gridsolve.v1 import grid_pb2 as _grid_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Metric(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    METRIC_UNSPECIFIED: _ClassVar[Metric]
    METRIC_MANHATTAN: _ClassVar[Metric]
    METRIC_CHESSBOARD: _ClassVar[Metric]
    METRIC_OCTILE: _ClassVar[Metric]
    METRIC_EUCLIDEAN: _ClassVar[Metric]
METRIC_UNSPECIFIED: Metric
METRIC_MANHATTAN: Metric
METRIC_CHESSBOARD: Metric
METRIC_OCTILE: Metric
METRIC_EUCLIDEAN: Metric

class SpreadStonesRequest(_message.Message):
    __slots__ = ("stones", "target", "at_least", "at_most", "obstacles", "include_transfers", "include_potentials")
    STONES_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    AT_LEAST_FIELD_NUMBER: _ClassVar[int]
    AT_MOST_FIELD_NUMBER: _ClassVar[int]
    OBSTACLES_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_TRANSFERS_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_POTENTIALS_FIELD_NUMBER: _ClassVar[int]
    stones: _grid_pb2.Grid
    target: _grid_pb2.Grid
    at_least: _grid_pb2.Grid
    at_most: _grid_pb2.Grid
    obstacles: _grid_pb2.Grid
    include_transfers: bool
    include_potentials: bool
    def __init__(self, stones: _Optional[_Union[_grid_pb2.Grid, _Mapping]] = ..., target: _Optional[_Union[_grid_pb2.Grid, _Mapping]] = ..., at_least: _Optional[_Union[_grid_pb2.Grid, _Mapping]] = ..., at_most: _Optional[_Union[_grid_pb2.Grid, _Mapping]] = ..., obstacles: _Optional[_Union[_grid_pb2.Grid, _Mapping]] = ..., include_transfers: bool = ..., include_potentials: bool = ...) -> None: ...

class SpreadStonesResponse(_message.Message):
    __slots__ = ("total_moves", "transfers", "potentials")
    TOTAL_MOVES_FIELD_NUMBER: _ClassVar[int]
    TRANSFERS_FIELD_NUMBER: _ClassVar[int]
    POTENTIALS_FIELD_NUMBER: _ClassVar[int]
    total_moves: int
    transfers: _containers.RepeatedCompositeFieldContainer[Transfer]
    potentials: _grid_pb2.Grid
    def __init__(self, total_moves: _Optional[int] = ..., transfers: _Optional[_Iterable[_Union[Transfer, _Mapping]]] = ..., potentials: _Optional[_Union[_grid_pb2.Grid, _Mapping]] = ...) -> None: ...

class Transfer(_message.Message):
    __slots__ = ("source", "destination", "stones", "steps")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    DESTINATION_FIELD_NUMBER: _ClassVar[int]
    STONES_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    source: _grid_pb2.Position
    destination: _grid_pb2.Position
    stones: int
    steps: int
    def __init__(self, source: _Optional[_Union[_grid_pb2.Position, _Mapping]] = ..., destination: _Optional[_Union[_grid_pb2.Position, _Mapping]] = ..., stones: _Optional[int] = ..., steps: _Optional[int] = ...) -> None: ...

class ComputeCoverageRequest(_message.Message):
    __slots__ = ("city", "stations", "metric", "costs", "cell_size", "cut_corners", "distance_limit", "window", "distance_type", "omit_distances", "include_nearest", "include_station_loads", "narrow_tiles")
    CITY_FIELD_NUMBER: _ClassVar[int]
    STATIONS_FIELD_NUMBER: _ClassVar[int]
    METRIC_FIELD_NUMBER: _ClassVar[int]
    COSTS_FIELD_NUMBER: _ClassVar[int]
    CELL_SIZE_FIELD_NUMBER: _ClassVar[int]
    CUT_CORNERS_FIELD_NUMBER: _ClassVar[int]
    DISTANCE_LIMIT_FIELD_NUMBER: _ClassVar[int]
    WINDOW_FIELD_NUMBER: _ClassVar[int]
    DISTANCE_TYPE_FIELD_NUMBER: _ClassVar[int]
    OMIT_DISTANCES_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_NEAREST_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_STATION_LOADS_FIELD_NUMBER: _ClassVar[int]
    NARROW_TILES_FIELD_NUMBER: _ClassVar[int]
    city: _grid_pb2.Grid
    stations: _containers.RepeatedCompositeFieldContainer[Station]
    metric: Metric
    costs: _grid_pb2.Grid
    cell_size: CellSize
    cut_corners: bool
    distance_limit: float
    window: _grid_pb2.Window
    distance_type: _grid_pb2.CellType
    omit_distances: bool
    include_nearest: bool
    include_station_loads: bool
    narrow_tiles: bool
    def __init__(self, city: _Optional[_Union[_grid_pb2.Grid, _Mapping]] = ..., stations: _Optional[_Iterable[_Union[Station, _Mapping]]] = ..., metric: _Optional[_Union[Metric, str]] = ..., costs: _Optional[_Union[_grid_pb2.Grid, _Mapping]] = ..., cell_size: _Optional[_Union[CellSize, _Mapping]] = ..., cut_corners: bool = ..., distance_limit: _Optional[float] = ..., window: _Optional[_Union[_grid_pb2.Window, _Mapping]] = ..., distance_type: _Optional[_Union[_grid_pb2.CellType, str]] = ..., omit_distances: bool = ..., include_nearest: bool = ..., include_station_loads: bool = ..., narrow_tiles: bool = ...) -> None: ...

class Station(_message.Message):
    __slots__ = ("row", "col")
    ROW_FIELD_NUMBER: _ClassVar[int]
    COL_FIELD_NUMBER: _ClassVar[int]
    row: int
    col: int
    def __init__(self, row: _Optional[int] = ..., col: _Optional[int] = ...) -> None: ...

class CellSize(_message.Message):
    __slots__ = ("width", "height")
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    width: float
    height: float
    def __init__(self, width: _Optional[float] = ..., height: _Optional[float] = ...) -> None: ...

class ComputeCoverageResponse(_message.Message):
    __slots__ = ("tile", "progress", "station_loads", "summary")
    TILE_FIELD_NUMBER: _ClassVar[int]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    STATION_LOADS_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    tile: Tile
    progress: Progress
    station_loads: StationLoads
    summary: CoverageSummary
    def __init__(self, tile: _Optional[_Union[Tile, _Mapping]] = ..., progress: _Optional[_Union[Progress, _Mapping]] = ..., station_loads: _Optional[_Union[StationLoads, _Mapping]] = ..., summary: _Optional[_Union[CoverageSummary, _Mapping]] = ...) -> None: ...

class Tile(_message.Message):
    __slots__ = ("origin", "distances", "nearest")
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    DISTANCES_FIELD_NUMBER: _ClassVar[int]
    NEAREST_FIELD_NUMBER: _ClassVar[int]
    origin: _grid_pb2.Position
    distances: _grid_pb2.Grid
    nearest: _grid_pb2.Grid
    def __init__(self, origin: _Optional[_Union[_grid_pb2.Position, _Mapping]] = ..., distances: _Optional[_Union[_grid_pb2.Grid, _Mapping]] = ..., nearest: _Optional[_Union[_grid_pb2.Grid, _Mapping]] = ...) -> None: ...

class Progress(_message.Message):
    __slots__ = ("done", "total")
    DONE_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    done: int
    total: int
    def __init__(self, done: _Optional[int] = ..., total: _Optional[int] = ...) -> None: ...

class StationLoads(_message.Message):
    __slots__ = ("stations",)
    STATIONS_FIELD_NUMBER: _ClassVar[int]
    stations: _containers.RepeatedCompositeFieldContainer[StationLoad]
    def __init__(self, stations: _Optional[_Iterable[_Union[StationLoad, _Mapping]]] = ...) -> None: ...

class StationLoad(_message.Message):
    __slots__ = ("number", "position", "cells", "buildings")
    NUMBER_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    CELLS_FIELD_NUMBER: _ClassVar[int]
    BUILDINGS_FIELD_NUMBER: _ClassVar[int]
    number: int
    position: _grid_pb2.Position
    cells: int
    buildings: int
    def __init__(self, number: _Optional[int] = ..., position: _Optional[_Union[_grid_pb2.Position, _Mapping]] = ..., cells: _Optional[int] = ..., buildings: _Optional[int] = ...) -> None: ...

class CoverageSummary(_message.Message):
    __slots__ = ("stations", "cells", "buildings")
    STATIONS_FIELD_NUMBER: _ClassVar[int]
    CELLS_FIELD_NUMBER: _ClassVar[int]
    BUILDINGS_FIELD_NUMBER: _ClassVar[int]
    stations: int
    cells: Reach
    buildings: Reach
    def __init__(self, stations: _Optional[int] = ..., cells: _Optional[_Union[Reach, _Mapping]] = ..., buildings: _Optional[_Union[Reach, _Mapping]] = ...) -> None: ...

class Reach(_message.Message):
    __slots__ = ("count", "reached", "mean_distance", "max_distance", "farthest")
    COUNT_FIELD_NUMBER: _ClassVar[int]
    REACHED_FIELD_NUMBER: _ClassVar[int]
    MEAN_DISTANCE_FIELD_NUMBER: _ClassVar[int]
    MAX_DISTANCE_FIELD_NUMBER: _ClassVar[int]
    FARTHEST_FIELD_NUMBER: _ClassVar[int]
    count: int
    reached: int
    mean_distance: float
    max_distance: float
    farthest: _grid_pb2.Position
    def __init__(self, count: _Optional[int] = ..., reached: _Optional[int] = ..., mean_distance: _Optional[float] = ..., max_distance: _Optional[float] = ..., farthest: _Optional[_Union[_grid_pb2.Position, _Mapping]] = ...) -> None: ...

class PlayGridGameRequest(_message.Message):
    __slots__ = ("points",)
    POINTS_FIELD_NUMBER: _ClassVar[int]
    points: _grid_pb2.Grid
    def __init__(self, points: _Optional[_Union[_grid_pb2.Grid, _Mapping]] = ...) -> None: ...

class PlayGridGameResponse(_message.Message):
    __slots__ = ("second_robot_points", "first_robot", "second_robot")
    SECOND_ROBOT_POINTS_FIELD_NUMBER: _ClassVar[int]
    FIRST_ROBOT_FIELD_NUMBER: _ClassVar[int]
    SECOND_ROBOT_FIELD_NUMBER: _ClassVar[int]
    second_robot_points: int
    first_robot: RobotPath
    second_robot: RobotPath
    def __init__(self, second_robot_points: _Optional[int] = ..., first_robot: _Optional[_Union[RobotPath, _Mapping]] = ..., second_robot: _Optional[_Union[RobotPath, _Mapping]] = ...) -> None: ...

class RobotPath(_message.Message):
    __slots__ = ("down_at",)
    DOWN_AT_FIELD_NUMBER: _ClassVar[int]
    down_at: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, down_at: _Optional[_Iterable[int]] = ...) -> None: ...
