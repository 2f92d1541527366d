// Command example asks where a town's next fire station should go: go run . [HOST:PORT]
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"gridsolve"
	pb "gridsolve/v1"
)

func main() {
	client, err := gridsolve.NewClient(append(os.Args, "127.0.0.1:50051")[1])
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()

	people := []uint16{5, 0, 0, 0, 0, 0, 0, 20, 0, 0, 40, 30}
	answer, err := client.ComputeCoverage(context.Background(), &pb.ComputeCoverageRequest{
		Weights:  gridsolve.Pack(3, 4, people),
		Stations: []*pb.Station{{Row: 0, Col: 0}},
		Siting:   &pb.Siting{Count: 1, Radius: new(1.0)},
	}, func(done float64) { fmt.Fprintf(os.Stderr, "coverage %3.0f%%\n", 100*done) })
	if err != nil {
		log.Fatal(err)
	}
	site := answer.Sites.Positions[0]
	fmt.Printf("build at %d,%d to serve %v\n", site.GetRow(), site.GetCol(), answer.Sites.GetAfter())
	fmt.Println("distances:", answer.Distances)

	stones := &pb.SpreadStonesRequest{Stones: gridsolve.Pack(1, 2, []int32{1, -4})}
	_, err = client.SpreadStones(context.Background(), stones)
	fmt.Println("refused:", gridsolve.ErrorField(err))
}
