// The stubs, and what the contract says about a request's fields.

import { fileURLToPath } from "node:url";
import { loadPackageDefinition, status } from "@grpc/grpc-js";
import { fromJSON } from "@grpc/proto-loader";
import protobuf from "protobufjs";
import type { ProtoGrpcType } from "../generated/solver.js";
import { GridsolveError } from "./errors.js";

const root = new protobuf.Root();
root.resolvePath = (_, path) => fileURLToPath(new URL(`../proto/${path}`, import.meta.url));
root.loadSync("gridsolve/v1/solver.proto").resolveAll();

// These options must match those of `npm run generate`.
const options = { longs: String, enums: String, defaults: true, oneofs: true };
const loaded = loadPackageDefinition(fromJSON(root.toJSON(), options)) as unknown as ProtoGrpcType;

/** The bare gRPC stub, for callers that read a coverage's tiles one by one. */
export const SolverService: ProtoGrpcType["gridsolve"]["v1"]["SolverService"] =
  loaded.gridsolve.v1.SolverService;

// The highest field number that release 0.1 knew, in each part of a request that has grown since.
const LAST_OLD_FIELD: Record<string, number> = {
  ComputeCoverageRequest: 13,
  Grid: 5,
  SpreadStonesRequest: 7,
  Station: 2,
};

/**
 * Returns the path of a field that is set and that release 0.1 lacks, if there is one.
 *
 * Throws on a field or an enum value that no release has, which the stub would drop in silence.
 */
export function inspect(typeName: string, request: object): string | undefined {
  return inspectMessage(root.lookupType(`gridsolve.v1.${typeName}`), request, "");
}

function inspectMessage(type: protobuf.Type, message: object, prefix: string): string | undefined {
  let found: string | undefined;
  for (const [name, value] of Object.entries(message)) {
    // A message from an answer also names which of its optional fields are set.
    if (value === undefined || value === null || type.oneofs?.[name]) continue;
    const path = prefix + name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
    const field = type.fields[name];
    if (!field) {
      const problem = `${type.name} has no field ${name}; names are in camel case`;
      throw new GridsolveError(status.INVALID_ARGUMENT, problem, path);
    }
    if (field.id > (LAST_OLD_FIELD[type.name] ?? field.id) && isSet(field, value)) found ??= path;

    const kind = field.resolvedType;
    if (kind instanceof protobuf.Enum && !(value in kind.values || value in kind.valuesById)) {
      const problem = `${path} is ${value}; choose one of ${Object.keys(kind.values).join(", ")}`;
      throw new GridsolveError(status.INVALID_ARGUMENT, problem, path);
    }
    if (kind instanceof protobuf.Type) {
      for (const part of field.repeated ? value : [value]) {
        const inner = inspectMessage(kind, part, `${path}.`);
        found ??= inner;
      }
    }
  }
  return found;
}

function isSet(field: protobuf.Field, value: unknown): boolean {
  if (Array.isArray(value)) return value.length > 0;
  if (field.resolvedType instanceof protobuf.Enum && value === field.resolvedType.valuesById[0]) {
    return false;
  }
  return Boolean(field.partOf || value);
}
