package com.example;

import io.gridsolve.Client;
import io.gridsolve.Errors;
import io.gridsolve.Grids;
import io.gridsolve.v1.ComputeCoverageRequest;
import io.gridsolve.v1.Siting;
import io.gridsolve.v1.SpreadStonesRequest;
import io.gridsolve.v1.Station;
import io.grpc.StatusRuntimeException;
import java.util.Arrays;

/** Asks where a town's next fire station should go. */
public final class Main {
  private Main() {}

  /** Usage: {@code mvn compile exec:java -Dexec.args=HOST:PORT}. */
  public static void main(String[] args) {
    try (var client = Client.connect(args.length > 0 ? args[0] : "127.0.0.1:50051")) {
      int[] people = {5, 0, 0, 0, 0, 0, 0, 20, 0, 0, 40, 30};
      var request =
          ComputeCoverageRequest.newBuilder()
              .setWeights(Grids.pack(3, 4, people))
              .addStations(Station.newBuilder().setRow(0).setCol(0))
              .setSiting(Siting.newBuilder().setCount(1).setRadius(1))
              .build();
      var answer =
          client.computeCoverage(
              request, done -> System.err.printf("coverage %3.0f%%%n", 100 * done));
      var site = answer.sites().getPositions(0);
      System.out.printf(
          "build at %d,%d to serve %.0f%n",
          site.getRow(), site.getCol(), answer.sites().getAfter());
      System.out.println("distances: " + Arrays.toString(answer.distances()));

      try {
        var stones = Grids.pack(1, 2, new int[] {1, -4});
        client.spreadStones(SpreadStonesRequest.newBuilder().setStones(stones).build());
      } catch (StatusRuntimeException refusal) {
        System.out.println("refused: " + Errors.field(refusal).orElseThrow(() -> refusal));
      }
    }
  }
}
