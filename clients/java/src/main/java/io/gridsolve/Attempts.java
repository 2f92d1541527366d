package io.gridsolve;

import com.google.rpc.RetryInfo;
import io.grpc.Context;
import io.grpc.Deadline;
import io.grpc.ManagedChannel;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;

/** One call's deadline and backoff, across all of its attempts. */
final class Attempts {
  private static final long FIRST_BACKOFF_MS = 100;
  private static final long LONGEST_BACKOFF_MS = 5000;

  private final int retries;
  private final Deadline deadline;
  private final ManagedChannel channel;
  private int failures;

  Attempts(int retries, Deadline deadline, ManagedChannel channel) {
    this.retries = retries;
    this.deadline = deadline;
    this.channel = channel;
  }

  /** Forgives past failures, so that a long stream survives any number of separate breaks. */
  void advanced() {
    failures = 0;
  }

  /** Waits until the next attempt is due, or throws if there is to be none. */
  void backOff(StatusRuntimeException error) {
    // A stream is reset by a proxy that lost its replica, or by a server whose reader paused.
    var code = error.getStatus().getCode();
    boolean reset = code == Status.Code.CANCELLED || error.getMessage().contains("RST_STREAM");
    boolean ended = Context.current().isCancelled() || channel.isShutdown();
    if ((code != Status.Code.UNAVAILABLE && !reset) || ended || failures >= retries) {
      throw error;
    }

    long backoff = Math.min(FIRST_BACKOFF_MS << Math.min(failures++, 6), LONGEST_BACKOFF_MS);
    var asked = Errors.detail(error, RetryInfo.class).map(RetryInfo::getRetryDelay);
    long wait =
        asked.map(delay -> delay.getSeconds() * 1000 + delay.getNanos() / 1_000_000).orElse(0L)
            + ThreadLocalRandom.current().nextLong(backoff / 2, backoff);
    if (deadline != null && deadline.timeRemaining(TimeUnit.MILLISECONDS) <= wait) {
      throw Status.DEADLINE_EXCEEDED
          .withDescription("the timeout leaves no time to retry: " + error.getMessage())
          .asRuntimeException();
    }
    try {
      Thread.sleep(wait);
    } catch (InterruptedException interruption) {
      Thread.currentThread().interrupt();
      throw Status.CANCELLED.withCause(interruption).asRuntimeException();
    }
    // Or the channel would fail this attempt too, while it waits out a backoff of its own.
    channel.resetConnectBackoff();
  }
}
