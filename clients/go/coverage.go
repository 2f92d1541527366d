package gridsolve

import (
	"math"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "gridsolve/v1"
)

// A Coverage is the whole answer to one request. What was not asked for is nil.
type Coverage struct {
	// Rows and Cols are the window's shape, or 0 if no grid was asked for.
	Rows, Cols int
	// Distances and BackupDistances are the window's cells, row by row. An obstacle or a cell that
	// is not reached holds +Inf.
	Distances, BackupDistances []float64
	// Nearest and Backup are each cell's stations by number, or -1.
	Nearest, Backup []int32
	// Served and Access are each cell's weight that an assignment serves, and its access score.
	Served, Access []float64

	Sites *pb.Sites
	// Trips has one entry for each destination, with its whole route.
	Trips []*pb.Trip
	// Matrix has one whole row for each destination.
	Matrix       []*pb.MatrixRow
	StationLoads []*pb.StationLoad
	Zones        []*pb.ZoneReport
	// GeoJSON is one FeatureCollection.
	GeoJSON []byte
	// Catalog has the grids that the server holds.
	Catalog []*pb.NamedGrid
	Summary *pb.CoverageSummary
}

// addTotals takes in an event that follows the tiles, and skips any other.
func (c *Coverage) addTotals(event *pb.ComputeCoverageResponse) {
	for _, trip := range event.GetTrips().GetTrips() {
		if n := len(c.Trips); n > 0 && c.Trips[n-1].Continues {
			start := c.Trips[n-1]
			start.RouteRows = append(start.RouteRows, trip.RouteRows...)
			start.RouteCols = append(start.RouteCols, trip.RouteCols...)
			start.LegRows = append(start.LegRows, trip.LegRows...)
			start.LegCols = append(start.LegCols, trip.LegCols...)
			start.Continues = trip.Continues
		} else {
			c.Trips = append(c.Trips, trip)
		}
	}
	c.StationLoads = append(c.StationLoads, event.GetStationLoads().GetStations()...)
	c.Zones = append(c.Zones, event.GetZoneReports().GetZones()...)
	c.GeoJSON = append(c.GeoJSON, event.GetGeojson()...)
	c.Catalog = append(c.Catalog, event.GetCatalog().GetGrids()...)
	if summary := event.GetSummary(); summary != nil {
		c.Summary = summary
	}
}

// dropWithin takes the thresholds' counts out of every demand.
func (c *Coverage) dropWithin() {
	demands := []*pb.Demand{c.Summary.Demand}
	for _, load := range c.StationLoads {
		demands = append(demands, load.Demand, load.IfClosed)
	}
	for _, zone := range c.Zones {
		demands = append(demands, zone.Demand)
	}
	for _, demand := range demands {
		if demand != nil {
			demand.Within = nil
		}
	}
}

// bounds returns a tile's top left cell and its shape.
func bounds(tile *pb.Tile) (row, col, rows, cols int) {
	grid := tile.GetDistances()
	if grid == nil {
		grid = tile.GetNearest()
	}
	origin := tile.GetOrigin()
	return int(origin.GetRow()), int(origin.GetCol()), int(grid.GetRows()), int(grid.GetCols())
}

// gather fills the grids from tiles in reading order, which may repeat cells.
func (c *Coverage) gather(window *pb.Window, tiles []*pb.Tile) error {
	if len(tiles) == 0 {
		return nil
	}
	top, left := int(window.GetRow()), int(window.GetCol())
	row, col, rows, cols := bounds(tiles[len(tiles)-1])
	c.Rows, c.Cols = row+rows-top, col+cols-left

	total, filled := c.Rows*c.Cols, 0
	for _, tile := range tiles {
		// A tile is whole rows or a piece of one row, so its cells are consecutive.
		row, col, rows, cols := bounds(tile)
		start := (row-top)*c.Cols + col - left
		place := span{start, start + rows*cols, total}
		if start < 0 || start > filled || place.end > total {
			return status.Errorf(codes.DataLoss, "the tile at row %d, column %d is astray", row, col)
		}
		filled = place.end
		for _, err := range []error{
			placeDistances(&c.Distances, place, tile.Distances),
			placeDistances(&c.BackupDistances, place, tile.BackupDistances),
			placeCells(&c.Nearest, place, tile.Nearest),
			placeCells(&c.Backup, place, tile.Backup),
			placeCells(&c.Served, place, tile.Served),
			placeCells(&c.Access, place, tile.Access),
		} {
			if err != nil {
				return status.Error(codes.DataLoss, err.Error())
			}
		}
	}
	return nil
}

// A span is a tile's cells among the window's total.
type span struct {
	start, end, total int
}

func placeCells[T Cell](cells *[]T, place span, grid *pb.Grid) error {
	if grid == nil {
		return nil
	}
	if *cells == nil {
		*cells = make([]T, place.total)
	}
	return unpackInto((*cells)[place.start:place.end], grid)
}

func placeDistances(cells *[]float64, place span, grid *pb.Grid) error {
	err := placeCells(cells, place, grid)
	if mark, marked := notReached[grid.GetPacked().GetCellType()]; marked {
		for i := place.start; i < place.end; i++ {
			if (*cells)[i] == mark {
				(*cells)[i] = math.Inf(1)
			}
		}
	}
	return err
}
