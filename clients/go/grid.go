package gridsolve

import (
	"encoding/binary"
	"fmt"
	"math"

	pb "gridsolve/v1"
)

// A Cell is a type that a packed grid can hold.
type Cell interface {
	uint8 | uint16 | uint32 | int16 | int32 | int64 | float32 | float64
}

// Pack copies cells, row by row, into a grid of the fastest form. The server refuses the grid
// unless there are rows x cols of them.
func Pack[T Cell](rows, cols int32, cells []T) *pb.Grid {
	packed := &pb.PackedCells{}
	switch any(cells).(type) {
	case []uint8:
		packed.CellType = pb.CellType_CELL_TYPE_UINT8
	case []uint16:
		packed.CellType = pb.CellType_CELL_TYPE_UINT16
	case []uint32:
		packed.CellType = pb.CellType_CELL_TYPE_UINT32
	case []int16:
		packed.CellType = pb.CellType_CELL_TYPE_INT16
	case []int32:
		packed.CellType = pb.CellType_CELL_TYPE_INT32
	case []int64:
		packed.CellType = pb.CellType_CELL_TYPE_INT64
	case []float32:
		packed.CellType = pb.CellType_CELL_TYPE_FLOAT32
	case []float64:
		packed.CellType = pb.CellType_CELL_TYPE_FLOAT64
	}
	// Append fails only for types of no fixed size.
	packed.Data, _ = binary.Append(nil, binary.LittleEndian, cells)
	return &pb.Grid{Rows: rows, Cols: cols, Packed: packed}
}

// Unpack returns the cells, row by row, of a grid that the server sent, such as `potentials`.
func Unpack(grid *pb.Grid) ([]float64, error) {
	rows, cols := int64(grid.GetRows()), int64(grid.GetCols())
	// A sparse grid may have 2^60 cells, and Go cannot recover from running out of memory.
	if rows < 0 || cols < 0 || rows*cols > math.MaxInt32 {
		return nil, fmt.Errorf("cannot unpack %d x %d cells; read the grid's own lists", rows, cols)
	}
	cells := make([]float64, rows*cols)
	return cells, unpackInto(cells, grid)
}

// What each integer type holds where a cell is not reached.
var notReached = map[pb.CellType]float64{
	pb.CellType_CELL_TYPE_UINT8:  math.MaxUint8,
	pb.CellType_CELL_TYPE_UINT16: math.MaxUint16,
	pb.CellType_CELL_TYPE_UINT32: math.MaxUint32,
	pb.CellType_CELL_TYPE_INT16:  math.MaxInt16,
	pb.CellType_CELL_TYPE_INT32:  math.MaxInt32,
	pb.CellType_CELL_TYPE_INT64:  math.MaxInt64,
}

func unpackInto[To Cell](cells []To, grid *pb.Grid) error {
	if sparse := grid.GetSparse(); sparse != nil {
		for i := range cells {
			cells[i] = To(sparse.GetFill())
		}
		for i, value := range sparse.Values {
			cells[int(sparse.RowIndices[i])*int(grid.Cols)+int(sparse.ColIndices[i])] = To(value)
		}
		return nil
	}
	packed := grid.GetPacked()
	if packed == nil {
		return convert(cells, grid.GetValues())
	}
	switch packed.CellType {
	case pb.CellType_CELL_TYPE_UINT8:
		return convert(cells, packed.Data)
	case pb.CellType_CELL_TYPE_UINT16:
		return decode[uint16](cells, packed.Data)
	case pb.CellType_CELL_TYPE_UINT32:
		return decode[uint32](cells, packed.Data)
	case pb.CellType_CELL_TYPE_INT16:
		return decode[int16](cells, packed.Data)
	case pb.CellType_CELL_TYPE_INT32:
		return decode[int32](cells, packed.Data)
	case pb.CellType_CELL_TYPE_INT64:
		return decode[int64](cells, packed.Data)
	case pb.CellType_CELL_TYPE_FLOAT32:
		return decode[float32](cells, packed.Data)
	case pb.CellType_CELL_TYPE_FLOAT64:
		return decode[float64](cells, packed.Data)
	}
	return fmt.Errorf("cannot unpack cells of %v", packed.CellType)
}

func decode[From, To Cell](cells []To, data []byte) error {
	stored := make([]From, len(data)/binary.Size(From(0)))
	if _, err := binary.Decode(data, binary.LittleEndian, stored); err != nil {
		return err
	}
	return convert(cells, stored)
}

func convert[From, To Cell](cells []To, stored []From) error {
	if len(stored) != len(cells) {
		return fmt.Errorf("a grid of %d cells holds %d", len(cells), len(stored))
	}
	for i, value := range stored {
		cells[i] = To(value)
	}
	return nil
}
