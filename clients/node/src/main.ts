// Calls each of gridsolve's three methods. Usage: npm run build && npm start [HOST:PORT]

import { fileURLToPath } from "node:url";
import * as grpc from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";
import protobuf from "protobufjs";
import type { ComputeCoverageResponse__Output } from "../generated/gridsolve/v1/ComputeCoverageResponse.js";
import type { PlayGridGameResponse__Output } from "../generated/gridsolve/v1/PlayGridGameResponse.js";
import type { SpreadStonesResponse__Output } from "../generated/gridsolve/v1/SpreadStonesResponse.js";
import type { ProtoGrpcType } from "../generated/solver.js";

// These options must match those of `npm run generate`. Its types matter: at run time, a field
// name in the wrong case or an unknown enum name is dropped without a word.
const contract = loadSync("gridsolve/v1/solver.proto", {
  includeDirs: [fileURLToPath(new URL("../../../../proto", import.meta.url))],
  longs: String,
  enums: String,
  defaults: true,
  oneofs: true,
});
const { gridsolve } = grpc.loadPackageDefinition(contract) as unknown as ProtoGrpcType;

const client = new gridsolve.v1.SolverService(
  process.argv[2] ?? "127.0.0.1:50051",
  grpc.credentials.createInsecure(),
  // The default of 64 KiB slows large answers down.
  { "grpc-node.flow_control_window": 4 << 20 },
);
// The deadline travels with each call, and the server abandons the work when it passes.
const options = { deadline: Date.now() + 60_000 };

/** Turns a unary call into a promise. */
function unary<T>(start: (callback: grpc.requestCallback<T>) => void): Promise<T> {
  return new Promise((resolve, reject) =>
    start((error, response) => (response ? resolve(response) : reject(error))),
  );
}

function spreadStones(rows: number, cols: number, values: number[]) {
  return unary<SpreadStonesResponse__Output>((callback) =>
    client.spreadStones({ stones: { rows, cols, values } }, options, callback),
  );
}

function playGridGame(rows: number, cols: number, values: number[]) {
  return unary<PlayGridGameResponse__Output>((callback) =>
    client.playGridGame({ points: { rows, cols, values } }, options, callback),
  );
}

/** Sends a city of one byte a cell, and assembles its distances from the tiles. */
async function coverage(rows: number, cols: number, city: Uint8Array) {
  const stream: AsyncIterable<ComputeCoverageResponse__Output> = client.computeCoverage(
    {
      city: { rows, cols, packed: { cellType: "CELL_TYPE_UINT8", data: city } },
      distanceType: "CELL_TYPE_UINT16",
    },
    options,
  );
  const distances = new Uint16Array(rows * cols);
  // Received bytes may start at an odd address, where a Uint16Array cannot, so copy them as
  // bytes. They are little-endian, like x86 and Arm.
  const bytes = new Uint8Array(distances.buffer);
  let totals: ComputeCoverageResponse__Output["summary"];

  // A stream can fail after some tiles, and then this loop throws.
  for await (const { tile, progress, summary } of stream) {
    if (tile?.origin && tile.distances?.packed) {
      // A tile is whole rows or a piece of one row, so its cells are consecutive.
      const { row = 0, col = 0 } = tile.origin;
      bytes.set(tile.distances.packed.data, 2 * (row * cols + col));
    } else if (progress) {
      const percent = Math.round((100 * Number(progress.done)) / Number(progress.total));
      process.stderr.write(`\rcoverage ${String(percent).padStart(3)}%`);
    } else if (summary) {
      totals = summary;
    }
  }
  process.stderr.write("\n");
  return { distances, summary: totals };
}

// grpc-js leaves an error's details undecoded. These are the fields of google.rpc's messages that
// lead to the field at fault.
const details = protobuf.parse(`
  syntax = "proto3";
  message Status { repeated Detail details = 3; }
  message Detail { string type_url = 1; bytes value = 2; }
  message BadRequest { repeated Violation field_violations = 1; }
  message Violation { string field = 1; }
`).root;

function decode<T>(type: string, bytes: Uint8Array): T {
  return details.lookupType(type).decode(bytes) as T;
}

function refusedFields(error: grpc.ServiceError): string[] {
  type Status = { details: { typeUrl: string; value: Uint8Array }[] };
  type BadRequest = { fieldViolations: { field: string }[] };
  return error.metadata
    .get("grpc-status-details-bin")
    .flatMap((status) => decode<Status>("Status", status as Buffer).details)
    .filter((detail) => detail.typeUrl.endsWith("/google.rpc.BadRequest"))
    .flatMap((detail) => decode<BadRequest>("BadRequest", detail.value).fieldViolations)
    .map((violation) => violation.field);
}

try {
  // 64-bit integers arrive as strings, which lose no digits. BigInt() computes with them.
  console.log(`moves: ${(await spreadStones(3, 3, [3, 0, 0, 0, 1, 1, 0, 2, 2])).totalMoves}`);
  console.log(`points: ${(await playGridGame(2, 3, [2, 5, 4, 1, 5, 1])).secondRobotPoints}`);

  const [rows, cols] = [1500, 2000];
  const city = new Uint8Array(rows * cols).map((_, cell) => (cell % 10_007 === 0 ? 1 : 0));
  const { distances, summary } = await coverage(rows, cols, city);
  const checksum = distances.reduce((sum, distance) => (sum * 31 + distance) % 1_000_003, 0);
  console.log(`stations: ${summary?.stations}\nchecksum: ${checksum}`);

  await spreadStones(1, 2, [1, -4]).catch((error: grpc.ServiceError) => {
    if (error.code !== grpc.status.INVALID_ARGUMENT) throw error;
    for (const field of refusedFields(error)) console.log(`refused ${field}: ${error.details}`);
  });
} finally {
  client.close();
}
