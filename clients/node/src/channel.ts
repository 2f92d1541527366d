// The connection: how it is set up, and what it may carry.

import * as grpc from "@grpc/grpc-js";
import { GridsolveError, NO_RETRY } from "./errors.js";

/** How long a server may leave a ping or a new connection unanswered. */
const PATIENCE_MS = 15_000;

/** Whether every address of a target is on this machine. */
export function isLocal(target: string): boolean {
  const addresses = target.replace(/^(dns:(\/\/\/)?|ipv[46]:)/, "").split(",");
  const loopback = /^(localhost|127(\.\d+){3}|\[::1\])(:\d+)?$/;
  return target.startsWith("unix:") || addresses.every((address) => loopback.test(address));
}

export function channelOptions(target: string): grpc.ChannelOptions {
  return {
    // The default of 64 KiB slows large answers down.
    "grpc-node.flow_control_window": 4 << 20,
    "grpc.max_receive_message_length": -1,
    "grpc.enable_http_proxy": isLocal(target) ? 0 : 1,
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 2000,
    "grpc.keepalive_time_ms": 10_000,
    "grpc.keepalive_timeout_ms": PATIENCE_MS,
    "grpc.service_config": JSON.stringify({ loadBalancingConfig: [{ round_robin: {} }] }),
  };
}

/**
 * Waits until the channel has connected or has failed to. grpc-js alone would wait for ever for a
 * frozen server, whose kernel still accepts connections.
 */
export async function connected(
  channel: grpc.ChannelInterface,
  deadline: number,
  signal?: AbortSignal,
): Promise<void> {
  const { IDLE, CONNECTING } = grpc.connectivityState;
  const end = Math.min(deadline, Date.now() + PATIENCE_MS);
  for (;;) {
    const state = channel.getConnectivityState(true);
    if (state !== IDLE && state !== CONNECTING) return;
    signal?.throwIfAborted();
    if (Date.now() >= end) {
      const code = end < deadline ? grpc.status.UNAVAILABLE : grpc.status.DEADLINE_EXCEEDED;
      throw new GridsolveError(
        code,
        `no server at ${channel.getTarget()} answers`,
        undefined,
        NO_RETRY,
      );
    }
    // In short waits, since none can be cancelled.
    const until = Math.min(end, Date.now() + 100);
    await new Promise((wake) => channel.watchConnectivityState(state, until, wake));
  }
}
