// Errors, and when to try again after one.

import { setTimeout as sleep } from "node:timers/promises";
import { type Metadata, type ServiceError, status } from "@grpc/grpc-js";
import protobuf from "protobufjs";

/** A call failed. */
export class GridsolveError extends Error {
  override name = "GridsolveError";

  constructor(
    /** The gRPC status. */
    readonly code: status,
    message: string,
    /** The request's field at fault, as the contract names it, if there is one. */
    readonly field?: string,
    /** How long the server asked its caller to wait. */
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
  return new GridsolveError(
    reset ? status.UNAVAILABLE : code,
    message,
    detail<BadRequest>(metadata, "BadRequest")?.fieldViolations[0]?.field,
    delay ? delay.seconds * 1e3 + delay.nanos / 1e6 : 0,
  );
}

const FIRST_BACKOFF_MS = 100;
const LONGEST_BACKOFF_MS = 5000;

/** One call's deadline and backoff, across all of its attempts. */
export class Attempts {
  #failures = 0;

  constructor(
    private readonly retries: number,
    readonly deadline: number,
    readonly signal?: AbortSignal,
  ) {}

  /** Forgives past failures, so that a long stream survives any number of separate breaks. */
  advanced(): void {
    this.#failures = 0;
  }

  /** Waits until the next attempt is due, or throws if there is to be none. */
  async backOff(error: unknown): Promise<void> {
    this.signal?.throwIfAborted();
    const transient = error instanceof GridsolveError && error.code === status.UNAVAILABLE;
    if (!transient || this.#failures >= this.retries) throw error;

    const backoff = Math.min(FIRST_BACKOFF_MS * 2 ** this.#failures++, LONGEST_BACKOFF_MS);
    const wait = error.retryDelayMs + (backoff * (1 + Math.random())) / 2;
    if (Date.now() + wait >= this.deadline) {
      const problem = `the timeout leaves no time to retry: ${error.message}`;
      throw new GridsolveError(status.DEADLINE_EXCEEDED, problem);
    }
    await sleep(wait, undefined, { signal: this.signal });
  }
}
