// clients/tests/test_languages.py runs these tests, against the relay in clients/tests/faults.py.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { credentials, status } from "@grpc/grpc-js";
import type { ComputeCoverageRequest } from "../generated/gridsolve/v1/ComputeCoverageRequest.js";
import { Client, pack, unpack } from "../src/index.js";

const address = process.env.GRIDSOLVE_RELAY;
assert(address, "GRIDSOLVE_RELAY is not set; run clients/tests/test_languages.py");
// Nothing listens here, and no call to loopback may go through it.
process.env.http_proxy = "http://127.0.0.1:1";
process.env.no_proxy = "";

const clients: Client[] = [];
after(() => {
  for (const client of clients) client.close();
});

/** Returns a client whose calls, in turn, meet the faults that are listed. */
function connect(faults = "", retries?: number) {
  const client = new Client(address, { token: `${randomUUID()}:${faults}`, retries });
  clients.push(client);
  return client;
}

const openGround = (rows: number, cols: number) => ({ rows, cols, sparse: {} });
const game = { points: pack(2, 3, [2, 5, 4, 1, 5, 1]) };

test("every cell type reaches the server, from anywhere in its buffer", async () => {
  for (const cells of [
    Uint8Array.of(9, 0, 200, 200, 0),
    Int8Array.of(9, 0, 100, 100, 0),
    Uint16Array.of(9, 0, 60_000, 60_000, 0),
    Uint32Array.of(9, 0, 4e9, 4e9, 0),
    Int16Array.of(9, 0, 300, 300, 0),
    Int32Array.of(9, 0, 70_000, 70_000, 0),
    BigInt64Array.of(9n, 0n, 2n ** 60n + 1n, 2n ** 60n + 1n, 0n),
    Float32Array.of(9, 0, 1000, 1000, 0),
    Float64Array.of(9, 0, 1e15, 1e15, 0),
  ]) {
    const answer = await connect().playGridGame({ points: pack(2, 2, cells.subarray(1)) });
    assert.equal(answer.secondRobotPoints, String(cells[2]));
  }
});

test("a grid unpacks from each form", async () => {
  for (const stones of [
    pack(1, 3, [3, 0, 0]),
    { rows: 1, cols: 3, values: [3, 0, 0] },
    { rows: 1, cols: 3, sparse: { rowIndices: [0], colIndices: [0], values: [3] } },
  ]) {
    const { potentials } = await connect().spreadStones({ stones, includePotentials: true });
    assert(potentials);
    const steps = Array.from(unpack(potentials), (value, i) => value + i);
    assert.deepEqual(steps, Array(3).fill(steps[0]));
  }
});

test("cells that are not reached are infinite in every type", async () => {
  const types = ["UINT8", "UINT16", "UINT32", "INT16", "INT32", "INT64", "FLOAT32"] as const;
  for (const type of ["UNSPECIFIED" as const, ...types]) {
    const request = { city: pack(1, 3, [0, 1, 3]), distanceType: `CELL_TYPE_${type}` as const };
    const { distances } = await connect().computeCoverage(request);
    assert.deepEqual([...distances], [1, 0, Number.POSITIVE_INFINITY]);
  }
});

test("a refusal names its field and is not retried", async () => {
  const call = connect("pass,cut0", 1).spreadStones({ stones: pack(1, 2, [1, -4]) });
  await assert.rejects(call, { code: status.INVALID_ARGUMENT, field: "stones", message: /-4/ });
});

test("a misspelt field or enum value is refused", async () => {
  const city = pack(1, 2, [1, 0]);
  for (const [field, request] of Object.entries({
    cell_size: { city, cell_size: { width: 2, height: 2 } },
    metric: { city, metric: "octile" },
    "stations.column": { city, stations: [{ row: 0, delay: 1 }, { column: 1 }] },
  })) {
    const call = connect().computeCoverage(request as ComputeCoverageRequest);
    await assert.rejects(call, { code: status.INVALID_ARGUMENT, field });
  }
});

test("retries are counted", async () => {
  await assert.rejects(connect("cut0,cut0", 1).playGridGame(game), { code: status.UNAVAILABLE });
  assert.equal((await connect("cut0,cut0", 2).playGridGame(game)).secondRobotPoints, "4");
});

test("a timeout or a signal ends a wait that the server asked for", async () => {
  const late = connect("busy").playGridGame(game, { timeoutMs: 5000 });
  await assert.rejects(late, { code: status.DEADLINE_EXCEEDED });
  const signal = AbortSignal.timeout(300);
  await assert.rejects(connect("busy").playGridGame(game, { signal }), /abort/);
});

test("a signal ends a stream", async () => {
  const stop = new AbortController();
  const call = connect().computeCoverage(
    { city: openGround(9000, 9000), stations: [{}] },
    { signal: stop.signal, onProgress: () => stop.abort() },
  );
  await assert.rejects(call, { name: "AbortError" });
});

test("what is not exactly a value of its field is refused", async () => {
  const city = pack(1, 9, Array(9).fill(0));
  for (const [field, part] of [
    ...[Number.NaN, "abc", 2 ** 32 + 5, 0.5, true].map((row) => [
      "stations.row",
      { stations: [{ row }] },
    ]),
    ["stations", { stations: [null] }],
    ["stations", { stations: [[0, 5]] }],
    ["stations", { stations: { row: 0 } }],
    ["thresholds", { thresholds: [1, null] }],
    ["distance_limit", { distanceLimit: "" }],
    ["omit_distances", { omitDistances: "false" }],
    ["metric", { metric: "toString" }],
    ["weights.packed.data", { weights: { packed: { data: Float64Array.of(1) } } }],
    ["land_cover.speeds.value", { landCover: { speeds: [{ value: "9223372036854775808" }] } }],
    ["changes.cost", { changes: [{ close: true, cost: 1 }] }],
  ] as [string, object][]) {
    const refusal = { code: status.INVALID_ARGUMENT, field, message: /must be|only one/ };
    await assert.rejects(connect().computeCoverage({ city, ...part }), refusal);
  }
  assert.throws(() => pack(1, 2, [1, null] as number[]), /cell 1 is null/);
});

test("a pushback is heeded", async () => {
  const late = connect("pushback").playGridGame(game, { timeoutMs: 5000 });
  await assert.rejects(late, { code: status.DEADLINE_EXCEEDED });
  await assert.rejects(connect("never").playGridGame(game), { code: status.UNAVAILABLE });
});

test("an old server is refused", async () => {
  for (const fault of ["old", "unnamed"]) {
    await assert.rejects(connect(fault).playGridGame(game), { code: status.UNIMPLEMENTED });
    const call = connect(fault).computeCoverage({ city: openGround(1, 1) });
    await assert.rejects(call, { code: status.UNIMPLEMENTED });
  }
});

test("a token goes beyond loopback without TLS only if that is allowed", () => {
  // No call is made, so nothing is looked up or connected to.
  for (const far of [
    "a.invalid:1",
    "ipv4:127.0.0.1:1,192.0.2.1:1",
    "dns://127.0.0.1:53/a.invalid",
  ]) {
    assert.throws(() => new Client(far, { token: "secret" }), /allowPlaintextToken/);
    new Client(far, { token: "secret", allowPlaintextToken: true }).close();
    new Client(far, { token: "secret", credentials: credentials.createSsl() }).close();
  }
});

test("a server that freezes is given up", async () => {
  const client = new Client(process.env.GRIDSOLVE_FREEZING);
  clients.push(client);
  const call = client.playGridGame({ points: { name: "freeze" } }, { timeoutMs: 60_000 });
  await assert.rejects(call, { code: status.UNAVAILABLE });
});

test("the catalog lists the held grids", async () => {
  const { catalog } = await connect("late").computeCoverage({ listGrids: true });
  assert.deepEqual(
    catalog.map(({ name }) => name),
    ["town"],
  );
});

test("every part of a map's answer survives a break", async () => {
  const request = JSON.parse(readFileSync("../tests/map_request.json", "utf8"));
  const parts = async (faults: string) => {
    const { geojson, matrix, trips, served, access } =
      await connect(faults).computeCoverage(request);
    return { geojson, matrix, trips, served, access };
  };
  const whole = await parts("");
  assert.equal(JSON.parse(whole.geojson).type, "FeatureCollection");
  assert.equal(whole.matrix.length, request.destinations.length);
  assert.equal(whole.served.length, request.costs.rows * request.costs.cols);
  for (const faults of ["cut2,nositing", "late", "split", "midmatrix,midmatrix", "midgeojson"]) {
    assert.deepEqual(await parts(faults), whole, faults);
  }
});

test("a broken stream resumes in its window", async () => {
  // The second shape's rows come in pieces.
  for (const [rows, cols] of [
    [900, 1000],
    [3, 400_000],
  ] as const) {
    const fractions: number[] = [];
    const answer = await connect("cut1,reset4,cut4").computeCoverage(
      {
        city: openGround(rows + 9, cols + 7),
        stations: [{}],
        window: { row: 5, col: 7, rows },
        distanceType: "CELL_TYPE_FLOAT64",
        includeNearest: true,
      },
      { onProgress: (done) => fractions.push(done) },
    );
    assert.deepEqual([answer.rows, answer.cols, answer.nearest.length], [rows, cols, rows * cols]);
    assert.equal(answer.summary.cells?.count, String(answer.distances.length));
    assert(answer.distances.every((value, i) => value === 12 + Math.floor(i / cols) + (i % cols)));
    assert(fractions.every((done, i) => done >= (fractions[i - 1] ?? 0)));
    assert.equal(fractions.at(-1), 1);
  }
});

test("a stream that advances survives more breaks than retries", async () => {
  const { distances } = await connect("cut1,cut1,cut1", 1).computeCoverage({
    city: openGround(1000, 1000),
    stations: [{}],
    metric: "METRIC_OCTILE",
  });
  assert.equal(distances[999_000], 999);
});

test("sites are chosen once, and every list comes once", async () => {
  const request = {
    city: openGround(400, 400),
    stations: [{}],
    siting: {
      count: 1,
      radius: 9,
      candidates: [
        { row: 1, col: 1 },
        { row: 300, col: 200, delay: 0.5 },
      ],
    },
    destinations: [{ row: 3, col: 4 }],
    includeRoutes: true,
    includeNearest: true,
    includeBackup: true,
    includeStationLoads: true,
  };
  const sent = structuredClone(request);
  const whole = await connect().computeCoverage(request);
  assert.equal(whole.distances[300 * 400 + 200], 0.5);
  assert.equal(whole.backupDistances[300 * 400 + 200], 500);
  for (const faults of ["cut1,nositing", "cut2,nositing", "late,nositing", "split"]) {
    assert.deepEqual(await connect(faults).computeCoverage(request), whole, faults);
  }
  assert.deepEqual(request, sent);
});
