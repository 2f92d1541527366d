package io.gridsolve;

import io.gridsolve.v1.ComputeCoverageResponse;
import io.gridsolve.v1.CoverageSummary;
import io.gridsolve.v1.Grid;
import io.gridsolve.v1.MatrixRow;
import io.gridsolve.v1.NamedGrid;
import io.gridsolve.v1.Sites;
import io.gridsolve.v1.StationLoad;
import io.gridsolve.v1.Tile;
import io.gridsolve.v1.Trip;
import io.gridsolve.v1.Window;
import io.gridsolve.v1.ZoneReport;
import io.grpc.Status;
import java.util.ArrayList;
import java.util.List;

/**
 * The whole answer to one coverage request. Its arrays hold the window's cells, row by row. What
 * was not asked for is empty.
 */
public final class Coverage {
  private final int rows;
  private final int cols;
  private final double[] distances;
  private final double[] backupDistances;
  private final int[] nearest;
  private final int[] backup;
  private final double[] served;
  private final double[] access;
  private final Sites sites;
  private final List<MatrixRow> matrix;
  private final StringBuilder geojson = new StringBuilder();
  private final List<NamedGrid> catalog = new ArrayList<>();
  private final List<Trip> trips = new ArrayList<>();
  private final List<StationLoad> stationLoads = new ArrayList<>();
  private final List<ZoneReport> zones = new ArrayList<>();
  private CoverageSummary summary;

  /** Joins tiles in reading order, which may repeat cells, and the events that follow them. */
  Coverage(
      Window window,
      Sites sites,
      List<Tile> tiles,
      List<MatrixRow> matrix,
      List<ComputeCoverageResponse> totals) {
    this.sites = sites;
    this.matrix = matrix;
    Tile last = tiles.isEmpty() ? Tile.getDefaultInstance() : tiles.get(tiles.size() - 1);
    rows = Math.max(0, last.getOrigin().getRow() + anyGrid(last).getRows() - window.getRow());
    cols = Math.max(0, last.getOrigin().getCol() + anyGrid(last).getCols() - window.getCol());
    int cells = Math.multiplyExact(rows, cols);
    distances = new double[last.hasDistances() ? cells : 0];
    backupDistances = new double[last.hasBackupDistances() ? cells : 0];
    nearest = new int[last.hasNearest() ? cells : 0];
    backup = new int[last.hasBackup() ? cells : 0];
    served = new double[last.hasServed() ? cells : 0];
    access = new double[last.hasAccess() ? cells : 0];

    int filled = 0;
    for (Tile tile : tiles) {
      // A tile is whole rows or a piece of one row, so its cells are consecutive.
      var origin = tile.getOrigin();
      int start = (origin.getRow() - window.getRow()) * cols + origin.getCol() - window.getCol();
      if (start < 0 || start > filled) {
        String problem = "the tile at row " + origin.getRow() + " is astray";
        throw Status.DATA_LOSS.withDescription(problem).asRuntimeException();
      }
      filled = start + anyGrid(tile).getRows() * anyGrid(tile).getCols();
      place(tile.getDistances(), distances, start);
      place(tile.getBackupDistances(), backupDistances, start);
      place(tile.getNearest(), nearest, start);
      place(tile.getBackup(), backup, start);
      place(tile.getServed(), served, start);
      place(tile.getAccess(), access, start);
    }
    totals.forEach(this::addTotals);
  }

  /** Returns a grid that has the tile's shape. */
  static Grid anyGrid(Tile tile) {
    return tile.hasDistances() ? tile.getDistances() : tile.getNearest();
  }

  private static void place(Grid grid, double[] into, int start) {
    if (into.length > 0) {
      double[] cells = Grids.unpackDistances(grid);
      System.arraycopy(cells, 0, into, start, cells.length);
    }
  }

  private static void place(Grid grid, int[] into, int start) {
    for (double station : Grids.unpack(grid)) {
      into[start++] = (int) station;
    }
  }

  private void addTotals(ComputeCoverageResponse event) {
    for (Trip trip : event.getTrips().getTripsList()) {
      int last = trips.size() - 1;
      if (last >= 0 && trips.get(last).getContinues()) {
        // Merging appends to the route's lists.
        trips.set(last, trips.get(last).toBuilder().clearContinues().mergeFrom(trip).build());
      } else {
        trips.add(trip);
      }
    }
    stationLoads.addAll(event.getStationLoads().getStationsList());
    zones.addAll(event.getZoneReports().getZonesList());
    geojson.append(event.getGeojson());
    catalog.addAll(event.getCatalog().getGridsList());
    if (event.hasSummary()) {
      summary = event.getSummary();
    }
  }

  /** Takes the thresholds' counts out of every demand. */
  void dropWithin() {
    summary = summary.toBuilder().setDemand(summary.getDemand().toBuilder().clearWithin()).build();
    zones.replaceAll(
        zone -> zone.toBuilder().setDemand(zone.getDemand().toBuilder().clearWithin()).build());
    stationLoads.replaceAll(
        load -> {
          var changed = load.toBuilder().setDemand(load.getDemand().toBuilder().clearWithin());
          if (load.hasIfClosed()) {
            changed.getIfClosedBuilder().clearWithin();
          }
          return changed.build();
        });
  }

  /** Returns the window's height, or 0 if no grid was asked for. */
  public int rows() {
    return rows;
  }

  /** Returns the window's width, or 0 if no grid was asked for. */
  public int cols() {
    return cols;
  }

  /** Returns each cell's distance: infinity on an obstacle, or where no station reaches. */
  public double[] distances() {
    return distances;
  }

  /** Returns each cell's station by number, or -1. */
  public int[] nearest() {
    return nearest;
  }

  /** Returns each cell's distance to its second station. */
  public double[] backupDistances() {
    return backupDistances;
  }

  /** Returns each cell's second station by number, or -1. */
  public int[] backup() {
    return backup;
  }

  /** Returns each cell's weight that an assignment serves. */
  public double[] served() {
    return served;
  }

  /** Returns each cell's access score. */
  public double[] access() {
    return access;
  }

  /** Returns one whole row of the matrix for each destination. */
  public List<MatrixRow> matrix() {
    return matrix;
  }

  /** Returns the text of one FeatureCollection. */
  public String geojson() {
    return geojson.toString();
  }

  /** Returns the grids that the server holds. */
  public List<NamedGrid> catalog() {
    return catalog;
  }

  /** Returns the places that {@code siting} chose. */
  public Sites sites() {
    return sites;
  }

  /** Returns one trip for each destination, with its whole route. */
  public List<Trip> trips() {
    return trips;
  }

  /** Returns what each station serves, by number. */
  public List<StationLoad> stationLoads() {
    return stationLoads;
  }

  /** Returns how well each zone is served, by rising number. */
  public List<ZoneReport> zones() {
    return zones;
  }

  /** Returns how well the window is served. */
  public CoverageSummary summary() {
    return summary;
  }
}
