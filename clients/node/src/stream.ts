// A coverage stream that outlives the connections that carry it.
//
// A stream that breaks is resumed at the last row that arrived, of the tiles or of the matrix, with
// the sites that were chosen. Its totals and its GeoJSON would cover only the rows from there, so
// one more call, with no tiles, fetches them.

import type { ComputeCoverageRequest } from "../generated/gridsolve/v1/ComputeCoverageRequest.js";
import type { ComputeCoverageResponse__Output } from "../generated/gridsolve/v1/ComputeCoverageResponse.js";
import type { MatrixRow__Output } from "../generated/gridsolve/v1/MatrixRow.js";
import type { Sites__Output } from "../generated/gridsolve/v1/Sites.js";
import type { Tile__Output } from "../generated/gridsolve/v1/Tile.js";
import type { Attempts } from "./attempts.js";
import { bounds, type Coverage, joinTiles, joinTotals, type Totals } from "./coverage.js";

// The share of the remaining progress that a resumed stream takes, leaving some for the totals.
const RESUMED_SHARE = 0.8;

type Send = (request: ComputeCoverageRequest) => AsyncIterable<ComputeCoverageResponse__Output>;

/** The attempts at one coverage, and what they have brought so far. */
export class CoverageCall {
  #request: ComputeCoverageRequest;
  readonly #top: number;
  /** The lowest row of which a cell has arrived, or the window's first. */
  #row: number;
  readonly #tiles: Tile__Output[] = [];
  #hasAllTiles = false;
  /** Only its last row may be unfinished. */
  readonly #matrix: MatrixRow__Output[] = [];
  #sites?: Sites__Output;
  #addedThreshold = false;
  #done = 0;

  constructor(
    request: ComputeCoverageRequest,
    private readonly send: Send,
    private readonly attempts: Attempts,
    private readonly onProgress?: (done: number) => void,
  ) {
    const typed = request.distanceType && request.distanceType !== "CELL_TYPE_UNSPECIFIED";
    this.#request =
      typed || request.listGrids
        ? request
        : { ...request, distanceType: "CELL_TYPE_FLOAT64", narrowTiles: true };
    this.#top = this.#row = request.window?.row ?? 0;
  }

  async run(): Promise<Coverage> {
    for (;;) {
      const totals = await this.#attempt().catch((error) => this.attempts.backOff(error));
      if (totals) return this.#finish(totals);
    }
  }

  /** Reads one stream. It returns no totals if that stream was for only a part. */
  async #attempt(): Promise<Totals | undefined> {
    if (this.#matrix.at(-1)?.continues) this.#matrix.pop();
    const [request, resumed] = this.#remainder();
    const start = this.#done;
    const share = (1 - start) * (resumed ? RESUMED_SHARE : 1);
    const rest: ComputeCoverageResponse__Output[] = [];
    for await (const event of this.send(request)) {
      if (event.tile) {
        this.#addTile(event.tile);
      } else if (event.sites) {
        this.#keepSites(event.sites);
      } else if (event.progress) {
        const fraction = Number(event.progress.done) / Number(event.progress.total);
        if (fraction < 1) this.#report(start + share * fraction);
      } else {
        this.#hasAllTiles ||= event.event !== undefined;
        for (const row of event.matrixRows?.rows ?? []) this.#addMatrixRow(row);
        rest.push(event);
      }
    }
    const totals = joinTotals(rest);
    return resumed ? undefined : totals;
  }

  /** Returns the request for what is still missing, and whether that is only a part. */
  #remainder(): [ComputeCoverageRequest, boolean] {
    const { window, destinations = [] } = this.#request;
    const part = { features: null, includeRoutes: false, includeStationLoads: false };
    if (this.#request.listGrids) return [this.#request, false];
    if (this.#hasAllTiles) {
      const request = { ...this.#request, omitDistances: true, includeNearest: false };
      const rest = destinations.slice(this.#matrix.length);
      if (this.#matrix.length === 0) return [request, false];
      if (rest.length === 0) return [{ ...request, matrix: null }, false];
      return [{ ...request, ...part, destinations: rest }, true];
    }
    if (this.#row === this.#top) return [this.#request, false];
    const rows = window?.rows && window.rows - (this.#row - this.#top);
    const below = { ...window, row: this.#row, rows };
    return [{ ...this.#request, ...part, window: below, destinations: [], matrix: null }, true];
  }

  #addMatrixRow(row: MatrixRow__Output): void {
    const start = this.#matrix.at(-1);
    if (start?.continues) {
      start.stations = start.stations.concat(row.stations);
      start.distances = start.distances.concat(row.distances);
      start.continues = row.continues;
    } else {
      // A resumed stream numbers its rows from 0.
      row.destination = this.#matrix.length;
      this.#matrix.push(row);
    }
    if (!row.continues) this.attempts.advanced();
  }

  #addTile(tile: Tile__Output): void {
    this.#tiles.push(tile);
    const { row, rows } = bounds(tile);
    if (row + rows - 1 > this.#row) {
      this.#row = row + rows - 1;
      this.attempts.advanced();
    }
  }

  /** Makes later attempts ask about these sites: another server might choose others. */
  #keepSites(sites: Sites__Output): void {
    const { siting, stations = [], thresholds, ...rest } = this.#request;
    const chosen = sites.positions.map(({ row, col }, i) => {
      const { delay, capacity } = siting?.candidates?.[Number(sites.candidateIndices[i])] ?? {};
      return { row, col, delay, capacity };
    });
    this.#sites = sites;
    // Siting brings `demand` with it. A threshold does too, and changes nothing else.
    this.#addedThreshold = !thresholds?.length;
    this.#request = {
      ...rest,
      stations: stations.concat(chosen),
      thresholds: this.#addedThreshold ? [0] : thresholds,
    };
  }

  #report(done: number): void {
    this.#done = done;
    this.onProgress?.(done);
  }

  #finish(totals: Totals): Coverage {
    if (this.#addedThreshold) {
      const { summary, zones, stationLoads } = totals;
      const demands = [summary, ...zones, ...stationLoads].map(({ demand }) => demand);
      for (const demand of demands.concat(stationLoads.map(({ ifClosed }) => ifClosed))) {
        if (demand) demand.within = [];
      }
    }
    const grids = joinTiles(this.#tiles, this.#top, this.#request.window?.col ?? 0);
    this.#report(1);
    return { ...grids, ...totals, sites: this.#sites, matrix: this.#matrix };
  }
}
