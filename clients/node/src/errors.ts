// Errors, and their translation from gRPC's statuses.

import { type Metadata, type ServiceError, status } from "@grpc/grpc-js";
import protobuf from "protobufjs";

/** The `retryDelayMs` of a call that is not to be tried again. */
export const NO_RETRY = Number.POSITIVE_INFINITY;

/** A call failed. */
export class GridsolveError extends Error {
  override name = "GridsolveError";

  constructor(
    /** The gRPC status. */
    readonly code: status,
    message: string,
    /** The request's field at fault, as the contract names it, if there is one. */
    readonly field?: string,
    /** How long the server asked its caller to wait; Infinity for no retry. */
    readonly retryDelayMs = 0,
  ) {
    super(message);
  }
}

// grpc-js leaves an error's details undecoded. These are the parts of google.rpc that are needed.
const details = protobuf.parse(`
  syntax = "proto3";
  message Status { repeated Detail details = 3; }
  message Detail { string type_url = 1; bytes value = 2; }
  message BadRequest { repeated Violation field_violations = 1; }
  message Violation { string field = 1; }
  message RetryInfo { Duration retry_delay = 1; }
  message Duration { uint32 seconds = 1; int32 nanos = 2; }
`).root;
type Status = { details: { typeUrl: string; value: Uint8Array }[] };
type BadRequest = { fieldViolations: { field: string }[] };
type RetryInfo = { retryDelay: { seconds: number; nanos: number } | null };

function detail<T>(trailers: Metadata, type: string): T | undefined {
  const decode = <U>(name: string, bytes: Uint8Array) =>
    details.lookupType(name).decode(bytes) as U;
  const found = trailers
    .get("grpc-status-details-bin")
    .flatMap((bytes) => decode<Status>("Status", bytes as Buffer).details)
    .find(({ typeUrl }) => typeUrl.endsWith(`/google.rpc.${type}`));
  return found && decode<T>(type, found.value);
}

/** Returns the error that stands for a call that failed, and that its caller did not cancel. */
export function translate({ code, details: message, metadata }: ServiceError): GridsolveError {
  // A stream is reset by a proxy that lost its replica, or by a server whose reader paused.
  const reset = code === status.CANCELLED || message.includes("RST_STREAM");
  const delay = detail<RetryInfo>(metadata, "RetryInfo")?.retryDelay;
  // Any pushback but a count asks for no retry.
  const pushback = String(metadata.get("grpc-retry-pushback-ms")[0] ?? 0);
  const pushbackMs = /^\d{1,9}$/.test(pushback) ? Number(pushback) : NO_RETRY;
  return new GridsolveError(
    reset ? status.UNAVAILABLE : code,
    message,
    detail<BadRequest>(metadata, "BadRequest")?.fieldViolations[0]?.field,
    Math.max(pushbackMs, delay ? delay.seconds * 1e3 + delay.nanos / 1e6 : 0),
  );
}
