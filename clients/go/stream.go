package gridsolve

import (
	"context"
	"errors"
	"io"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	pb "gridsolve/v1"
)

// The share of the remaining progress that a resumed stream takes, leaving some for the totals.
const resumedShare = 0.8

// ComputeCoverage finds every cell's distance to the nearest station, and gathers the stream into
// one answer. Unless progress is nil, it is called with the fraction done, which rises to 1.
//
// A stream that breaks is resumed at the last row that arrived, of the tiles or of the matrix,
// with the sites that were chosen. Its totals and its GeoJSON would cover only the rows from there,
// so one more call, with no tiles, fetches them.
func (c *Client) ComputeCoverage(
	ctx context.Context, request *pb.ComputeCoverageRequest, progress func(float64),
) (*Coverage, error) {
	if err := refuseNil(request.ProtoReflect(), ""); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	call := coverageCall{
		stub:     c.stub,
		request:  shallowCopy(request),
		attempts: c.newAttempts(),
		progress: progress,
		row:      request.GetWindow().GetRow(),
	}
	if request.GetDistanceType() == pb.CellType_CELL_TYPE_UNSPECIFIED && !request.GetListGrids() {
		call.request.DistanceType, call.request.NarrowTiles = pb.CellType_CELL_TYPE_FLOAT64, true
	}
	for {
		answer, err := call.attempt(ctx)
		if err != nil {
			if err = call.attempts.backOff(ctx, err, call.trailer); err != nil {
				return nil, err
			}
		} else if answer != nil {
			return call.finish(answer)
		}
	}
}

// A coverageCall is what the attempts at one coverage have brought so far.
type coverageCall struct {
	stub     pb.SolverServiceClient
	request  *pb.ComputeCoverageRequest
	attempts attempts
	progress func(float64)

	done           float64
	sites          *pb.Sites
	addedThreshold bool
	tiles          []*pb.Tile
	row            int32 // The lowest row of which a cell has arrived, or the window's first.
	hasAllTiles    bool
	matrix         []*pb.MatrixRow // Only its last row may be unfinished.
	trailer        metadata.MD     // Of the last attempt.
}

// attempt reads one stream. It returns no answer if that stream was for only a part.
func (c *coverageCall) attempt(ctx context.Context) (*Coverage, error) {
	c.trailer = nil
	c.matrix = slices.DeleteFunc(c.matrix, (*pb.MatrixRow).GetContinues)
	request, resumed := c.remainder()
	stream, err := c.stub.ComputeCoverage(ctx, request)
	if err != nil {
		return nil, err
	}
	// A failure to get the header is also the failure of Recv.
	header, _ := stream.Header()
	start, share := c.done, 1-c.done
	if resumed {
		share *= resumedShare
	}

	answer := &Coverage{}
	for first := true; ; first = false {
		event, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			c.trailer = stream.Trailer()
			return nil, checkRelease(metadata.Join(header, c.trailer), err)
		}
		if first {
			if err := checkRelease(header, nil); err != nil {
				return nil, err
			}
		}
		switch {
		case event.GetTile() != nil:
			c.addTile(event.GetTile())
		case event.GetSites() != nil:
			c.keepSites(event.GetSites())
		case event.GetProgress() != nil:
			if report := event.GetProgress(); report.GetDone() < report.GetTotal() {
				c.report(start + share*float64(report.GetDone())/float64(report.GetTotal()))
			}
		default:
			c.hasAllTiles = c.hasAllTiles || event.GetEvent() != nil
			c.addMatrixRows(event.GetMatrixRows().GetRows())
			answer.addTotals(event)
		}
	}
	if answer.Summary == nil {
		return nil, status.Error(codes.Unavailable, "the stream ended before its summary")
	}
	if resumed {
		return nil, nil
	}
	return answer, nil
}

// remainder returns the request for what is still missing, and whether that is only a part.
func (c *coverageCall) remainder() (*pb.ComputeCoverageRequest, bool) {
	request, window := shallowCopy(c.request), c.request.GetWindow()
	if request.ListGrids {
		return request, false
	}
	if c.hasAllTiles {
		request.OmitDistances, request.IncludeNearest = true, false
		if len(c.matrix) == 0 {
			return request, false
		}
		if len(c.matrix) == len(request.Destinations) {
			request.Matrix = nil
			return request, false
		}
		request.Destinations = request.Destinations[len(c.matrix):]
	} else if c.row == window.GetRow() {
		return request, false
	} else {
		request.Window = &pb.Window{}
		proto.Merge(request.Window, window)
		request.Window.Row = c.row
		if request.Window.Rows != nil {
			*request.Window.Rows -= c.row - window.GetRow()
		}
		request.Destinations, request.Matrix = nil, nil
	}
	request.Features, request.IncludeRoutes, request.IncludeStationLoads = nil, false, false
	return request, true
}

func (c *coverageCall) addMatrixRows(rows []*pb.MatrixRow) {
	for _, row := range rows {
		if n := len(c.matrix); n > 0 && c.matrix[n-1].Continues {
			start := c.matrix[n-1]
			start.Stations = append(start.Stations, row.Stations...)
			start.Distances = append(start.Distances, row.Distances...)
			start.Continues = row.Continues
		} else {
			// A resumed stream numbers its rows from 0.
			row.Destination = new(int32(n))
			c.matrix = append(c.matrix, row)
		}
		if !row.Continues {
			c.attempts.failures = 0
		}
	}
}

func (c *coverageCall) addTile(tile *pb.Tile) {
	c.tiles = append(c.tiles, tile)
	if row, _, rows, _ := bounds(tile); int32(row+rows-1) > c.row {
		// Past failures are forgiven, so a long stream survives any number of separate breaks.
		c.row, c.attempts.failures = int32(row+rows-1), 0
	}
}

// keepSites makes later attempts ask about these sites: another server might choose others.
func (c *coverageCall) keepSites(sites *pb.Sites) {
	request, candidates := c.request, c.request.GetSiting().GetCandidates()
	request.Stations = append([]*pb.Station(nil), request.Stations...)
	for i, position := range sites.Positions {
		station := &pb.Station{Row: position.GetRow(), Col: position.GetCol()}
		if len(candidates) > 0 {
			candidate := candidates[sites.CandidateIndices[i]]
			station.Delay, station.Capacity = candidate.Delay, candidate.Capacity
		}
		request.Stations = append(request.Stations, station)
	}
	c.sites, request.Siting = sites, nil
	// Siting brings `demand` with it. A threshold does too, and changes nothing else.
	if c.addedThreshold = len(request.Thresholds) == 0; c.addedThreshold {
		request.Thresholds = []float64{0}
	}
}

func (c *coverageCall) report(done float64) {
	c.done = done
	if c.progress != nil {
		c.progress(done)
	}
}

func (c *coverageCall) finish(answer *Coverage) (*Coverage, error) {
	answer.Sites, answer.Matrix = c.sites, c.matrix
	if c.addedThreshold {
		answer.dropWithin()
	}
	if err := answer.gather(c.request.GetWindow(), c.tiles); err != nil {
		return nil, err
	}
	c.report(1)
	return answer, nil
}

// shallowCopy returns a request that shares its grids and lists with another.
func shallowCopy(request *pb.ComputeCoverageRequest) *pb.ComputeCoverageRequest {
	copied := &pb.ComputeCoverageRequest{}
	for field, value := range request.ProtoReflect().Range {
		copied.ProtoReflect().Set(field, value)
	}
	return copied
}
