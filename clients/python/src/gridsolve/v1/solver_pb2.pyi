from gridsolve.v1 import grid_pb2 as _grid_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Masses(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    MASSES_UNSPECIFIED: _ClassVar[Masses]
    MASSES_COUNTS: _ClassVar[Masses]
    MASSES_AMOUNTS: _ClassVar[Masses]
    MASSES_SHARES: _ClassVar[Masses]

class TravelMode(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    TRAVEL_MODE_UNSPECIFIED: _ClassVar[TravelMode]
    TRAVEL_MODE_WALKING: _ClassVar[TravelMode]
    TRAVEL_MODE_BICYCLING: _ClassVar[TravelMode]
    TRAVEL_MODE_MOTORIZED: _ClassVar[TravelMode]

class Goal(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    GOAL_UNSPECIFIED: _ClassVar[Goal]
    GOAL_MOST_COVERED: _ClassVar[Goal]
    GOAL_LEAST_DISTANCE: _ClassVar[Goal]
    GOAL_FEWEST_SITES: _ClassVar[Goal]
    GOAL_LEAST_RADIUS: _ClassVar[Goal]

class Metric(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    METRIC_UNSPECIFIED: _ClassVar[Metric]
    METRIC_MANHATTAN: _ClassVar[Metric]
    METRIC_CHESSBOARD: _ClassVar[Metric]
    METRIC_OCTILE: _ClassVar[Metric]
    METRIC_EUCLIDEAN: _ClassVar[Metric]
MASSES_UNSPECIFIED: Masses
MASSES_COUNTS: Masses
MASSES_AMOUNTS: Masses
MASSES_SHARES: Masses
TRAVEL_MODE_UNSPECIFIED: TravelMode
TRAVEL_MODE_WALKING: TravelMode
TRAVEL_MODE_BICYCLING: TravelMode
TRAVEL_MODE_MOTORIZED: TravelMode
GOAL_UNSPECIFIED: Goal
GOAL_MOST_COVERED: Goal
GOAL_LEAST_DISTANCE: Goal
GOAL_FEWEST_SITES: Goal
GOAL_LEAST_RADIUS: Goal
METRIC_UNSPECIFIED: Metric
METRIC_MANHATTAN: Metric
METRIC_CHESSBOARD: Metric
METRIC_OCTILE: Metric
METRIC_EUCLIDEAN: Metric

class SpreadStonesRequest(_message.Message):
    __slots__ = ("stones", "target", "at_least", "at_most", "obstacles", "include_transfers", "include_potentials", "masses", "metric", "squared", "cell_size", "costs", "add_prices", "remove_prices", "batch", "transfers_as_columns", "placement", "land_cover", "changes")
    STONES_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    AT_LEAST_FIELD_NUMBER: _ClassVar[int]
    AT_MOST_FIELD_NUMBER: _ClassVar[int]
    OBSTACLES_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_TRANSFERS_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_POTENTIALS_FIELD_NUMBER: _ClassVar[int]
    MASSES_FIELD_NUMBER: _ClassVar[int]
    METRIC_FIELD_NUMBER: _ClassVar[int]
    SQUARED_FIELD_NUMBER: _ClassVar[int]
    CELL_SIZE_FIELD_NUMBER: _ClassVar[int]
    COSTS_FIELD_NUMBER: _ClassVar[int]
    ADD_PRICES_FIELD_NUMBER: _ClassVar[int]
    REMOVE_PRICES_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    TRANSFERS_AS_COLUMNS_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    LAND_COVER_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    stones: _grid_pb2.Grid
    target: _grid_pb2.Grid
    at_least: _grid_pb2.Grid
    at_most: _grid_pb2.Grid
    obstacles: _grid_pb2.Grid
    include_transfers: bool
    include_potentials: bool
    masses: Masses
    metric: Metric
    squared: bool
    cell_size: CellSize
    costs: _grid_pb2.Grid
    add_prices: _grid_pb2.Grid
    remove_prices: _grid_pb2.Grid
    batch: Batch
    transfers_as_columns: bool
    placement: _grid_pb2.Placement
    land_cover: LandCover
    changes: _containers.RepeatedCompositeFieldContainer[Change]
    def __init__(self, stones: _Optional[_Union[_grid_pb2.Grid, _Mapping]] = ..., target: _Optional[_Union[_grid_pb2.Grid, _Mapping]] = ..., at_least: _Optional[_Union[_grid_pb2.Grid, _Mapping]] = ..., at_most: _Optional[_Union[_grid_pb2.Grid, _Mapping]] = ..., obstacles: _Optional[_Union[_grid_pb2.Grid, _Mapping]] = ..., include_transfers: bool = ..., include_potentials: bool = ..., masses: _Optional[_Union[Masses, str]] = ..., metric: _Optional[_Union[Metric, str]] = ..., squared: bool = ..., cell_size: _Optional[_Union[CellSize, _Mapping]] = ..., costs: _Optional[_Union[_grid_pb2.Grid, _Mapping]] = ..., add_prices: _Optional[_Union[_grid_pb2.Grid, _Mapping]] = ..., remove_prices: _Optional[_Union[_grid_pb2.Grid, _Mapping]] = ..., batch: _Optional[_Union[Batch, _Mapping]] = ..., transfers_as_columns: bool = ..., placement: _Optional[_Union[_grid_pb2.Placement, _Mapping]] = ..., land_cover: _Optional[_Union[LandCover, _Mapping]] = ..., changes: _Optional[_Iterable[_Union[Change, _Mapping]]] = ...) -> None: ...

class Batch(_message.Message):
    __slots__ = ("stones", "targets")
    STONES_FIELD_NUMBER: _ClassVar[int]
    TARGETS_FIELD_NUMBER: _ClassVar[int]
    stones: _containers.RepeatedCompositeFieldContainer[_grid_pb2.Grid]
    targets: _containers.RepeatedCompositeFieldContainer[_grid_pb2.Grid]
    def __init__(self, stones: _Optional[_Iterable[_Union[_grid_pb2.Grid, _Mapping]]] = ..., targets: _Optional[_Iterable[_Union[_grid_pb2.Grid, _Mapping]]] = ...) -> None: ...

class SpreadStonesResponse(_message.Message):
    __slots__ = ("total_moves", "transfers", "potentials", "total_cost", "error_bound", "target_potentials", "total_costs", "transfer_columns")
    TOTAL_MOVES_FIELD_NUMBER: _ClassVar[int]
    TRANSFERS_FIELD_NUMBER: _ClassVar[int]
    POTENTIALS_FIELD_NUMBER: _ClassVar[int]
    TOTAL_COST_FIELD_NUMBER: _ClassVar[int]
    ERROR_BOUND_FIELD_NUMBER: _ClassVar[int]
    TARGET_POTENTIALS_FIELD_NUMBER: _ClassVar[int]
    TOTAL_COSTS_FIELD_NUMBER: _ClassVar[int]
    TRANSFER_COLUMNS_FIELD_NUMBER: _ClassVar[int]
    total_moves: int
    transfers: _containers.RepeatedCompositeFieldContainer[Transfer]
    potentials: _grid_pb2.Grid
    total_cost: float
    error_bound: float
    target_potentials: _grid_pb2.Grid
    total_costs: _grid_pb2.Grid
    transfer_columns: TransferColumns
    def __init__(self, total_moves: _Optional[int] = ..., transfers: _Optional[_Iterable[_Union[Transfer, _Mapping]]] = ..., potentials: _Optional[_Union[_grid_pb2.Grid, _Mapping]] = ..., total_cost: _Optional[float] = ..., error_bound: _Optional[float] = ..., target_potentials: _Optional[_Union[_grid_pb2.Grid, _Mapping]] = ..., total_costs: _Optional[_Union[_grid_pb2.Grid, _Mapping]] = ..., transfer_columns: _Optional[_Union[TransferColumns, _Mapping]] = ...) -> None: ...

class Transfer(_message.Message):
    __slots__ = ("source", "destination", "stones", "steps", "amount", "unit_cost", "added", "removed")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    DESTINATION_FIELD_NUMBER: _ClassVar[int]
    STONES_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    AMOUNT_FIELD_NUMBER: _ClassVar[int]
    UNIT_COST_FIELD_NUMBER: _ClassVar[int]
    ADDED_FIELD_NUMBER: _ClassVar[int]
    REMOVED_FIELD_NUMBER: _ClassVar[int]
    source: _grid_pb2.Position
    destination: _grid_pb2.Position
    stones: int
    steps: int
    amount: float
    unit_cost: float
    added: bool
    removed: bool
    def __init__(self, source: _Optional[_Union[_grid_pb2.Position, _Mapping]] = ..., destination: _Optional[_Union[_grid_pb2.Position, _Mapping]] = ..., stones: _Optional[int] = ..., steps: _Optional[int] = ..., amount: _Optional[float] = ..., unit_cost: _Optional[float] = ..., added: bool = ..., removed: bool = ...) -> None: ...

class TransferColumns(_message.Message):
    __slots__ = ("source_rows", "source_cols", "destination_rows", "destination_cols", "stones", "steps", "amounts", "unit_costs", "added", "removed")
    SOURCE_ROWS_FIELD_NUMBER: _ClassVar[int]
    SOURCE_COLS_FIELD_NUMBER: _ClassVar[int]
    DESTINATION_ROWS_FIELD_NUMBER: _ClassVar[int]
    DESTINATION_COLS_FIELD_NUMBER: _ClassVar[int]
    STONES_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    AMOUNTS_FIELD_NUMBER: _ClassVar[int]
    UNIT_COSTS_FIELD_NUMBER: _ClassVar[int]
    ADDED_FIELD_NUMBER: _ClassVar[int]
    REMOVED_FIELD_NUMBER: _ClassVar[int]
    source_rows: _containers.RepeatedScalarFieldContainer[int]
    source_cols: _containers.RepeatedScalarFieldContainer[int]
    destination_rows: _containers.RepeatedScalarFieldContainer[int]
    destination_cols: _containers.RepeatedScalarFieldContainer[int]
    stones: _containers.RepeatedScalarFieldContainer[int]
    steps: _containers.RepeatedScalarFieldContainer[int]
    amounts: _containers.RepeatedScalarFieldContainer[float]
    unit_costs: _containers.RepeatedScalarFieldContainer[float]
    added: _containers.RepeatedScalarFieldContainer[bool]
    removed: _containers.RepeatedScalarFieldContainer[bool]
    def __init__(self, source_rows: _Optional[_Iterable[int]] = ..., source_cols: _Optional[_Iterable[int]] = ..., destination_rows: _Optional[_Iterable[int]] = ..., destination_cols: _Optional[_Iterable[int]] = ..., stones: _Optional[_Iterable[int]] = ..., steps: _Optional[_Iterable[int]] = ..., amounts: _Optional[_Iterable[float]] = ..., unit_costs: _Optional[_Iterable[float]] = ..., added: _Optional[_Iterable[bool]] = ..., removed: _Optional[_Iterable[bool]] = ...) -> None: ...

class ComputeCoverageRequest(_message.Message):
    __slots__ = ("city", "stations", "metric", "costs", "cell_size", "cut_corners", "distance_limit", "window", "distance_type", "omit_distances", "include_nearest", "include_station_loads", "narrow_tiles", "weights", "thresholds", "zones", "destinations", "include_routes", "include_backup", "slope", "row_sizes", "snap_distance", "siting", "placement", "land_cover", "changes", "skip_misplaced", "matrix", "destinations_only", "assignment", "access", "features", "list_grids")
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
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    THRESHOLDS_FIELD_NUMBER: _ClassVar[int]
    ZONES_FIELD_NUMBER: _ClassVar[int]
    DESTINATIONS_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_ROUTES_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_BACKUP_FIELD_NUMBER: _ClassVar[int]
    SLOPE_FIELD_NUMBER: _ClassVar[int]
    ROW_SIZES_FIELD_NUMBER: _ClassVar[int]
    SNAP_DISTANCE_FIELD_NUMBER: _ClassVar[int]
    SITING_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    LAND_COVER_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    SKIP_MISPLACED_FIELD_NUMBER: _ClassVar[int]
    MATRIX_FIELD_NUMBER: _ClassVar[int]
    DESTINATIONS_ONLY_FIELD_NUMBER: _ClassVar[int]
    ASSIGNMENT_FIELD_NUMBER: _ClassVar[int]
    ACCESS_FIELD_NUMBER: _ClassVar[int]
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    LIST_GRIDS_FIELD_NUMBER: _ClassVar[int]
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
    weights: _grid_pb2.Grid
    thresholds: _containers.RepeatedScalarFieldContainer[float]
    zones: _grid_pb2.Grid
    destinations: _containers.RepeatedCompositeFieldContainer[_grid_pb2.Position]
    include_routes: bool
    include_backup: bool
    slope: Slope
    row_sizes: _containers.RepeatedCompositeFieldContainer[CellSize]
    snap_distance: float
    siting: Siting
    placement: _grid_pb2.Placement
    land_cover: LandCover
    changes: _containers.RepeatedCompositeFieldContainer[Change]
    skip_misplaced: bool
    matrix: Matrix
    destinations_only: bool
    assignment: Assignment
    access: Access
    features: Features
    list_grids: bool
    def __init__(self, city: _Optional[_Union[_grid_pb2.Grid, _Mapping]] = ..., stations: _Optional[_Iterable[_Union[Station, _Mapping]]] = ..., metric: _Optional[_Union[Metric, str]] = ..., costs: _Optional[_Union[_grid_pb2.Grid, _Mapping]] = ..., cell_size: _Optional[_Union[CellSize, _Mapping]] = ..., cut_corners: bool = ..., distance_limit: _Optional[float] = ..., window: _Optional[_Union[_grid_pb2.Window, _Mapping]] = ..., distance_type: _Optional[_Union[_grid_pb2.CellType, str]] = ..., omit_distances: bool = ..., include_nearest: bool = ..., include_station_loads: bool = ..., narrow_tiles: bool = ..., weights: _Optional[_Union[_grid_pb2.Grid, _Mapping]] = ..., thresholds: _Optional[_Iterable[float]] = ..., zones: _Optional[_Union[_grid_pb2.Grid, _Mapping]] = ..., destinations: _Optional[_Iterable[_Union[_grid_pb2.Position, _Mapping]]] = ..., include_routes: bool = ..., include_backup: bool = ..., slope: _Optional[_Union[Slope, _Mapping]] = ..., row_sizes: _Optional[_Iterable[_Union[CellSize, _Mapping]]] = ..., snap_distance: _Optional[float] = ..., siting: _Optional[_Union[Siting, _Mapping]] = ..., placement: _Optional[_Union[_grid_pb2.Placement, _Mapping]] = ..., land_cover: _Optional[_Union[LandCover, _Mapping]] = ..., changes: _Optional[_Iterable[_Union[Change, _Mapping]]] = ..., skip_misplaced: bool = ..., matrix: _Optional[_Union[Matrix, _Mapping]] = ..., destinations_only: bool = ..., assignment: _Optional[_Union[Assignment, _Mapping]] = ..., access: _Optional[_Union[Access, _Mapping]] = ..., features: _Optional[_Union[Features, _Mapping]] = ..., list_grids: bool = ...) -> None: ...

class LandCover(_message.Message):
    __slots__ = ("classes", "speeds")
    CLASSES_FIELD_NUMBER: _ClassVar[int]
    SPEEDS_FIELD_NUMBER: _ClassVar[int]
    classes: _grid_pb2.Grid
    speeds: _containers.RepeatedCompositeFieldContainer[ClassSpeed]
    def __init__(self, classes: _Optional[_Union[_grid_pb2.Grid, _Mapping]] = ..., speeds: _Optional[_Iterable[_Union[ClassSpeed, _Mapping]]] = ...) -> None: ...

class ClassSpeed(_message.Message):
    __slots__ = ("value", "km_per_hour", "mode")
    VALUE_FIELD_NUMBER: _ClassVar[int]
    KM_PER_HOUR_FIELD_NUMBER: _ClassVar[int]
    MODE_FIELD_NUMBER: _ClassVar[int]
    value: int
    km_per_hour: float
    mode: TravelMode
    def __init__(self, value: _Optional[int] = ..., km_per_hour: _Optional[float] = ..., mode: _Optional[_Union[TravelMode, str]] = ...) -> None: ...

class Change(_message.Message):
    __slots__ = ("geojson", "close", "cost_factor", "cost", "land_class")
    GEOJSON_FIELD_NUMBER: _ClassVar[int]
    CLOSE_FIELD_NUMBER: _ClassVar[int]
    COST_FACTOR_FIELD_NUMBER: _ClassVar[int]
    COST_FIELD_NUMBER: _ClassVar[int]
    LAND_CLASS_FIELD_NUMBER: _ClassVar[int]
    geojson: str
    close: bool
    cost_factor: float
    cost: float
    land_class: int
    def __init__(self, geojson: _Optional[str] = ..., close: bool = ..., cost_factor: _Optional[float] = ..., cost: _Optional[float] = ..., land_class: _Optional[int] = ...) -> None: ...

class Matrix(_message.Message):
    __slots__ = ("nearest",)
    NEAREST_FIELD_NUMBER: _ClassVar[int]
    nearest: int
    def __init__(self, nearest: _Optional[int] = ...) -> None: ...

class Assignment(_message.Message):
    __slots__ = ("radius",)
    RADIUS_FIELD_NUMBER: _ClassVar[int]
    radius: float
    def __init__(self, radius: _Optional[float] = ...) -> None: ...

class Access(_message.Message):
    __slots__ = ("bands",)
    BANDS_FIELD_NUMBER: _ClassVar[int]
    bands: _containers.RepeatedCompositeFieldContainer[AccessBand]
    def __init__(self, bands: _Optional[_Iterable[_Union[AccessBand, _Mapping]]] = ...) -> None: ...

class AccessBand(_message.Message):
    __slots__ = ("radius", "factor")
    RADIUS_FIELD_NUMBER: _ClassVar[int]
    FACTOR_FIELD_NUMBER: _ClassVar[int]
    radius: float
    factor: float
    def __init__(self, radius: _Optional[float] = ..., factor: _Optional[float] = ...) -> None: ...

class Features(_message.Message):
    __slots__ = ("isochrones", "service_areas", "routes")
    ISOCHRONES_FIELD_NUMBER: _ClassVar[int]
    SERVICE_AREAS_FIELD_NUMBER: _ClassVar[int]
    ROUTES_FIELD_NUMBER: _ClassVar[int]
    isochrones: bool
    service_areas: bool
    routes: bool
    def __init__(self, isochrones: bool = ..., service_areas: bool = ..., routes: bool = ...) -> None: ...

class Slope(_message.Message):
    __slots__ = ("elevations", "factors", "exempt", "toward_stations")
    ELEVATIONS_FIELD_NUMBER: _ClassVar[int]
    FACTORS_FIELD_NUMBER: _ClassVar[int]
    EXEMPT_FIELD_NUMBER: _ClassVar[int]
    TOWARD_STATIONS_FIELD_NUMBER: _ClassVar[int]
    elevations: _grid_pb2.Grid
    factors: _containers.RepeatedCompositeFieldContainer[SlopeFactor]
    exempt: _grid_pb2.Grid
    toward_stations: bool
    def __init__(self, elevations: _Optional[_Union[_grid_pb2.Grid, _Mapping]] = ..., factors: _Optional[_Iterable[_Union[SlopeFactor, _Mapping]]] = ..., exempt: _Optional[_Union[_grid_pb2.Grid, _Mapping]] = ..., toward_stations: bool = ...) -> None: ...

class SlopeFactor(_message.Message):
    __slots__ = ("gradient", "factor")
    GRADIENT_FIELD_NUMBER: _ClassVar[int]
    FACTOR_FIELD_NUMBER: _ClassVar[int]
    gradient: float
    factor: float
    def __init__(self, gradient: _Optional[float] = ..., factor: _Optional[float] = ...) -> None: ...

class Siting(_message.Message):
    __slots__ = ("count", "goal", "radius", "candidates", "spacing", "max_gap", "share")
    COUNT_FIELD_NUMBER: _ClassVar[int]
    GOAL_FIELD_NUMBER: _ClassVar[int]
    RADIUS_FIELD_NUMBER: _ClassVar[int]
    CANDIDATES_FIELD_NUMBER: _ClassVar[int]
    SPACING_FIELD_NUMBER: _ClassVar[int]
    MAX_GAP_FIELD_NUMBER: _ClassVar[int]
    SHARE_FIELD_NUMBER: _ClassVar[int]
    count: int
    goal: Goal
    radius: float
    candidates: _containers.RepeatedCompositeFieldContainer[Station]
    spacing: int
    max_gap: float
    share: float
    def __init__(self, count: _Optional[int] = ..., goal: _Optional[_Union[Goal, str]] = ..., radius: _Optional[float] = ..., candidates: _Optional[_Iterable[_Union[Station, _Mapping]]] = ..., spacing: _Optional[int] = ..., max_gap: _Optional[float] = ..., share: _Optional[float] = ...) -> None: ...

class Station(_message.Message):
    __slots__ = ("row", "col", "delay", "lat", "lon", "capacity")
    ROW_FIELD_NUMBER: _ClassVar[int]
    COL_FIELD_NUMBER: _ClassVar[int]
    DELAY_FIELD_NUMBER: _ClassVar[int]
    LAT_FIELD_NUMBER: _ClassVar[int]
    LON_FIELD_NUMBER: _ClassVar[int]
    CAPACITY_FIELD_NUMBER: _ClassVar[int]
    row: int
    col: int
    delay: float
    lat: float
    lon: float
    capacity: float
    def __init__(self, row: _Optional[int] = ..., col: _Optional[int] = ..., delay: _Optional[float] = ..., lat: _Optional[float] = ..., lon: _Optional[float] = ..., capacity: _Optional[float] = ...) -> None: ...

class CellSize(_message.Message):
    __slots__ = ("width", "height")
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    width: float
    height: float
    def __init__(self, width: _Optional[float] = ..., height: _Optional[float] = ...) -> None: ...

class ComputeCoverageResponse(_message.Message):
    __slots__ = ("tile", "progress", "station_loads", "summary", "sites", "trips", "zone_reports", "matrix_rows", "geojson", "catalog")
    TILE_FIELD_NUMBER: _ClassVar[int]
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    STATION_LOADS_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    SITES_FIELD_NUMBER: _ClassVar[int]
    TRIPS_FIELD_NUMBER: _ClassVar[int]
    ZONE_REPORTS_FIELD_NUMBER: _ClassVar[int]
    MATRIX_ROWS_FIELD_NUMBER: _ClassVar[int]
    GEOJSON_FIELD_NUMBER: _ClassVar[int]
    CATALOG_FIELD_NUMBER: _ClassVar[int]
    tile: Tile
    progress: Progress
    station_loads: StationLoads
    summary: CoverageSummary
    sites: Sites
    trips: TripList
    zone_reports: ZoneReports
    matrix_rows: MatrixRows
    geojson: str
    catalog: Catalog
    def __init__(self, tile: _Optional[_Union[Tile, _Mapping]] = ..., progress: _Optional[_Union[Progress, _Mapping]] = ..., station_loads: _Optional[_Union[StationLoads, _Mapping]] = ..., summary: _Optional[_Union[CoverageSummary, _Mapping]] = ..., sites: _Optional[_Union[Sites, _Mapping]] = ..., trips: _Optional[_Union[TripList, _Mapping]] = ..., zone_reports: _Optional[_Union[ZoneReports, _Mapping]] = ..., matrix_rows: _Optional[_Union[MatrixRows, _Mapping]] = ..., geojson: _Optional[str] = ..., catalog: _Optional[_Union[Catalog, _Mapping]] = ...) -> None: ...

class Catalog(_message.Message):
    __slots__ = ("grids",)
    GRIDS_FIELD_NUMBER: _ClassVar[int]
    grids: _containers.RepeatedCompositeFieldContainer[NamedGrid]
    def __init__(self, grids: _Optional[_Iterable[_Union[NamedGrid, _Mapping]]] = ...) -> None: ...

class NamedGrid(_message.Message):
    __slots__ = ("name", "rows", "cols", "placement", "bbox", "unit")
    NAME_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    COLS_FIELD_NUMBER: _ClassVar[int]
    PLACEMENT_FIELD_NUMBER: _ClassVar[int]
    BBOX_FIELD_NUMBER: _ClassVar[int]
    UNIT_FIELD_NUMBER: _ClassVar[int]
    name: str
    rows: int
    cols: int
    placement: _grid_pb2.Placement
    bbox: _containers.RepeatedScalarFieldContainer[float]
    unit: str
    def __init__(self, name: _Optional[str] = ..., rows: _Optional[int] = ..., cols: _Optional[int] = ..., placement: _Optional[_Union[_grid_pb2.Placement, _Mapping]] = ..., bbox: _Optional[_Iterable[float]] = ..., unit: _Optional[str] = ...) -> None: ...

class MatrixRows(_message.Message):
    __slots__ = ("rows",)
    ROWS_FIELD_NUMBER: _ClassVar[int]
    rows: _containers.RepeatedCompositeFieldContainer[MatrixRow]
    def __init__(self, rows: _Optional[_Iterable[_Union[MatrixRow, _Mapping]]] = ...) -> None: ...

class MatrixRow(_message.Message):
    __slots__ = ("destination", "stations", "distances", "continues")
    DESTINATION_FIELD_NUMBER: _ClassVar[int]
    STATIONS_FIELD_NUMBER: _ClassVar[int]
    DISTANCES_FIELD_NUMBER: _ClassVar[int]
    CONTINUES_FIELD_NUMBER: _ClassVar[int]
    destination: int
    stations: _containers.RepeatedScalarFieldContainer[int]
    distances: _containers.RepeatedScalarFieldContainer[float]
    continues: bool
    def __init__(self, destination: _Optional[int] = ..., stations: _Optional[_Iterable[int]] = ..., distances: _Optional[_Iterable[float]] = ..., continues: bool = ...) -> None: ...

class Tile(_message.Message):
    __slots__ = ("origin", "distances", "nearest", "backup_distances", "backup", "served", "access")
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    DISTANCES_FIELD_NUMBER: _ClassVar[int]
    NEAREST_FIELD_NUMBER: _ClassVar[int]
    BACKUP_DISTANCES_FIELD_NUMBER: _ClassVar[int]
    BACKUP_FIELD_NUMBER: _ClassVar[int]
    SERVED_FIELD_NUMBER: _ClassVar[int]
    ACCESS_FIELD_NUMBER: _ClassVar[int]
    origin: _grid_pb2.Position
    distances: _grid_pb2.Grid
    nearest: _grid_pb2.Grid
    backup_distances: _grid_pb2.Grid
    backup: _grid_pb2.Grid
    served: _grid_pb2.Grid
    access: _grid_pb2.Grid
    def __init__(self, origin: _Optional[_Union[_grid_pb2.Position, _Mapping]] = ..., distances: _Optional[_Union[_grid_pb2.Grid, _Mapping]] = ..., nearest: _Optional[_Union[_grid_pb2.Grid, _Mapping]] = ..., backup_distances: _Optional[_Union[_grid_pb2.Grid, _Mapping]] = ..., backup: _Optional[_Union[_grid_pb2.Grid, _Mapping]] = ..., served: _Optional[_Union[_grid_pb2.Grid, _Mapping]] = ..., access: _Optional[_Union[_grid_pb2.Grid, _Mapping]] = ...) -> None: ...

class Sites(_message.Message):
    __slots__ = ("positions", "candidate_indices", "before", "after", "bound", "optimal", "gap", "gains")
    POSITIONS_FIELD_NUMBER: _ClassVar[int]
    CANDIDATE_INDICES_FIELD_NUMBER: _ClassVar[int]
    BEFORE_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    BOUND_FIELD_NUMBER: _ClassVar[int]
    OPTIMAL_FIELD_NUMBER: _ClassVar[int]
    GAP_FIELD_NUMBER: _ClassVar[int]
    GAINS_FIELD_NUMBER: _ClassVar[int]
    positions: _containers.RepeatedCompositeFieldContainer[_grid_pb2.Position]
    candidate_indices: _containers.RepeatedScalarFieldContainer[int]
    before: float
    after: float
    bound: float
    optimal: bool
    gap: float
    gains: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, positions: _Optional[_Iterable[_Union[_grid_pb2.Position, _Mapping]]] = ..., candidate_indices: _Optional[_Iterable[int]] = ..., before: _Optional[float] = ..., after: _Optional[float] = ..., bound: _Optional[float] = ..., optimal: bool = ..., gap: _Optional[float] = ..., gains: _Optional[_Iterable[float]] = ...) -> None: ...

class TripList(_message.Message):
    __slots__ = ("trips",)
    TRIPS_FIELD_NUMBER: _ClassVar[int]
    trips: _containers.RepeatedCompositeFieldContainer[Trip]
    def __init__(self, trips: _Optional[_Iterable[_Union[Trip, _Mapping]]] = ...) -> None: ...

class Trip(_message.Message):
    __slots__ = ("number", "position", "station", "distance", "route_rows", "route_cols", "continues", "leg_rows", "leg_cols")
    NUMBER_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    STATION_FIELD_NUMBER: _ClassVar[int]
    DISTANCE_FIELD_NUMBER: _ClassVar[int]
    ROUTE_ROWS_FIELD_NUMBER: _ClassVar[int]
    ROUTE_COLS_FIELD_NUMBER: _ClassVar[int]
    CONTINUES_FIELD_NUMBER: _ClassVar[int]
    LEG_ROWS_FIELD_NUMBER: _ClassVar[int]
    LEG_COLS_FIELD_NUMBER: _ClassVar[int]
    number: int
    position: _grid_pb2.Position
    station: int
    distance: float
    route_rows: _containers.RepeatedScalarFieldContainer[int]
    route_cols: _containers.RepeatedScalarFieldContainer[int]
    continues: bool
    leg_rows: _containers.RepeatedScalarFieldContainer[float]
    leg_cols: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, number: _Optional[int] = ..., position: _Optional[_Union[_grid_pb2.Position, _Mapping]] = ..., station: _Optional[int] = ..., distance: _Optional[float] = ..., route_rows: _Optional[_Iterable[int]] = ..., route_cols: _Optional[_Iterable[int]] = ..., continues: bool = ..., leg_rows: _Optional[_Iterable[float]] = ..., leg_cols: _Optional[_Iterable[float]] = ...) -> None: ...

class ZoneReports(_message.Message):
    __slots__ = ("zones",)
    ZONES_FIELD_NUMBER: _ClassVar[int]
    zones: _containers.RepeatedCompositeFieldContainer[ZoneReport]
    def __init__(self, zones: _Optional[_Iterable[_Union[ZoneReport, _Mapping]]] = ...) -> None: ...

class ZoneReport(_message.Message):
    __slots__ = ("zone", "demand", "served", "mean_access")
    ZONE_FIELD_NUMBER: _ClassVar[int]
    DEMAND_FIELD_NUMBER: _ClassVar[int]
    SERVED_FIELD_NUMBER: _ClassVar[int]
    MEAN_ACCESS_FIELD_NUMBER: _ClassVar[int]
    zone: int
    demand: Demand
    served: Served
    mean_access: float
    def __init__(self, zone: _Optional[int] = ..., demand: _Optional[_Union[Demand, _Mapping]] = ..., served: _Optional[_Union[Served, _Mapping]] = ..., mean_access: _Optional[float] = ...) -> None: ...

class Served(_message.Message):
    __slots__ = ("weight", "mean_distance")
    WEIGHT_FIELD_NUMBER: _ClassVar[int]
    MEAN_DISTANCE_FIELD_NUMBER: _ClassVar[int]
    weight: float
    mean_distance: float
    def __init__(self, weight: _Optional[float] = ..., mean_distance: _Optional[float] = ...) -> None: ...

class Demand(_message.Message):
    __slots__ = ("total", "on_obstacles", "reached", "mean_distance", "within", "max_distance", "farthest")
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    ON_OBSTACLES_FIELD_NUMBER: _ClassVar[int]
    REACHED_FIELD_NUMBER: _ClassVar[int]
    MEAN_DISTANCE_FIELD_NUMBER: _ClassVar[int]
    WITHIN_FIELD_NUMBER: _ClassVar[int]
    MAX_DISTANCE_FIELD_NUMBER: _ClassVar[int]
    FARTHEST_FIELD_NUMBER: _ClassVar[int]
    total: float
    on_obstacles: float
    reached: float
    mean_distance: float
    within: _containers.RepeatedScalarFieldContainer[float]
    max_distance: float
    farthest: _grid_pb2.Position
    def __init__(self, total: _Optional[float] = ..., on_obstacles: _Optional[float] = ..., reached: _Optional[float] = ..., mean_distance: _Optional[float] = ..., within: _Optional[_Iterable[float]] = ..., max_distance: _Optional[float] = ..., farthest: _Optional[_Union[_grid_pb2.Position, _Mapping]] = ...) -> None: ...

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
    __slots__ = ("number", "position", "cells", "buildings", "demand", "if_closed", "served", "ratio")
    NUMBER_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    CELLS_FIELD_NUMBER: _ClassVar[int]
    BUILDINGS_FIELD_NUMBER: _ClassVar[int]
    DEMAND_FIELD_NUMBER: _ClassVar[int]
    IF_CLOSED_FIELD_NUMBER: _ClassVar[int]
    SERVED_FIELD_NUMBER: _ClassVar[int]
    RATIO_FIELD_NUMBER: _ClassVar[int]
    number: int
    position: _grid_pb2.Position
    cells: int
    buildings: int
    demand: Demand
    if_closed: Demand
    served: Served
    ratio: float
    def __init__(self, number: _Optional[int] = ..., position: _Optional[_Union[_grid_pb2.Position, _Mapping]] = ..., cells: _Optional[int] = ..., buildings: _Optional[int] = ..., demand: _Optional[_Union[Demand, _Mapping]] = ..., if_closed: _Optional[_Union[Demand, _Mapping]] = ..., served: _Optional[_Union[Served, _Mapping]] = ..., ratio: _Optional[float] = ...) -> None: ...

class CoverageSummary(_message.Message):
    __slots__ = ("stations", "cells", "buildings", "demand", "served", "mean_access", "misplaced")
    STATIONS_FIELD_NUMBER: _ClassVar[int]
    CELLS_FIELD_NUMBER: _ClassVar[int]
    BUILDINGS_FIELD_NUMBER: _ClassVar[int]
    DEMAND_FIELD_NUMBER: _ClassVar[int]
    SERVED_FIELD_NUMBER: _ClassVar[int]
    MEAN_ACCESS_FIELD_NUMBER: _ClassVar[int]
    MISPLACED_FIELD_NUMBER: _ClassVar[int]
    stations: int
    cells: Reach
    buildings: Reach
    demand: Demand
    served: Served
    mean_access: float
    misplaced: int
    def __init__(self, stations: _Optional[int] = ..., cells: _Optional[_Union[Reach, _Mapping]] = ..., buildings: _Optional[_Union[Reach, _Mapping]] = ..., demand: _Optional[_Union[Demand, _Mapping]] = ..., served: _Optional[_Union[Served, _Mapping]] = ..., mean_access: _Optional[float] = ..., misplaced: _Optional[int] = ...) -> None: ...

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
