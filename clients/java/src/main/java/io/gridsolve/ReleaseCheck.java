package io.gridsolve;

import com.google.protobuf.Any;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import com.google.rpc.BadRequest;
import io.grpc.CallOptions;
import io.grpc.Channel;
import io.grpc.ClientCall;
import io.grpc.ClientInterceptor;
import io.grpc.ForwardingClientCall.SimpleForwardingClientCall;
import io.grpc.ForwardingClientCallListener.SimpleForwardingClientCallListener;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.protobuf.StatusProto;
import java.util.List;
import java.util.Map;

/**
 * Fails a call whose request a 0.1 server cannot have understood. Such a server sends no release
 * among its headers, and ignores the fields that it does not know.
 */
final class ReleaseCheck implements ClientInterceptor {
  private static final Metadata.Key<String> VERSION =
      Metadata.Key.of("gridsolve-version", Metadata.ASCII_STRING_MARSHALLER);

  /** The highest field number that 0.1 knew, in each part of a request that has grown since. */
  private static final Map<String, Integer> LAST_OLD_FIELD =
      Map.of("ComputeCoverageRequest", 13, "Grid", 5, "SpreadStonesRequest", 7, "Station", 2);

  @Override
  public <Q, A> ClientCall<Q, A> interceptCall(
      MethodDescriptor<Q, A> method, CallOptions options, Channel next) {
    return new CheckedCall<>(next.newCall(method, options));
  }

  private static final class CheckedCall<Q, A> extends SimpleForwardingClientCall<Q, A> {
    private volatile Message request;
    private boolean current;
    private StatusRuntimeException refusal;

    CheckedCall(ClientCall<Q, A> call) {
      super(call);
    }

    @Override
    public void sendMessage(Q message) {
      request = (Message) message;
      super.sendMessage(message);
    }

    @Override
    public void start(Listener<A> listener, Metadata sent) {
      super.start(
          new SimpleForwardingClientCallListener<>(listener) {
            @Override
            public void onHeaders(Metadata headers) {
              current = headers.containsKey(VERSION);
              super.onHeaders(headers);
            }

            @Override
            public void onMessage(A message) {
              if (isMisunderstood()) {
                cancel(refusal.getMessage(), null);
              } else {
                current = true;
                super.onMessage(message);
              }
            }

            @Override
            public void onClose(Status status, Metadata trailers) {
              current |= trailers.containsKey(VERSION);
              boolean refused = status.getCode() == Status.Code.INVALID_ARGUMENT;
              if (refusal != null || (refused && isMisunderstood())) {
                super.onClose(refusal.getStatus(), refusal.getTrailers());
              } else {
                super.onClose(status, trailers);
              }
            }
          },
          sent);
    }

    private boolean isMisunderstood() {
      String field = current || request == null ? null : newField(request);
      if (field != null) {
        var violation = BadRequest.FieldViolation.newBuilder().setField(field);
        refusal =
            StatusProto.toStatusRuntimeException(
                com.google.rpc.Status.newBuilder()
                    .setCode(Status.Code.UNIMPLEMENTED.value())
                    .setMessage(field + " needs gridsolve 0.2, and the server is 0.1")
                    .addDetails(
                        Any.pack(BadRequest.newBuilder().addFieldViolations(violation).build()))
                    .build());
      }
      return field != null;
    }
  }

  /** Returns the path of the first field that is set and that release 0.1 lacks, or null. */
  private static String newField(Message message) {
    String type = message.getDescriptorForType().getName();
    for (var entry : message.getAllFields().entrySet()) {
      FieldDescriptor field = entry.getKey();
      if (field.getNumber() > LAST_OLD_FIELD.getOrDefault(type, Integer.MAX_VALUE)) {
        return field.getName();
      }
      if (field.getJavaType() == FieldDescriptor.JavaType.MESSAGE) {
        List<?> parts = field.isRepeated() ? (List<?>) entry.getValue() : List.of(entry.getValue());
        for (Object part : parts) {
          String inner = newField((Message) part);
          if (inner != null) {
            return field.getName() + "." + inner;
          }
        }
      }
    }
    return null;
  }
}
