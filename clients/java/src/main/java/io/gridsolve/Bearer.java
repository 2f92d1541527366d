package io.gridsolve;

import io.grpc.CallCredentials;
import io.grpc.Grpc;
import io.grpc.Metadata;
import io.grpc.SecurityLevel;
import io.grpc.Status;
import java.net.InetSocketAddress;
import java.util.concurrent.Executor;
import java.util.regex.Pattern;

/** Adds a token to each call, unless strangers could read it on the way. */
final class Bearer extends CallCredentials {
  private static final Metadata.Key<String> AUTHORIZATION =
      Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER);
  private static final Pattern LOOPBACK =
      Pattern.compile("(localhost|127(\\.\\d+){3}|\\[(::|(0:){7})1\\])(:\\d+)?");

  private final String token;
  private final boolean allowPlaintext;

  Bearer(String token, boolean allowPlaintext) {
    this.token = token;
    this.allowPlaintext = allowPlaintext;
  }

  @Override
  public void applyRequestMetadata(RequestInfo call, Executor executor, MetadataApplier applier) {
    boolean secure = call.getSecurityLevel() == SecurityLevel.PRIVACY_AND_INTEGRITY;
    if (!secure && !allowPlaintext && !isLocal(call)) {
      applier.fail(
          Status.UNAUTHENTICATED.withDescription(
              "the token would travel beyond loopback without TLS; use TLS or withPlaintextToken"));
      return;
    }
    var headers = new Metadata();
    headers.put(AUTHORIZATION, "Bearer " + token);
    applier.apply(headers);
  }

  /** The name counts too, since a proxy on this machine may carry the call farther. */
  private static boolean isLocal(RequestInfo call) {
    var peer = call.getTransportAttrs().get(Grpc.TRANSPORT_ATTR_REMOTE_ADDR);
    return !(peer instanceof InetSocketAddress socket)
        || !socket.isUnresolved()
            && socket.getAddress().isLoopbackAddress()
            && LOOPBACK.matcher(call.getAuthority()).matches();
  }
}
