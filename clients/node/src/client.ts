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
import { inspect, SolverService } from "./contract.js";
import type { Coverage } from "./coverage.js";
import { GridsolveError, translate } from "./errors.js";
import { CoverageCall } from "./stream.js";

export interface ClientOptions {
  /** The default is no TLS. `grpc.credentials.createSsl()` trusts the public authorities. */
  credentials?: grpc.ChannelCredentials;
  /** A bearer token. Without TLS, it travels in the clear. */
  token?: string;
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

const LOOPBACK = /^(dns:\/*|ipv[46]:)?(localhost|127(\.\d+){3}|\[::1\])(:|$)/;

/** A connection to the service. A call that fails rejects with a `GridsolveError`. */
export class Client {
  readonly #stub: SolverServiceClient;
  readonly #metadata = new grpc.Metadata();
  readonly #retries: number;

  /** The address is "host:port", "unix:PATH" or any other gRPC target. */
  constructor(address = "127.0.0.1:50051", options: ClientOptions = {}) {
    this.#stub = new SolverService(
      address,
      options.credentials ?? grpc.credentials.createInsecure(),
      {
        // The default of 64 KiB slows large answers down.
        "grpc-node.flow_control_window": 4 << 20,
        "grpc.max_receive_message_length": -1,
        "grpc.enable_http_proxy": LOOPBACK.test(address) ? 0 : 1,
        "grpc.initial_reconnect_backoff_ms": 100,
        "grpc.max_reconnect_backoff_ms": 2000,
        "grpc.service_config": JSON.stringify({ loadBalancingConfig: [{ round_robin: {} }] }),
        ...options.channelOptions,
      },
    );
    if (options.token) this.#metadata.set("authorization", `Bearer ${options.token}`);
    this.#retries = options.retries ?? 7;
  }

  /** Finds the cheapest way to bring stones into a wanted arrangement. */
  async spreadStones(
    request: SpreadStonesRequest,
    options: CallOptions = {},
  ): Promise<SpreadStonesResponse__Output> {
    return this.#unary(inspect("SpreadStonesRequest", request), options, (deadline, done) =>
      this.#stub.spreadStones(request, this.#metadata, { deadline }, done),
    );
  }

  /** Plays the grid game perfectly. */
  async playGridGame(
    request: PlayGridGameRequest,
    options: CallOptions = {},
  ): Promise<PlayGridGameResponse__Output> {
    return this.#unary(inspect("PlayGridGameRequest", request), options, (deadline, done) =>
      this.#stub.playGridGame(request, this.#metadata, { deadline }, done),
    );
  }

  /** Finds every cell's distance to the nearest station. A stream that breaks is resumed. */
  async computeCoverage(
    request: ComputeCoverageRequest,
    options: CoverageOptions = {},
  ): Promise<Coverage> {
    const newField = inspect("ComputeCoverageRequest", request);
    const attempts = this.#attempts(options);
    const send = (part: ComputeCoverageRequest) => this.#stream(part, newField, attempts);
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
    newField: string | undefined,
    options: CallOptions,
    start: (deadline: number, done: grpc.requestCallback<T>) => grpc.ClientUnaryCall,
  ): Promise<T> {
    const attempts = this.#attempts(options);
    for (;;) {
      try {
        return await new Promise<T>((resolve, reject) => {
          const call = start(attempts.deadline, (error, response) => {
            const failure = judge(error);
            return failure ? reject(failure) : resolve(response as T);
          });
          const judge = watch(call, newField, attempts.signal);
        });
      } catch (error) {
        await attempts.backOff(error);
      }
    }
  }

  async *#stream(
    request: ComputeCoverageRequest,
    newField: string | undefined,
    { deadline, signal }: Attempts,
  ): AsyncIterable<ComputeCoverageResponse__Output> {
    const call = this.#stub.computeCoverage(request, this.#metadata, { deadline });
    const judge = watch(call, newField, signal);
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
 * A 0.1 server sends no release among its headers, and ignores the fields that it does not know.
 */
function watch(
  call: grpc.ClientUnaryCall | grpc.ClientReadableStream<unknown>,
  newField: string | undefined,
  signal: AbortSignal | undefined,
): (error: grpc.ServiceError | null) => GridsolveError | undefined {
  const cancel = () => call.cancel();
  signal?.addEventListener("abort", cancel);
  call.on("status", () => signal?.removeEventListener("abort", cancel));
  let headers: grpc.Metadata | undefined;
  call.on("metadata", (received: grpc.Metadata) => {
    headers = received;
  });
  return (error) => {
    const judged = !error || error.code === grpc.status.INVALID_ARGUMENT;
    const current = [headers, error?.metadata].some((part) => part?.get("gridsolve-version")[0]);
    if (newField && judged && !current) {
      const problem = `${newField} needs gridsolve 0.2, and the server is 0.1`;
      return new GridsolveError(grpc.status.UNIMPLEMENTED, problem, newField);
    }
    return error ? translate(error) : undefined;
  };
}
