package io.gridsolve;

import io.gridsolve.v1.CellType;
import io.gridsolve.v1.ComputeCoverageRequest;
import io.gridsolve.v1.ComputeCoverageResponse;
import io.gridsolve.v1.MatrixRow;
import io.gridsolve.v1.Sites;
import io.gridsolve.v1.SolverServiceGrpc.SolverServiceBlockingStub;
import io.gridsolve.v1.Station;
import io.gridsolve.v1.Tile;
import io.grpc.Context;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.DoubleConsumer;

/**
 * The attempts at one coverage, and what they have brought so far.
 *
 * <p>A stream that breaks is resumed at the last row that arrived, of the tiles or of the matrix,
 * with the sites that were chosen. Its totals and its GeoJSON would cover only the rows from there,
 * so one more call, with no tiles, fetches them.
 */
final class CoverageCall {
  /** The share of the remaining progress that a resumed stream takes, before the totals. */
  private static final double RESUMED_SHARE = 0.8;

  private final SolverServiceBlockingStub stub;
  private final ComputeCoverageRequest.Builder request;
  private final Attempts attempts;
  private final DoubleConsumer progress;
  private final int top;
  private final List<Tile> tiles = new ArrayList<>();
  private final List<ComputeCoverageResponse> totals = new ArrayList<>();

  /** Only its last row may be unfinished. */
  private final List<MatrixRow> matrix = new ArrayList<>();

  /** The lowest row of which a cell has arrived, or the window's first. */
  private int row;

  private boolean hasAllTiles;
  private boolean hasTotals;
  private Sites sites = Sites.getDefaultInstance();
  private boolean addedThreshold;
  private double done;

  CoverageCall(
      SolverServiceBlockingStub stub,
      ComputeCoverageRequest request,
      Attempts attempts,
      DoubleConsumer progress) {
    this.stub = stub;
    this.request = request.toBuilder();
    this.attempts = attempts;
    this.progress = progress;
    top = request.getWindow().getRow();
    row = top;
    if (request.getDistanceType() == CellType.CELL_TYPE_UNSPECIFIED && !request.getListGrids()) {
      this.request.setDistanceType(CellType.CELL_TYPE_FLOAT64).setNarrowTiles(true);
    }
  }

  Coverage run() {
    while (!hasTotals) {
      attempts.awaitConnection();
      // Closing the context ends a stream that an exception from `progress` has left open.
      try (var context = Context.current().withCancellation()) {
        context.run(this::attempt);
      } catch (StatusRuntimeException error) {
        attempts.backOff(error);
      }
    }
    var answer = new Coverage(request.getWindow(), sites, tiles, matrix, totals);
    if (addedThreshold) {
      answer.dropWithin();
    }
    progress.accept(1);
    return answer;
  }

  private void attempt() {
    matrix.removeIf(MatrixRow::getContinues);
    final boolean resumed =
        hasAllTiles
            ? !matrix.isEmpty() && matrix.size() < request.getDestinationsCount()
            : row > top;
    double start = done;
    double share = (1 - start) * (resumed ? RESUMED_SHARE : 1);
    totals.clear();
    for (var events = stub.computeCoverage(remainder(resumed)); events.hasNext(); ) {
      var event = events.next();
      if (event.hasTile()) {
        addTile(event.getTile());
      } else if (event.hasSites()) {
        keepSites(event.getSites());
      } else if (!event.hasProgress()) {
        hasAllTiles |= event.getEventCase() != ComputeCoverageResponse.EventCase.EVENT_NOT_SET;
        event.getMatrixRows().getRowsList().forEach(this::addMatrixRow);
        totals.add(event);
      } else if (event.getProgress().getDone() < event.getProgress().getTotal()) {
        done = start + share * event.getProgress().getDone() / event.getProgress().getTotal();
        progress.accept(done);
      }
    }
    if (totals.stream().noneMatch(ComputeCoverageResponse::hasSummary)) {
      String problem = "the stream ended before its summary";
      throw Status.UNAVAILABLE.withDescription(problem).asRuntimeException();
    }
    hasTotals = !resumed;
  }

  /** Returns the request for what is still missing, which if it is resumed is only a part. */
  private ComputeCoverageRequest remainder(boolean resumed) {
    var rest = request.clone();
    if (hasAllTiles && !request.getListGrids()) {
      rest.setOmitDistances(true).clearIncludeNearest();
      if (resumed) {
        var all = request.getDestinationsList();
        rest.clearDestinations().addAllDestinations(all.subList(matrix.size(), all.size()));
      } else if (!matrix.isEmpty()) {
        rest.clearMatrix();
      }
    } else if (resumed) {
      var window = rest.getWindowBuilder().setRow(row);
      if (window.hasRows()) {
        window.setRows(window.getRows() - (row - top));
      }
      rest.clearDestinations().clearMatrix();
    }
    if (resumed) {
      rest.clearFeatures().clearIncludeRoutes().clearIncludeStationLoads();
    }
    return rest.build();
  }

  private void addMatrixRow(MatrixRow part) {
    int last = matrix.size() - 1;
    if (last >= 0 && matrix.get(last).getContinues()) {
      // Merging appends to the row's lists.
      var joined = matrix.get(last).toBuilder().clearContinues().mergeFrom(part);
      matrix.set(last, joined.setDestination(last).build());
    } else {
      // A resumed stream numbers its rows from 0.
      matrix.add(part.toBuilder().setDestination(last + 1).build());
    }
    if (!part.getContinues()) {
      attempts.advanced();
    }
  }

  private void addTile(Tile tile) {
    tiles.add(tile);
    int lowest = tile.getOrigin().getRow() + Coverage.anyGrid(tile).getRows() - 1;
    if (lowest > row) {
      row = lowest;
      attempts.advanced();
    }
  }

  /** Makes later attempts ask about these sites: another server might choose others. */
  private void keepSites(Sites chosen) {
    sites = chosen;
    var candidates = request.getSiting().getCandidatesList();
    for (int i = 0; i < sites.getPositionsCount(); i++) {
      var station =
          candidates.isEmpty()
              ? Station.newBuilder()
              : candidates.get(sites.getCandidateIndices(i)).toBuilder().clearLat().clearLon();
      var position = sites.getPositions(i);
      request.addStations(station.setRow(position.getRow()).setCol(position.getCol()));
    }
    request.clearSiting();
    // Siting brings `demand` with it. A threshold does too, and changes nothing else.
    addedThreshold = request.getThresholdsCount() == 0;
    if (addedThreshold) {
      request.addThresholds(0);
    }
  }
}
