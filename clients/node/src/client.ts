// The three calls.

import * as grpc from "@grpc/grpc-js";
import type { ComputeCoverageRequest } from "../generated/gridsolve/v1/ComputeCoverageRequest.js";
import type { ComputeCoverageResponse__Output } from "../generated/gridsolve/v1/ComputeCoverageResponse.js";
import type { PlayGridGameRequest } from "../generated/gridsolve/v1/PlayGridGameRequest.js";
import type { PlayGridGameResponse__Output } from "../generated/gridsolve/v1/PlayGridGameResponse.js";
import type { SolverServiceClient } from "../generated/gridsolve/v1/SolverService.js";
import type { SpreadStonesRequest } from "../generated/gridsolve/v1/SpreadStonesRequest.js";
import type { SpreadStonesResponse__Output } from "../generated/gridsolve/v1/SpreadStonesResponse.js";
import { Attempts } from "./attempts.js";
import { channelOptions, connected, isLocal } from "./channel.js";
import { check } from "./check.js";
import { SolverService } from "./contract.js";
import type { Coverage } from "./coverage.js";
import { GridsolveError, translate } from "./errors.js";
import { CoverageCall } from "./stream.js";

export interface ClientOptions {
  /** The default is no TLS. `grpc.credentials.createSsl()` trusts the public authorities. */
  credentials?: grpc.ChannelCredentials;
  /** A bearer token. Beyond loopback it needs TLS. */
  token?: string;
  /** Lets the token travel beyond loopback without TLS. */
  allowPlaintextToken?: boolean;
  /** How often to retry in a row while no server is available. The default is 7. */
  retries?: number;
  /** Options of grpc-js, which override this package's. */
  channelOptions?: grpc.ChannelOptions;
}

export interface CallOptions {
  /** How long the call may take, retries included. The default is no limit. */
  timeoutMs?: number;
  /** Ends the call, and the server's work on it. */
  signal?: AbortSignal;
}

export interface CoverageOptions extends CallOptions {
  /** Is called with the fraction done, which rises to 1. */
  onProgress?: (done: number) => void;
}

/** A connection to the service. A call that fails rejects with a `GridsolveError`. */
export class Client {
  readonly #stub: SolverServiceClient;
  readonly #metadata = new grpc.Metadata();
  readonly #retries: number;

  /** The address is "host:port", "unix:PATH" or any other gRPC target. */
  constructor(address = "127.0.0.1:50051", options: ClientOptions = {}) {
    const credentials = options.credentials ?? grpc.credentials.createInsecure();
    const isPrivate = credentials._isSecure() || isLocal(address);
    if (options.token && !isPrivate && !options.allowPlaintextToken) {
      throw new GridsolveError(
        grpc.status.UNAUTHENTICATED,
        "the token would travel beyond loopback without TLS; use TLS, or set allowPlaintextToken",
      );
    }
    const all = { ...channelOptions(address), ...options.channelOptions };
    this.#stub = new SolverService(address, credentials, all);
    if (options.token) this.#metadata.set("authorization", `Bearer ${options.token}`);
    this.#retries = options.retries ?? 7;
  }

  /** Finds the cheapest way to bring stones into a wanted arrangement. */
  async spreadStones(
    request: SpreadStonesRequest,
    options: CallOptions = {},
  ): Promise<SpreadStonesResponse__Output> {
    check("SpreadStonesRequest", request);
    return this.#unary(options, (deadline, done) =>
      this.#stub.spreadStones(request, this.#metadata, { deadline }, done),
    );
  }

  /** Plays the grid game perfectly. */
  async playGridGame(
    request: PlayGridGameRequest,
    options: CallOptions = {},
  ): Promise<PlayGridGameResponse__Output> {
    check("PlayGridGameRequest", request);
    return this.#unary(options, (deadline, done) =>
      this.#stub.playGridGame(request, this.#metadata, { deadline }, done),
    );
  }

  /** Finds every cell's distance to the nearest station. A stream that breaks is resumed. */
  async computeCoverage(
    request: ComputeCoverageRequest,
    options: CoverageOptions = {},
  ): Promise<Coverage> {
    check("ComputeCoverageRequest", request);
    const attempts = this.#attempts(options);
    const send = (part: ComputeCoverageRequest) => this.#stream(part, attempts);
    return new CoverageCall(request, send, attempts, options.onProgress).run();
  }

  /** Closes the connection. */
  close(): void {
    this.#stub.close();
  }

  #attempts({ timeoutMs = Number.POSITIVE_INFINITY, signal }: CallOptions): Attempts {
    signal?.throwIfAborted();
    return new Attempts(this.#retries, Date.now() + timeoutMs, signal);
  }

  async #unary<T>(
    options: CallOptions,
    start: (deadline: number, done: grpc.requestCallback<T>) => grpc.ClientUnaryCall,
  ): Promise<T> {
    const attempts = this.#attempts(options);
    for (;;) {
      try {
        await connected(this.#stub.getChannel(), attempts.deadline, attempts.signal);
        return await new Promise<T>((resolve, reject) => {
          const call = start(attempts.deadline, (error, response) => {
            const failure = judge(error);
            return failure ? reject(failure) : resolve(response as T);
          });
          const judge = watch(call, attempts.signal);
        });
      } catch (error) {
        await attempts.backOff(error);
      }
    }
  }

  async *#stream(
    request: ComputeCoverageRequest,
    { deadline, signal }: Attempts,
  ): AsyncIterable<ComputeCoverageResponse__Output> {
    await connected(this.#stub.getChannel(), deadline, signal);
    const call = this.#stub.computeCoverage(request, this.#metadata, { deadline });
    const judge = watch(call, signal);
    let failure: GridsolveError | undefined;
    try {
      for await (const event of call) {
        failure = judge(null);
        if (failure) break;
        yield event;
      }
    } catch (error) {
      failure = judge(error as grpc.ServiceError);
    } finally {
      // Cancelling a call that is still open raises one more error, which nobody needs.
      call.on("error", () => {}).cancel();
    }
    if (failure) throw failure;
  }
}

/**
 * Ties a call to a signal, and returns a function that gives the error, if any, for its outcome.
 *
 * A server older than 0.3 is refused, since it ignores the fields that it does not know.
 */
function watch(
  call: grpc.ClientUnaryCall | grpc.ClientReadableStream<unknown>,
  signal: AbortSignal | undefined,
): (error: grpc.ServiceError | null) => GridsolveError | undefined {
  const cancel = () => call.cancel();
  if (signal?.aborted) cancel();
  signal?.addEventListener("abort", cancel);
  call.on("status", () => signal?.removeEventListener("abort", cancel));
  let headers: grpc.Metadata | undefined;
  call.on("metadata", (received: grpc.Metadata) => {
    headers = received;
  });
  return (error) => {
    const judged = !error || error.code === grpc.status.INVALID_ARGUMENT;
    const name = "gridsolve-version";
    const release = headers?.get(name)[0] ?? error?.metadata.get(name)[0] ?? "0";
    if (judged && String(release).localeCompare("0.3", "en", { numeric: true }) < 0) {
      const problem = "the server is older than gridsolve 0.3; upgrade it";
      return new GridsolveError(grpc.status.UNIMPLEMENTED, problem);
    }
    return error ? translate(error) : undefined;
  };
}
