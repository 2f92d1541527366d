package io.gridsolve;

import io.gridsolve.v1.ComputeCoverageRequest;
import io.gridsolve.v1.PlayGridGameRequest;
import io.gridsolve.v1.PlayGridGameResponse;
import io.gridsolve.v1.SolverServiceGrpc;
import io.gridsolve.v1.SolverServiceGrpc.SolverServiceBlockingStub;
import io.gridsolve.v1.SpreadStonesRequest;
import io.gridsolve.v1.SpreadStonesResponse;
import io.grpc.ChannelCredentials;
import io.grpc.Deadline;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.StatusRuntimeException;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.function.DoubleConsumer;
import java.util.function.Function;

/**
 * A connection to the gridsolve service, which threads may share.
 *
 * <p>Requests and responses are the contract's messages, from {@code io.gridsolve.v1}. A call that
 * fails throws {@link StatusRuntimeException}, and {@link Errors#field} tells its cause.
 * Interrupting a call's thread ends the call, and the server's work on it.
 */
public final class Client implements AutoCloseable {
  private final ManagedChannel channel;
  private final Bearer token;
  private final Duration timeout;
  private final int retries;

  /** Calls through a channel of your own, which should have keepalive. Closing closes it. */
  public Client(ManagedChannel channel) {
    this(channel, null, null, 7);
  }

  private Client(ManagedChannel channel, Bearer token, Duration timeout, int retries) {
    this.channel = channel;
    this.token = token;
    this.timeout = timeout;
    this.retries = retries;
  }

  /** Prepares a connection, with no TLS, to "host:port" or any other gRPC target. */
  public static Client connect(String address) {
    return connect(address, InsecureChannelCredentials.create());
  }

  /** The same with credentials, such as {@code TlsChannelCredentials.create()}. */
  public static Client connect(String address, ChannelCredentials credentials) {
    return new Client(
        Grpc.newChannelBuilder(address, credentials)
            .defaultLoadBalancingPolicy("round_robin")
            .keepAliveTime(10, TimeUnit.SECONDS)
            .keepAliveTimeout(Attempts.PATIENCE_SECONDS, TimeUnit.SECONDS)
            .build());
  }

  /** Returns a client on the same connection that sends a token. Beyond loopback it needs TLS. */
  public Client withToken(String token) {
    return new Client(channel, token == null ? null : new Bearer(token, false), timeout, retries);
  }

  /** The same, but lets the token travel beyond loopback without TLS. */
  public Client withPlaintextToken(String token) {
    return new Client(channel, token == null ? null : new Bearer(token, true), timeout, retries);
  }

  /** Returns a client on the same connection whose calls may each take this long in all. */
  public Client withTimeout(Duration timeout) {
    return new Client(channel, token, timeout, retries);
  }

  /** Returns a client on the same connection that retries this often in a row, and not 7 times. */
  public Client withRetries(int retries) {
    return new Client(channel, token, timeout, retries);
  }

  /** Finds the cheapest way to bring stones into a wanted arrangement. */
  public SpreadStonesResponse spreadStones(SpreadStonesRequest request) {
    return unary(stub -> stub.spreadStones(request));
  }

  /** Plays the grid game perfectly. */
  public PlayGridGameResponse playGridGame(PlayGridGameRequest request) {
    return unary(stub -> stub.playGridGame(request));
  }

  /** Finds every cell's distance to the nearest station. A stream that breaks is resumed. */
  public Coverage computeCoverage(ComputeCoverageRequest request) {
    return computeCoverage(request, done -> {});
  }

  /** The same, and calls {@code progress} with the fraction done, which rises to 1. */
  public Coverage computeCoverage(ComputeCoverageRequest request, DoubleConsumer progress) {
    var stub = newStub();
    return new CoverageCall(stub, request, newAttempts(stub), progress).run();
  }

  /** Closes the connection, and cancels the calls on it. */
  @Override
  public void close() {
    channel.shutdownNow();
  }

  private <T> T unary(Function<SolverServiceBlockingStub, T> send) {
    var stub = newStub();
    var attempts = newAttempts(stub);
    while (true) {
      attempts.awaitConnection();
      try {
        return send.apply(stub);
      } catch (StatusRuntimeException error) {
        attempts.backOff(error);
      }
    }
  }

  private Attempts newAttempts(SolverServiceBlockingStub stub) {
    return new Attempts(retries, stub.getCallOptions().getDeadline(), channel);
  }

  private SolverServiceBlockingStub newStub() {
    return SolverServiceGrpc.newBlockingStub(channel)
        .withCallCredentials(token)
        .withInterceptors(new ReleaseCheck())
        .withMaxInboundMessageSize(Integer.MAX_VALUE)
        .withDeadline(
            timeout == null ? null : Deadline.after(timeout.toMillis(), TimeUnit.MILLISECONDS));
  }
}
