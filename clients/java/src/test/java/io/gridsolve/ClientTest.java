package io.gridsolve;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.protobuf.util.JsonFormat;
import io.gridsolve.v1.CellType;
import io.gridsolve.v1.ComputeCoverageRequest;
import io.gridsolve.v1.Grid;
import io.gridsolve.v1.Metric;
import io.gridsolve.v1.NamedGrid;
import io.gridsolve.v1.PlayGridGameRequest;
import io.gridsolve.v1.Position;
import io.gridsolve.v1.Siting;
import io.gridsolve.v1.SparseCells;
import io.gridsolve.v1.Station;
import io.gridsolve.v1.Window;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.Status.Code;
import io.grpc.StatusRuntimeException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

/** Run by clients/tests/test_languages.py, against the relay in clients/tests/faults.py. */
class ClientTest {
  private static final Client RELAY =
      Client.connect(
          Objects.requireNonNull(
              System.getenv("GRIDSOLVE_RELAY"),
              "GRIDSOLVE_RELAY is not set; run clients/tests/test_languages.py"));
  private static final PlayGridGameRequest GAME =
      game(Grids.pack(2, 3, new int[] {2, 5, 4, 1, 5, 1}));

  @AfterAll
  static void close() {
    RELAY.close();
  }

  /** Returns a client whose calls, in turn, meet the faults that are listed. */
  private static Client connect(String faults) {
    return RELAY.withToken(UUID.randomUUID() + ":" + faults);
  }

  private static PlayGridGameRequest game(Grid points) {
    return PlayGridGameRequest.newBuilder().setPoints(points).build();
  }

  private static ComputeCoverageRequest.Builder openGround(int rows, int cols) {
    var city = Grid.newBuilder().setRows(rows).setCols(cols).setSparse(SparseCells.newBuilder());
    return ComputeCoverageRequest.newBuilder().setCity(city).addStations(Station.newBuilder());
  }

  private static void assertFails(Code code, String field, Executable call) {
    var error = assertThrows(StatusRuntimeException.class, call);
    assertEquals(code, error.getStatus().getCode(), error.getMessage());
    assertEquals(field, Errors.field(error).orElse(null));
  }

  @Test
  void everyCellTypeReachesTheServerAndUnpacks() {
    for (Grid grid :
        List.of(
            Grids.pack(2, 2, new byte[] {0, (byte) 200, (byte) 200, 0}),
            Grids.pack(2, 2, new short[] {0, 200, 200, 0}),
            Grids.pack(2, 2, new int[] {0, 200, 200, 0}),
            Grids.pack(2, 2, new long[] {0, 200, 200, 0}),
            Grids.pack(2, 2, new float[] {0, 200, 200, 0}),
            Grids.pack(2, 2, new double[] {0, 200, 200, 0}))) {
      assertEquals(200, connect("").playGridGame(game(grid)).getSecondRobotPoints());
      assertArrayEquals(new double[] {0, 200, 200, 0}, Grids.unpack(grid));
    }
  }

  @Test
  void sparseGridsUnpack() {
    var cells = SparseCells.newBuilder().addRowIndices(1).addColIndices(0).addValues(7).setFill(2);
    var grid = Grid.newBuilder().setRows(2).setCols(2).setSparse(cells).build();
    assertArrayEquals(new double[] {2, 2, 7, 2}, Grids.unpack(grid));
  }

  @Test
  void cellsThatAreNotReachedAreInfiniteInEveryType() {
    var city = Grids.pack(1, 3, new int[] {0, 1, 3});
    var request = ComputeCoverageRequest.newBuilder().setCity(city);
    for (CellType type : CellType.values()) {
      if (type != CellType.CELL_TYPE_BIT && type != CellType.UNRECOGNIZED) {
        var answer = connect("").computeCoverage(request.setDistanceType(type).build());
        assertArrayEquals(new double[] {1, 0, Double.POSITIVE_INFINITY}, answer.distances());
      }
    }
  }

  @Test
  void refusalsNameTheirFieldAndAreNotRetried() {
    var request = game(Grids.pack(1, 2, new int[] {1, -4}));
    var client = connect("pass,cut0").withRetries(1);
    assertFails(Code.INVALID_ARGUMENT, "points", () -> client.playGridGame(request));
  }

  @Test
  void retriesAreCounted() {
    var impatient = connect("cut0,cut0").withRetries(1);
    assertFails(Code.UNAVAILABLE, null, () -> impatient.playGridGame(GAME));
    assertEquals(4, connect("cut0,cut0").withRetries(2).playGridGame(GAME).getSecondRobotPoints());
  }

  @Test
  void theTimeoutEndsWaitsThatTheServerAskedFor() {
    var client = connect("busy").withTimeout(Duration.ofSeconds(20));
    assertFails(Code.DEADLINE_EXCEEDED, null, () -> client.playGridGame(GAME));
  }

  @Test
  void pushbacksAreHeeded() {
    var client = connect("pushback").withTimeout(Duration.ofSeconds(20));
    assertFails(Code.DEADLINE_EXCEEDED, null, () -> client.playGridGame(GAME));
    assertFails(Code.UNAVAILABLE, null, () -> connect("never").playGridGame(GAME));
  }

  @Test
  void oldServersAreRefused() {
    var old = connect("old,old,unnamed,unnamed");
    for (int i = 0; i < 2; i++) {
      assertFails(Code.UNIMPLEMENTED, null, () -> old.playGridGame(GAME));
      assertFails(Code.UNIMPLEMENTED, null, () -> old.computeCoverage(openGround(1, 2).build()));
    }
  }

  @Test
  void tokensGoBeyondLoopbackWithoutTlsOnlyIfThatIsAllowed() {
    var channel =
        Grpc.newChannelBuilder(
            System.getenv("GRIDSOLVE_RELAY"), InsecureChannelCredentials.create());
    try (var far = new Client(channel.overrideAuthority("gridsolve.invalid").build())) {
      assertFails(Code.UNAUTHENTICATED, null, () -> far.withToken("far:").playGridGame(GAME));
      assertEquals(4, far.withPlaintextToken("far:").playGridGame(GAME).getSecondRobotPoints());
    }
  }

  @Test
  void serversThatFreezeAreGivenUp() {
    var request = game(Grid.newBuilder().setName("freeze").build());
    try (var client = Client.connect(System.getenv("GRIDSOLVE_FREEZING"))) {
      var limited = client.withTimeout(Duration.ofMinutes(1));
      assertFails(Code.UNAVAILABLE, null, () -> limited.playGridGame(request));
    }
  }

  @Test
  void theCatalogListsTheHeldGrids() {
    var request = ComputeCoverageRequest.newBuilder().setListGrids(true).build();
    var catalog = connect("late").computeCoverage(request).catalog();
    assertEquals(List.of("town"), catalog.stream().map(NamedGrid::getName).toList());
  }

  @Test
  void everyPartOfTheAnswerOnMapsSurvivesBreaks() throws IOException {
    var builder = ComputeCoverageRequest.newBuilder();
    JsonFormat.parser().merge(Files.readString(Path.of("../tests/map_request.json")), builder);
    var request = builder.build();
    var whole = connect("").computeCoverage(request);
    assertTrue(whole.geojson().contains("FeatureCollection"));
    assertEquals(request.getDestinationsCount(), whole.matrix().size());
    assertEquals(whole.distances().length, whole.served().length);
    for (String faults :
        List.of("cut2,nositing", "late", "split", "midmatrix,midmatrix", "midgeojson")) {
      var answer = connect(faults).computeCoverage(request);
      assertEquals(whole.geojson(), answer.geojson(), faults);
      assertEquals(whole.matrix(), answer.matrix(), faults);
      assertEquals(whole.trips(), answer.trips(), faults);
      assertArrayEquals(whole.served(), answer.served(), faults);
      assertArrayEquals(whole.access(), answer.access(), faults);
    }
  }

  @Test
  void brokenStreamsResumeInTheirWindow() {
    // The second shape's rows come in pieces.
    for (int[] shape : new int[][] {{900, 1000}, {3, 400_000}}) {
      var request =
          openGround(shape[0] + 9, shape[1] + 7)
              .setWindow(Window.newBuilder().setRow(5).setCol(7).setRows(shape[0]))
              .setDistanceType(CellType.CELL_TYPE_FLOAT64)
              .setIncludeNearest(true);
      var fractions = new ArrayList<Double>();
      var answer = connect("cut1,reset4,cut4").computeCoverage(request.build(), fractions::add);

      double[] expected = new double[shape[0] * shape[1]];
      Arrays.setAll(expected, cell -> 5 + cell / shape[1] + 7 + cell % shape[1]);
      assertArrayEquals(shape, new int[] {answer.rows(), answer.cols()});
      assertArrayEquals(expected, answer.distances());
      assertArrayEquals(new int[expected.length], answer.nearest());
      assertEquals(expected.length, answer.summary().getCells().getCount());
      assertEquals(fractions.stream().sorted().toList(), fractions);
      assertEquals(1, fractions.get(fractions.size() - 1));
    }
  }

  @Test
  void streamsThatAdvanceSurviveMoreBreaksThanRetries() {
    var request = openGround(1000, 1000).setMetric(Metric.METRIC_OCTILE).build();
    var answer = connect("cut1,cut1,cut1").withRetries(1).computeCoverage(request);
    assertEquals(999, answer.distances()[999_000]);
  }

  @Test
  void sitesAreChosenOnceAndEveryListComesOnce() {
    var siting =
        Siting.newBuilder()
            .setCount(1)
            .setRadius(9)
            .addCandidates(Station.newBuilder().setRow(1).setCol(1))
            .addCandidates(Station.newBuilder().setRow(300).setCol(200).setDelay(0.5));
    var request =
        openGround(400, 400)
            .setSiting(siting)
            .addDestinations(Position.newBuilder().setRow(3).setCol(4))
            .setIncludeRoutes(true)
            .setIncludeNearest(true)
            .setIncludeBackup(true)
            .setIncludeStationLoads(true)
            .build();
    var whole = connect("").computeCoverage(request);
    assertEquals(0.5, whole.distances()[300 * 400 + 200]);
    assertEquals(500, whole.backupDistances()[300 * 400 + 200]);
    for (String faults : List.of("cut1,nositing", "cut2,nositing", "late,nositing", "split")) {
      var answer = connect(faults).computeCoverage(request);
      assertEquals(whole.sites(), answer.sites(), faults);
      assertEquals(whole.summary(), answer.summary(), faults);
      assertEquals(whole.trips(), answer.trips(), faults);
      assertEquals(whole.stationLoads(), answer.stationLoads(), faults);
      assertArrayEquals(whole.distances(), answer.distances(), faults);
      assertArrayEquals(whole.backup(), answer.backup(), faults);
    }
  }
}
