from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class CellType(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    CELL_TYPE_UNSPECIFIED: _ClassVar[CellType]
    CELL_TYPE_BIT: _ClassVar[CellType]
    CELL_TYPE_UINT8: _ClassVar[CellType]
    CELL_TYPE_UINT16: _ClassVar[CellType]
    CELL_TYPE_UINT32: _ClassVar[CellType]
    CELL_TYPE_INT16: _ClassVar[CellType]
    CELL_TYPE_INT32: _ClassVar[CellType]
    CELL_TYPE_INT64: _ClassVar[CellType]
    CELL_TYPE_FLOAT32: _ClassVar[CellType]
    CELL_TYPE_FLOAT64: _ClassVar[CellType]
CELL_TYPE_UNSPECIFIED: CellType
CELL_TYPE_BIT: CellType
CELL_TYPE_UINT8: CellType
CELL_TYPE_UINT16: CellType
CELL_TYPE_UINT32: CellType
CELL_TYPE_INT16: CellType
CELL_TYPE_INT32: CellType
CELL_TYPE_INT64: CellType
CELL_TYPE_FLOAT32: CellType
CELL_TYPE_FLOAT64: CellType

class Grid(_message.Message):
    __slots__ = ("rows", "cols", "values", "packed", "sparse", "name")
    ROWS_FIELD_NUMBER: _ClassVar[int]
    COLS_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    PACKED_FIELD_NUMBER: _ClassVar[int]
    SPARSE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    rows: int
    cols: int
    values: _containers.RepeatedScalarFieldContainer[float]
    packed: PackedCells
    sparse: SparseCells
    name: str
    def __init__(self, rows: _Optional[int] = ..., cols: _Optional[int] = ..., values: _Optional[_Iterable[float]] = ..., packed: _Optional[_Union[PackedCells, _Mapping]] = ..., sparse: _Optional[_Union[SparseCells, _Mapping]] = ..., name: _Optional[str] = ...) -> None: ...

class PackedCells(_message.Message):
    __slots__ = ("cell_type", "data")
    CELL_TYPE_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    cell_type: CellType
    data: bytes
    def __init__(self, cell_type: _Optional[_Union[CellType, str]] = ..., data: _Optional[bytes] = ...) -> None: ...

class SparseCells(_message.Message):
    __slots__ = ("row_indices", "col_indices", "values", "fill", "lats", "lons")
    ROW_INDICES_FIELD_NUMBER: _ClassVar[int]
    COL_INDICES_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    FILL_FIELD_NUMBER: _ClassVar[int]
    LATS_FIELD_NUMBER: _ClassVar[int]
    LONS_FIELD_NUMBER: _ClassVar[int]
    row_indices: _containers.RepeatedScalarFieldContainer[int]
    col_indices: _containers.RepeatedScalarFieldContainer[int]
    values: _containers.RepeatedScalarFieldContainer[float]
    fill: float
    lats: _containers.RepeatedScalarFieldContainer[float]
    lons: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, row_indices: _Optional[_Iterable[int]] = ..., col_indices: _Optional[_Iterable[int]] = ..., values: _Optional[_Iterable[float]] = ..., fill: _Optional[float] = ..., lats: _Optional[_Iterable[float]] = ..., lons: _Optional[_Iterable[float]] = ...) -> None: ...

class Position(_message.Message):
    __slots__ = ("row", "col", "lat", "lon")
    ROW_FIELD_NUMBER: _ClassVar[int]
    COL_FIELD_NUMBER: _ClassVar[int]
    LAT_FIELD_NUMBER: _ClassVar[int]
    LON_FIELD_NUMBER: _ClassVar[int]
    row: int
    col: int
    lat: float
    lon: float
    def __init__(self, row: _Optional[int] = ..., col: _Optional[int] = ..., lat: _Optional[float] = ..., lon: _Optional[float] = ...) -> None: ...

class Placement(_message.Message):
    __slots__ = ("crs", "left", "top", "cell_width", "cell_height")
    CRS_FIELD_NUMBER: _ClassVar[int]
    LEFT_FIELD_NUMBER: _ClassVar[int]
    TOP_FIELD_NUMBER: _ClassVar[int]
    CELL_WIDTH_FIELD_NUMBER: _ClassVar[int]
    CELL_HEIGHT_FIELD_NUMBER: _ClassVar[int]
    crs: str
    left: float
    top: float
    cell_width: float
    cell_height: float
    def __init__(self, crs: _Optional[str] = ..., left: _Optional[float] = ..., top: _Optional[float] = ..., cell_width: _Optional[float] = ..., cell_height: _Optional[float] = ...) -> None: ...

class Window(_message.Message):
    __slots__ = ("row", "col", "rows", "cols")
    ROW_FIELD_NUMBER: _ClassVar[int]
    COL_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    COLS_FIELD_NUMBER: _ClassVar[int]
    row: int
    col: int
    rows: int
    cols: int
    def __init__(self, row: _Optional[int] = ..., col: _Optional[int] = ..., rows: _Optional[int] = ..., cols: _Optional[int] = ...) -> None: ...
