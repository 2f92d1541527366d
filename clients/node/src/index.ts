// A client for the gridsolve service. Start with `Client`.
//
// Requests and responses are the contract's messages as plain objects: fields in camel case, enum
// values by name, and 64-bit integers as strings. Their types are in "gridsolve-client/v1/NAME".

export { type CallOptions, Client, type ClientOptions, type CoverageOptions } from "./client.js";
export { SolverService } from "./contract.js";
export type { Coverage } from "./coverage.js";
export { GridsolveError } from "./errors.js";
export { type Cells, pack, unpack } from "./grid.js";
