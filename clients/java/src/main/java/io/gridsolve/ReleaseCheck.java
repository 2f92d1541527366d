package io.gridsolve;

import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.ClientInterceptor;
import io.grpc.ForwardingClientCall.SimpleForwardingClientCall;
import io.grpc.ForwardingClientCallListener.SimpleForwardingClientCallListener;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import java.lang.module.ModuleDescriptor.Version;

/** Refuses a server older than 0.3, which ignores the fields that it does not know. */
final class ReleaseCheck implements ClientInterceptor {
  private static final Metadata.Key<String> VERSION =
      Metadata.Key.of("gridsolve-version", Metadata.ASCII_STRING_MARSHALLER);
  private static final Status TOO_OLD =
      Status.UNIMPLEMENTED.withDescription("the server is older than gridsolve 0.3; upgrade it");

  @Override
  public <Q, A> ClientCall<Q, A> interceptCall(
      MethodDescriptor<Q, A> method, CallOptions options, Channel next) {
    return new CheckedCall<>(next.newCall(method, options));
  }

  private static boolean isCurrent(Metadata headers) {
    String release = headers.get(VERSION);
    try {
      return Version.parse(release).compareTo(Version.parse("0.3")) >= 0;
    } catch (IllegalArgumentException missingOrUnreadable) {
      return false;
    }
  }

  private static final class CheckedCall<Q, A> extends SimpleForwardingClientCall<Q, A> {
    private boolean current;
    private boolean answered;

    CheckedCall(ClientCall<Q, A> call) {
      super(call);
    }

    @Override
    public void start(Listener<A> listener, Metadata sent) {
      super.start(
          new SimpleForwardingClientCallListener<>(listener) {
            @Override
            public void onHeaders(Metadata headers) {
              current = isCurrent(headers);
              super.onHeaders(headers);
            }

            @Override
            public void onMessage(A message) {
              answered = true;
              if (current) {
                super.onMessage(message);
              } else {
                cancel(TOO_OLD.getDescription(), null);
              }
            }

            @Override
            public void onClose(Status status, Metadata trailers) {
              boolean judged = answered || status.getCode() == Status.Code.INVALID_ARGUMENT;
              if (judged && !current && (answered || !isCurrent(trailers))) {
                super.onClose(TOO_OLD, new Metadata());
              } else {
                super.onClose(status, trailers);
              }
            }
          },
          sent);
    }
  }
}
