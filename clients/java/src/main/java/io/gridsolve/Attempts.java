package io.gridsolve;

import com.google.rpc.RetryInfo;
import io.grpc.ConnectivityState;
import io.grpc.Context;
import io.grpc.Deadline;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;

/** One call's deadline and backoff, across all of its attempts. */
final class Attempts {
  /** How long a server may leave a ping or a new connection unanswered. */
  static final long PATIENCE_SECONDS = 15;

  private static final Metadata.Key<String> PUSHBACK =
      Metadata.Key.of("grpc-retry-pushback-ms", Metadata.ASCII_STRING_MARSHALLER);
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

  /**
   * Waits until the channel has connected or has failed to. gRPC alone would wait for ever for a
   * frozen server, whose kernel still accepts connections.
   */
  void awaitConnection() {
    var patience = Deadline.after(PATIENCE_SECONDS, TimeUnit.SECONDS);
    while (!Context.current().isCancelled() && (deadline == null || !deadline.isExpired())) {
      var state = channel.getState(true);
      if (state != ConnectivityState.IDLE && state != ConnectivityState.CONNECTING) {
        return;
      }
      if (patience.isExpired()) {
        // Drops the connection, so that the next call looks the name up again.
        channel.enterIdle();
        String problem = "no server at " + channel.authority() + " answers";
        throw Status.UNAVAILABLE.withDescription(problem).asRuntimeException();
      }
      var changed = new CountDownLatch(1);
      channel.notifyWhenStateChanged(state, changed::countDown);
      await(changed, FIRST_BACKOFF_MS);
    }
  }

  /** Waits until the next attempt is due, or throws if there is to be none. */
  void backOff(StatusRuntimeException error) {
    // A stream is reset by a proxy that lost its replica, or by a server whose reader paused.
    var code = error.getStatus().getCode();
    boolean reset = code == Status.Code.CANCELLED || error.getMessage().contains("RST_STREAM");
    boolean ended = Context.current().isCancelled() || channel.isShutdown();
    // Any pushback but a count asks for no retry.
    var trailers = error.getTrailers();
    String pushback =
        trailers != null && trailers.containsKey(PUSHBACK) ? trailers.get(PUSHBACK) : "0";
    boolean passing = (code == Status.Code.UNAVAILABLE || reset) && pushback.matches("\\d{1,9}");
    if (!passing || ended || failures >= retries) {
      throw error;
    }

    long backoff = Math.min(FIRST_BACKOFF_MS << Math.min(failures++, 6), LONGEST_BACKOFF_MS);
    var asked = Errors.detail(error, RetryInfo.class).map(RetryInfo::getRetryDelay);
    long delay = asked.map(it -> it.getSeconds() * 1000 + it.getNanos() / 1_000_000).orElse(0L);
    long wait =
        Math.max(delay, Long.parseLong(pushback))
            + ThreadLocalRandom.current().nextLong(backoff / 2, backoff);
    if (deadline != null && deadline.timeRemaining(TimeUnit.MILLISECONDS) <= wait) {
      throw Status.DEADLINE_EXCEEDED
          .withDescription("the timeout leaves no time to retry: " + error.getMessage())
          .asRuntimeException();
    }
    await(new CountDownLatch(1), wait);
    // Or the channel would fail this attempt too, while it waits out a backoff of its own.
    channel.resetConnectBackoff();
  }

  private static void await(CountDownLatch event, long millis) {
    try {
      event.await(millis, TimeUnit.MILLISECONDS);
    } catch (InterruptedException interruption) {
      Thread.currentThread().interrupt();
      throw Status.CANCELLED.withCause(interruption).asRuntimeException();
    }
  }
}
