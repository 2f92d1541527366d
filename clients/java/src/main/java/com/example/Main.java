package com.example;

import com.google.protobuf.Any;
import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.rpc.BadRequest;
import io.gridsolve.v1.CellType;
import io.gridsolve.v1.ComputeCoverageRequest;
import io.gridsolve.v1.CoverageSummary;
import io.gridsolve.v1.Grid;
import io.gridsolve.v1.PackedCells;
import io.gridsolve.v1.PlayGridGameRequest;
import io.gridsolve.v1.SolverServiceGrpc;
import io.gridsolve.v1.SolverServiceGrpc.SolverServiceBlockingStub;
import io.gridsolve.v1.SpreadStonesRequest;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.protobuf.StatusProto;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;

/** Calls each of gridsolve's three methods: {@code mvn compile exec:java -Dexec.args=HOST:PORT}. */
public final class Main {
  private Main() {}

  public static void main(String[] args)
      throws InterruptedException, InvalidProtocolBufferException {
    String address = args.length > 0 ? args[0] : "127.0.0.1:50051";
    ManagedChannel channel =
        Grpc.newChannelBuilder(address, InsecureChannelCredentials.create()).build();
    try {
      // The deadline is a moment, fixed here: take a new stub for later calls.
      run(SolverServiceGrpc.newBlockingStub(channel).withDeadlineAfter(1, TimeUnit.MINUTES));
    } finally {
      channel.shutdownNow().awaitTermination(5, TimeUnit.SECONDS);
    }
  }

  private static void run(SolverServiceBlockingStub solver) throws InvalidProtocolBufferException {
    var stones = SpreadStonesRequest.newBuilder().setStones(grid(3, 3, 3, 0, 0, 0, 1, 1, 0, 2, 2));
    System.out.println("moves: " + solver.spreadStones(stones.build()).getTotalMoves());

    var game = PlayGridGameRequest.newBuilder().setPoints(grid(2, 3, 2, 5, 4, 1, 5, 1));
    System.out.println("points: " + solver.playGridGame(game.build()).getSecondRobotPoints());

    int rows = 1500;
    int cols = 2000;
    byte[] city = new byte[rows * cols];
    for (int cell = 0; cell < city.length; cell += 10_007) {
      city[cell] = 1;
    }
    Coverage coverage = coverage(solver, rows, cols, city);
    int checksum = 0;
    for (short distance : coverage.distances()) {
      checksum = (checksum * 31 + Short.toUnsignedInt(distance)) % 1_000_003;
    }
    System.out.println("stations: " + coverage.summary().getStations());
    System.out.println("checksum: " + checksum);

    try {
      solver.spreadStones(SpreadStonesRequest.newBuilder().setStones(grid(1, 2, 1, -4)).build());
    } catch (StatusRuntimeException error) {
      if (error.getStatus().getCode() != Status.Code.INVALID_ARGUMENT) {
        throw error;
      }
      printRefusal(StatusProto.fromThrowable(error));
    }
  }

  /** Java has no unsigned short: read each distance with {@link Short#toUnsignedInt}. */
  private record Coverage(short[] distances, CoverageSummary summary) {}

  /** Sends a city of one byte a cell, and assembles its distances from the tiles. */
  private static Coverage coverage(
      SolverServiceBlockingStub solver, int rows, int cols, byte[] city) {
    var cells =
        PackedCells.newBuilder()
            .setCellType(CellType.CELL_TYPE_UINT8)
            .setData(ByteString.copyFrom(city));
    var request =
        ComputeCoverageRequest.newBuilder()
            .setCity(Grid.newBuilder().setRows(rows).setCols(cols).setPacked(cells))
            .setDistanceType(CellType.CELL_TYPE_UINT16)
            .build();

    short[] distances = new short[rows * cols];
    CoverageSummary summary = null;
    // A stream can fail after some tiles, and then hasNext() throws.
    for (var responses = solver.computeCoverage(request); responses.hasNext(); ) {
      var response = responses.next();
      switch (response.getEventCase()) {
        case TILE -> {
          var origin = response.getTile().getOrigin();
          var data = response.getTile().getDistances().getPacked().getData();
          var tile = data.asReadOnlyByteBuffer().order(ByteOrder.LITTLE_ENDIAN).asShortBuffer();
          // A tile is whole rows or a piece of one row, so its cells are consecutive.
          tile.get(distances, origin.getRow() * cols + origin.getCol(), tile.remaining());
        }
        case PROGRESS -> {
          var progress = response.getProgress();
          System.err.printf("\rcoverage %3.0f%%", 100.0 * progress.getDone() / progress.getTotal());
        }
        case SUMMARY -> summary = response.getSummary();
        default -> {}
      }
    }
    System.err.println();
    return new Coverage(distances, summary);
  }

  private static void printRefusal(com.google.rpc.Status status)
      throws InvalidProtocolBufferException {
    for (Any detail : status.getDetailsList()) {
      if (detail.is(BadRequest.class)) {
        for (var violation : detail.unpack(BadRequest.class).getFieldViolationsList()) {
          System.out.println("refused " + violation.getField() + ": " + status.getMessage());
        }
      }
    }
  }

  private static Grid grid(int rows, int cols, double... values) {
    var cells = Arrays.stream(values).boxed().toList();
    return Grid.newBuilder().setRows(rows).setCols(cols).addAllValues(cells).build();
  }
}
