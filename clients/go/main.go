// Command gridsolve-client calls each of gridsolve's three methods.
//
//	go run . [HOST:PORT]
package main

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	pb "example.com/gridsolve-client/gridsolvev1"
)

func main() {
	address := "127.0.0.1:50051"
	if len(os.Args) > 1 {
		address = os.Args[1]
	}
	if err := run(address); err != nil {
		log.Fatal(err)
	}
}

func run(address string) error {
	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer conn.Close()
	client := pb.NewSolverServiceClient(conn)

	// The deadline travels with each call, and the server abandons the work when it passes.
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()

	spread, err := client.SpreadStones(ctx, &pb.SpreadStonesRequest{
		Stones: &pb.Grid{Rows: 3, Cols: 3, Values: []float64{3, 0, 0, 0, 1, 1, 0, 2, 2}},
	})
	if err != nil {
		return fmt.Errorf("spreading stones: %w", err)
	}
	fmt.Println("moves:", spread.GetTotalMoves())

	game, err := client.PlayGridGame(ctx, &pb.PlayGridGameRequest{
		Points: &pb.Grid{Rows: 2, Cols: 3, Values: []float64{2, 5, 4, 1, 5, 1}},
	})
	if err != nil {
		return fmt.Errorf("playing the game: %w", err)
	}
	fmt.Println("points:", game.GetSecondRobotPoints())

	const rows, cols = 1500, 2000
	city := make([]byte, rows*cols)
	for cell := 0; cell < len(city); cell += 10_007 {
		city[cell] = 1
	}
	distances, summary, err := coverage(ctx, client, city, rows, cols)
	if err != nil {
		return fmt.Errorf("computing coverage: %w", err)
	}
	checksum := 0
	for _, distance := range distances {
		checksum = (checksum*31 + int(distance)) % 1_000_003
	}
	fmt.Printf("stations: %d\nchecksum: %d\n", summary.GetStations(), checksum)

	_, err = client.SpreadStones(ctx, &pb.SpreadStonesRequest{
		Stones: &pb.Grid{Rows: 1, Cols: 2, Values: []float64{1, -4}},
	})
	refusal := status.Convert(err)
	if refusal.Code() != codes.InvalidArgument {
		return fmt.Errorf("expected a refusal, got %v", refusal)
	}
	for _, detail := range refusal.Details() {
		if bad, ok := detail.(*errdetails.BadRequest); ok {
			for _, violation := range bad.GetFieldViolations() {
				fmt.Printf("refused %s: %s\n", violation.GetField(), refusal.Message())
			}
		}
	}
	return nil
}

// coverage sends a city of one byte a cell, and assembles its distances from the tiles.
func coverage(
	ctx context.Context, client pb.SolverServiceClient, city []byte, rows, cols int,
) ([]uint16, *pb.CoverageSummary, error) {
	stream, err := client.ComputeCoverage(ctx, &pb.ComputeCoverageRequest{
		City: &pb.Grid{
			Rows:   int32(rows),
			Cols:   int32(cols),
			Packed: &pb.PackedCells{CellType: pb.CellType_CELL_TYPE_UINT8, Data: city},
		},
		DistanceType: pb.CellType_CELL_TYPE_UINT16,
	})
	if err != nil {
		return nil, nil, err
	}

	distances := make([]uint16, rows*cols)
	var summary *pb.CoverageSummary
	for {
		response, err := stream.Recv()
		// A stream can fail after some tiles. Only io.EOF says that it succeeded.
		if errors.Is(err, io.EOF) {
			fmt.Fprintln(os.Stderr)
			return distances, summary, nil
		}
		if err != nil {
			return nil, nil, err
		}

		switch event := response.GetEvent().(type) {
		case *pb.ComputeCoverageResponse_Tile:
			// A tile is whole rows or a piece of one row, so its cells are consecutive.
			origin := event.Tile.GetOrigin()
			into := distances[int(origin.GetRow())*cols+int(origin.GetCol()):]
			data := event.Tile.GetDistances().GetPacked().GetData()
			for i := range len(data) / 2 {
				into[i] = binary.LittleEndian.Uint16(data[2*i:])
			}
		case *pb.ComputeCoverageResponse_Progress:
			percent := 100 * float64(event.Progress.GetDone()) / float64(event.Progress.GetTotal())
			fmt.Fprintf(os.Stderr, "\rcoverage %3.0f%%", percent)
		case *pb.ComputeCoverageResponse_Summary:
			summary = event.Summary
		}
	}
}
