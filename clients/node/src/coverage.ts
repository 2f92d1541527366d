// A coverage's events, gathered into one answer.

import { status } from "@grpc/grpc-js";
import type { ComputeCoverageResponse__Output } from "../generated/gridsolve/v1/ComputeCoverageResponse.js";
import type { CoverageSummary__Output } from "../generated/gridsolve/v1/CoverageSummary.js";
import type { MatrixRow__Output } from "../generated/gridsolve/v1/MatrixRow.js";
import type { NamedGrid__Output } from "../generated/gridsolve/v1/NamedGrid.js";
import type { Sites__Output } from "../generated/gridsolve/v1/Sites.js";
import type { StationLoad__Output } from "../generated/gridsolve/v1/StationLoad.js";
import type { Tile__Output } from "../generated/gridsolve/v1/Tile.js";
import type { Trip__Output } from "../generated/gridsolve/v1/Trip.js";
import type { ZoneReport__Output } from "../generated/gridsolve/v1/ZoneReport.js";
import { GridsolveError } from "./errors.js";
import { unpack, unpackDistances } from "./grid.js";

/** The window's cells, row by row. A grid that was not asked for is empty. */
interface Grids {
  /** The window's height, or 0 if no grid was asked for. */
  rows: number;
  cols: number;
  /** An obstacle or a cell that is not reached holds Infinity. */
  distances: Float64Array;
  /** Each cell's station by number, or -1. */
  nearest: Int32Array;
  backupDistances: Float64Array;
  backup: Int32Array;
  /** The weight that an assignment serves. */
  served: Float64Array;
  access: Float64Array;
}

/** What follows the tiles. */
export interface Totals {
  /** One for each destination, with its whole route. */
  trips: Trip__Output[];
  stationLoads: StationLoad__Output[];
  zones: ZoneReport__Output[];
  /** The text of one FeatureCollection, or "". */
  geojson: string;
  /** The grids that the server holds. */
  catalog: NamedGrid__Output[];
  summary: CoverageSummary__Output;
}

/** The whole answer to one request. */
export interface Coverage extends Grids, Totals {
  sites?: Sites__Output;
  /** One whole row for each destination, or none. */
  matrix: MatrixRow__Output[];
}

/** Joins the events that follow the tiles, and skips any other. */
export function joinTotals(events: ComputeCoverageResponse__Output[]): Totals {
  const summary = events.find((event) => event.summary)?.summary;
  if (!summary) throw new GridsolveError(status.UNAVAILABLE, "the stream ended before its summary");
  const trips: Trip__Output[] = [];
  for (const trip of events.flatMap((event) => event.trips?.trips ?? [])) {
    const start = trips.at(-1);
    if (start?.continues) {
      start.routeRows = start.routeRows.concat(trip.routeRows);
      start.routeCols = start.routeCols.concat(trip.routeCols);
      start.legRows = start.legRows.concat(trip.legRows);
      start.legCols = start.legCols.concat(trip.legCols);
      start.continues = trip.continues;
    } else {
      trips.push(trip);
    }
  }
  const stationLoads = events.flatMap((event) => event.stationLoads?.stations ?? []);
  const zones = events.flatMap((event) => event.zoneReports?.zones ?? []);
  const geojson = events.map((event) => event.geojson ?? "").join("");
  const catalog = events.flatMap((event) => event.catalog?.grids ?? []);
  return { trips, stationLoads, zones, geojson, catalog, summary };
}

/** Returns a tile's top left cell and its shape. */
export function bounds({ origin, distances, nearest }: Tile__Output) {
  const { rows = 0, cols = 0 } = distances ?? nearest ?? {};
  return { row: origin?.row ?? 0, col: origin?.col ?? 0, rows, cols };
}

/** Joins tiles in reading order, which may repeat cells, from the window's top left cell on. */
export function joinTiles(tiles: Tile__Output[], top: number, left: number): Grids {
  const last = tiles.at(-1);
  const end = last ? bounds(last) : { row: top, col: left, rows: 0, cols: 0 };
  const [rows, cols] = [end.row + end.rows - top, end.col + end.cols - left];
  const size = (grid: unknown) => (grid ? rows * cols : 0);
  const distances = new Float64Array(size(last?.distances));
  const backupDistances = new Float64Array(size(last?.backupDistances));
  const nearest = new Int32Array(size(last?.nearest));
  const backup = new Int32Array(size(last?.backup));
  const served = new Float64Array(size(last?.served));
  const access = new Float64Array(size(last?.access));

  let filled = 0;
  for (const tile of tiles) {
    // A tile is whole rows or a piece of one row, so its cells are consecutive.
    const place = bounds(tile);
    const start = (place.row - top) * cols + place.col - left;
    if (start < 0 || start > filled) {
      const problem = `the tile at row ${place.row}, column ${place.col} is astray`;
      throw new GridsolveError(status.DATA_LOSS, problem);
    }
    filled = start + place.rows * place.cols;
    if (tile.distances) distances.set(unpackDistances(tile.distances), start);
    if (tile.backupDistances) backupDistances.set(unpackDistances(tile.backupDistances), start);
    if (tile.nearest) nearest.set(unpack(tile.nearest), start);
    if (tile.backup) backup.set(unpack(tile.backup), start);
    if (tile.served) served.set(unpack(tile.served), start);
    if (tile.access) access.set(unpack(tile.access), start);
  }
  return { rows, cols, distances, nearest, backupDistances, backup, served, access };
}
