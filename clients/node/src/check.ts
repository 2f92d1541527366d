// Refuses what is not exactly a value of its field. The stub would drop it or turn it into another.

import { status } from "@grpc/grpc-js";
import protobuf from "protobufjs";
import { messageType } from "./contract.js";
import { GridsolveError } from "./errors.js";

const REAL = /^(-?(\d+(\.\d+)?([eE][-+]?\d+)?|Infinity)|NaN)$/;
const BASE64 = /^[A-Za-z0-9+/]*={0,2}$/;

function isInt64(value: unknown): boolean {
  if (typeof value !== "string") {
    const isLong = (value as { __isLong__?: boolean } | null)?.__isLong__;
    return isLong ? isInt64(String(value)) : Number.isSafeInteger(value);
  }
  return /^-?\d{1,19}$/.test(value) && BigInt.asIntN(64, BigInt(value)) === BigInt(value);
}

/** For each type of the contract's, what it is called and how to tell a value of it. */
const SCALARS: Record<string, [string, (value: unknown) => boolean]> = {
  bool: ["true or false", (value) => typeof value === "boolean"],
  bytes: [
    "a Uint8Array",
    (value) =>
      value instanceof Uint8Array ||
      (typeof value === "string" && value.length % 4 === 0 && BASE64.test(value)),
  ],
  double: [
    "a number",
    (value) => typeof value === "number" || (typeof value === "string" && REAL.test(value)),
  ],
  int32: [
    "a whole number of 32 bits",
    (value) => typeof value === "number" && (value | 0) === value,
  ],
  int64: ["a whole number of 64 bits, as a string if it is past 2^53", isInt64],
  string: ["a string", (value) => typeof value === "string"],
};

/** Throws unless `request` is a message of the named type. */
export function check(typeName: string, request: unknown): void {
  checkMessage(messageType(typeName), request, "");
}

function refuse(path: string, problem: string): never {
  throw new GridsolveError(status.INVALID_ARGUMENT, problem, path || undefined);
}

function refuseValue(path: string, value: unknown, wanted: string): never {
  const shown = typeof value === "string" ? JSON.stringify(value) : String(value);
  refuse(path, `${path || "the request"} is ${shown.slice(0, 40)}; it must be ${wanted}`);
}

function checkMessage(type: protobuf.Type, message: unknown, path: string): void {
  if (typeof message !== "object" || message === null || Symbol.iterator in message) {
    refuseValue(path, message, `a ${type.name}, as a plain object`);
  }
  const chosen = new Set<protobuf.OneOf>();
  for (const [name, value] of Object.entries(message)) {
    // A message from an answer also names which of its optional fields are set.
    if (value === undefined || value === null || Object.hasOwn(type.oneofs ?? {}, name)) continue;
    const spelt = name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
    const inner = path ? `${path}.${spelt}` : spelt;
    const field = Object.hasOwn(type.fields, name) ? type.fields[name] : undefined;
    if (!field) refuse(inner, `${type.name} has no field ${name}; names are in camel case`);
    if (field.partOf && chosen.size === chosen.add(field.partOf).size) {
      refuse(inner, `${type.name} takes only one of ${field.partOf.oneof.join(", ")}`);
    }
    if (field.repeated && !Array.isArray(value)) refuseValue(inner, value, "an array");
    for (const item of field.repeated ? value : [value]) checkValue(field, item, inner);
  }
}

function checkValue(field: protobuf.Field, value: unknown, path: string): void {
  const kind = field.resolvedType;
  if (kind instanceof protobuf.Type) {
    checkMessage(kind, value, path);
  } else if (kind instanceof protobuf.Enum) {
    const known: unknown[] = Object.entries(kind.values).flat();
    if (!known.includes(value)) {
      refuseValue(path, value, `one of ${Object.keys(kind.values).join(", ")}`);
    }
  } else {
    const [wanted, fits] = SCALARS[field.type] ?? [field.type, () => false];
    if (!fits(value)) refuseValue(path, value, wanted);
  }
}
