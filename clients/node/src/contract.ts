// The stubs, and the contract that they are made from.

import { fileURLToPath } from "node:url";
import { loadPackageDefinition } from "@grpc/grpc-js";
import { fromJSON } from "@grpc/proto-loader";
import protobuf from "protobufjs";
import type { ProtoGrpcType } from "../generated/solver.js";

const root = new protobuf.Root();
root.resolvePath = (_, path) => fileURLToPath(new URL(`../proto/${path}`, import.meta.url));
root.loadSync("gridsolve/v1/solver.proto").resolveAll();

// These options must match those of `npm run generate`.
const options = { longs: String, enums: String, defaults: true, oneofs: true };
const loaded = loadPackageDefinition(fromJSON(root.toJSON(), options)) as unknown as ProtoGrpcType;

/** The bare gRPC stub, for callers that read a coverage's tiles one by one. */
export const SolverService: ProtoGrpcType["gridsolve"]["v1"]["SolverService"] =
  loaded.gridsolve.v1.SolverService;

/** Returns the contract's description of one of its messages. */
export function messageType(name: string): protobuf.Type {
  return root.lookupType(`gridsolve.v1.${name}`);
}
