package gridsolve_test

// clients/tests/test_languages.py runs these tests, against the relay in clients/tests/faults.py.

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"math"
	"net"
	"os"
	"slices"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"gridsolve"
	pb "gridsolve/v1"
)

// connect returns a client whose calls, in turn, meet the faults that are listed.
func connect(t *testing.T, faults string) *gridsolve.Client {
	t.Helper()
	address := os.Getenv("GRIDSOLVE_RELAY")
	if address == "" {
		t.Fatal("GRIDSOLVE_RELAY is not set; run clients/tests/test_languages.py")
	}
	client := must(gridsolve.NewClient(address))
	client.Token = rand.Text() + ":" + faults
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func sameMessages[T proto.Message](got, want []T) bool {
	return slices.EqualFunc(got, want, func(a, b T) bool { return proto.Equal(a, b) })
}

func openGround(rows, cols int32) *pb.Grid {
	return &pb.Grid{Rows: rows, Cols: cols, Sparse: &pb.SparseCells{}}
}

var game = &pb.PlayGridGameRequest{Points: gridsolve.Pack(2, 3, []uint8{2, 5, 4, 1, 5, 1})}

func packs[T gridsolve.Cell](t *testing.T, large T) {
	grid := gridsolve.Pack(2, 2, []T{0, large, large, 0})
	answer := must(connect(t, "").PlayGridGame(t.Context(), &pb.PlayGridGameRequest{Points: grid}))
	equal(t, "points", answer.GetSecondRobotPoints(), int64(large))
	equal(t, "unpacked", must(gridsolve.Unpack(grid))[1], float64(large))
}

func TestEveryCellTypeReachesTheServerAndUnpacks(t *testing.T) {
	packs[uint8](t, 200)
	packs[uint16](t, 60_000)
	packs[uint32](t, 4_000_000_000)
	packs[int16](t, 300)
	packs[int32](t, 70_000)
	packs[int64](t, 1<<40)
	packs[float32](t, 1000)
	packs[float64](t, 1e15)
}

func TestSparseGridsUnpack(t *testing.T) {
	cells := must(gridsolve.Unpack(&pb.Grid{Rows: 2, Cols: 2, Sparse: &pb.SparseCells{
		RowIndices: []int32{1}, ColIndices: []int32{0}, Values: []float64{7}, Fill: new(2.0),
	}}))
	equal(t, "cells", [4]float64(cells), [4]float64{2, 2, 7, 2})
}

func TestASparseGridThatIsTooLargeToUnpackIsAnError(t *testing.T) {
	_, err := gridsolve.Unpack(&pb.Grid{Rows: 1 << 30, Cols: 1 << 30, Sparse: &pb.SparseCells{}})
	equal(t, "refused", err != nil, true)
}

func TestCellsThatAreNotReachedAreInfiniteInEveryType(t *testing.T) {
	for number := range pb.CellType_name {
		if cellType := pb.CellType(number); cellType != pb.CellType_CELL_TYPE_BIT {
			request := &pb.ComputeCoverageRequest{
				City: gridsolve.Pack(1, 3, []uint8{0, 1, 3}), DistanceType: cellType,
			}
			got := must(connect(t, "").ComputeCoverage(t.Context(), request, nil)).Distances
			equal(t, cellType.String(), [3]float64(got), [3]float64{1, 0, math.Inf(1)})
		}
	}
}

func TestARefusalNamesItsFieldAndIsNotRetried(t *testing.T) {
	request := &pb.SpreadStonesRequest{Stones: gridsolve.Pack(1, 2, []int32{1, -4})}
	_, err := connect(t, "pass,busy").SpreadStones(t.Context(), request)
	equal(t, "code", status.Code(err), codes.InvalidArgument)
	equal(t, "field", gridsolve.ErrorField(err), "stones")
	equal(t, "no error's field", gridsolve.ErrorField(nil), "")
}

func TestRetriesAreCounted(t *testing.T) {
	for retries, want := range []codes.Code{codes.Unavailable, codes.Unavailable, codes.OK} {
		client := connect(t, "cut0,cut0")
		client.Retries = retries
		_, err := client.PlayGridGame(t.Context(), game)
		equal(t, "code", status.Code(err), want)
	}
}

func TestTheDeadlineEndsAWaitThatTheServerAskedFor(t *testing.T) {
	for fault, want := range map[string]codes.Code{
		"busy": codes.DeadlineExceeded, "pushback": codes.DeadlineExceeded, "never": codes.Unavailable,
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
		_, err := connect(t, fault).ComputeCoverage(ctx, &pb.ComputeCoverageRequest{}, nil)
		equal(t, fault, status.Code(err), want)
		cancel()
	}
}

func TestAnOldServerIsRefused(t *testing.T) {
	for _, fault := range []string{"old", "unnamed"} {
		_, err := connect(t, fault).PlayGridGame(t.Context(), game)
		equal(t, fault, status.Code(err), codes.Unimplemented)
		request := &pb.ComputeCoverageRequest{City: openGround(1, 1)}
		_, err = connect(t, fault).ComputeCoverage(t.Context(), request, nil)
		equal(t, fault, status.Code(err), codes.Unimplemented)
	}
}

func TestANilInAListIsRefused(t *testing.T) {
	siting := &pb.Siting{Count: 1, Radius: new(1.0), Candidates: []*pb.Station{{}, nil}}
	request := &pb.ComputeCoverageRequest{City: openGround(2, 2), Siting: siting}
	_, err := connect(t, "").ComputeCoverage(t.Context(), request, nil)
	equal(t, "field", gridsolve.ErrorField(err), "siting.candidates")
}

func TestATokenGoesBeyondLoopbackWithoutTLSOnlyIfThatIsAllowed(t *testing.T) {
	toRelay := grpc.WithContextDialer(func(context.Context, string) (net.Conn, error) {
		return net.Dial("tcp", os.Getenv("GRIDSOLVE_RELAY"))
	})
	for allowed, want := range map[bool]codes.Code{false: codes.Unauthenticated, true: codes.OK} {
		client := must(gridsolve.NewClient("passthrough:///gridsolve.invalid:1", toRelay))
		client.Token, client.AllowPlaintextToken = rand.Text()+":", allowed
		_, err := client.PlayGridGame(t.Context(), game)
		equal(t, "code", status.Code(err), want)
		_ = client.Close()
	}
}

func TestAServerThatFreezesIsGivenUp(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	client := must(gridsolve.NewClient(os.Getenv("GRIDSOLVE_FREEZING")))
	defer func() { _ = client.Close() }()
	client.Retries = 1
	_, err := client.PlayGridGame(ctx, &pb.PlayGridGameRequest{Points: &pb.Grid{Name: "freeze"}})
	equal(t, "code", status.Code(err), codes.Unavailable)
}

func TestTheCatalogListsTheHeldGrids(t *testing.T) {
	request := &pb.ComputeCoverageRequest{ListGrids: true}
	catalog := must(connect(t, "late").ComputeCoverage(t.Context(), request, nil)).Catalog
	equal(t, "one grid", len(catalog) == 1 && catalog[0].Name == "town", true)
}

func TestEveryPartOfAMapsAnswerSurvivesABreak(t *testing.T) {
	request := &pb.ComputeCoverageRequest{}
	text := must(os.ReadFile("../tests/map_request.json"))
	equal(t, "parsed", protojson.Unmarshal(text, request), nil)
	want := must(connect(t, "").ComputeCoverage(t.Context(), request, nil))
	equal(t, "GeoJSON", json.Valid(want.GeoJSON), true)
	equal(t, "matrix", len(want.Matrix), len(request.Destinations))
	equal(t, "served", len(want.Served), len(want.Distances))
	for _, faults := range []string{"cut2,nositing", "late", "split", "midmatrix,midmatrix", "midgeojson"} {
		got := must(connect(t, faults).ComputeCoverage(t.Context(), request, nil))
		equal(t, faults+": GeoJSON", string(got.GeoJSON), string(want.GeoJSON))
		equal(t, faults+": matrix", sameMessages(got.Matrix, want.Matrix), true)
		equal(t, faults+": trips", sameMessages(got.Trips, want.Trips), true)
		equal(t, faults+": served", slices.Equal(got.Served, want.Served), true)
		equal(t, faults+": access", slices.Equal(got.Access, want.Access), true)
	}
}

func TestABrokenStreamResumesInItsWindow(t *testing.T) {
	// The second shape's rows come in pieces.
	for _, shape := range [][2]int32{{900, 1000}, {3, 400_000}} {
		request := &pb.ComputeCoverageRequest{
			City:           openGround(shape[0]+9, shape[1]+7),
			Stations:       []*pb.Station{{}},
			Window:         &pb.Window{Row: 5, Col: 7, Rows: &shape[0]},
			DistanceType:   pb.CellType_CELL_TYPE_FLOAT64,
			IncludeNearest: true,
		}
		client, fractions := connect(t, "cut1,reset4,cut4"), []float64{}
		answer := must(client.ComputeCoverage(t.Context(), request, func(done float64) {
			fractions = append(fractions, done)
		}))
		equal(t, "shape", [2]int32{int32(answer.Rows), int32(answer.Cols)}, shape)
		equal(t, "cells", answer.Summary.Cells.GetCount(), int64(len(answer.Distances)))
		for i, distance := range answer.Distances {
			if distance != float64(5+i/answer.Cols+7+i%answer.Cols) || answer.Nearest[i] != 0 {
				t.Fatalf("cell %d of %v is %v from station %d", i, shape, distance, answer.Nearest[i])
			}
		}
		equal(t, "progress rises to 1", slices.IsSorted(fractions) && slices.Max(fractions) == 1, true)
	}
}

func TestAStreamThatAdvancesSurvivesMoreBreaksThanRetries(t *testing.T) {
	client := connect(t, "cut1,cut1,cut1")
	client.Retries = 1
	answer := must(client.ComputeCoverage(t.Context(), &pb.ComputeCoverageRequest{
		City: openGround(1000, 1000), Stations: []*pb.Station{{}}, Metric: pb.Metric_METRIC_OCTILE,
	}, nil))
	equal(t, "last row", answer.Distances[999_000], 999)
}

func TestSitesAreChosenOnceAndEveryListComesOnce(t *testing.T) {
	request := &pb.ComputeCoverageRequest{
		City:     openGround(400, 400),
		Stations: []*pb.Station{{}},
		Siting: &pb.Siting{Count: 1, Radius: new(9.0), Candidates: []*pb.Station{
			{Row: 1, Col: 1}, {Row: 300, Col: 200, Delay: 0.5},
		}},
		Destinations:        []*pb.Position{{Row: new(int32(3)), Col: new(int32(4))}},
		IncludeRoutes:       true,
		IncludeNearest:      true,
		IncludeBackup:       true,
		IncludeStationLoads: true,
	}
	sent := proto.CloneOf(request)
	want := must(connect(t, "").ComputeCoverage(t.Context(), request, nil))
	equal(t, "the site's delay", want.Distances[300*400+200], 0.5)
	equal(t, "its backup", want.BackupDistances[300*400+200], 500)
	for _, faults := range []string{"cut1,nositing", "cut2,nositing", "late,nositing", "split"} {
		got := must(connect(t, faults).ComputeCoverage(t.Context(), request, nil))
		equal(t, faults+": sites", proto.Equal(got.Sites, want.Sites), true)
		equal(t, faults+": summary", proto.Equal(got.Summary, want.Summary), true)
		equal(t, faults+": trips", sameMessages(got.Trips, want.Trips), true)
		equal(t, faults+": loads", sameMessages(got.StationLoads, want.StationLoads), true)
		equal(t, faults+": distances", slices.Equal(got.Distances, want.Distances), true)
		equal(t, faults+": backup", slices.Equal(got.Backup, want.Backup), true)
	}
	equal(t, "the request is as it was", proto.Equal(request, sent), true)
}
