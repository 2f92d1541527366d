// When to try a call again.

import { setTimeout as sleep } from "node:timers/promises";
import { status } from "@grpc/grpc-js";
import { GridsolveError, NO_RETRY } from "./errors.js";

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
    if (!transient || error.retryDelayMs === NO_RETRY || this.#failures >= this.retries)
      throw error;

    const backoff = Math.min(FIRST_BACKOFF_MS * 2 ** this.#failures++, LONGEST_BACKOFF_MS);
    const wait = error.retryDelayMs + (backoff * (1 + Math.random())) / 2;
    if (Date.now() + wait >= this.deadline) {
      const problem = `the timeout leaves no time to retry: ${error.message}`;
      throw new GridsolveError(status.DEADLINE_EXCEEDED, problem);
    }
    await sleep(wait, undefined, { signal: this.signal });
  }
}
