package io.gridsolve;

import com.google.protobuf.Any;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import com.google.rpc.BadRequest;
import io.grpc.protobuf.StatusProto;
import java.util.Optional;

/** Reads the details of a failed call. */
public final class Errors {
  private Errors() {}

  /** Returns the request's field that an error blames, as the contract names it. */
  public static Optional<String> field(Throwable error) {
    return detail(error, BadRequest.class)
        .flatMap(refusal -> refusal.getFieldViolationsList().stream().findFirst())
        .map(BadRequest.FieldViolation::getField);
  }

  static <T extends Message> Optional<T> detail(Throwable error, Class<T> type) {
    var status = StatusProto.fromThrowable(error);
    if (status == null) {
      return Optional.empty();
    }
    try {
      for (Any detail : status.getDetailsList()) {
        if (detail.is(type)) {
          return Optional.of(detail.unpack(type));
        }
      }
      return Optional.empty();
    } catch (InvalidProtocolBufferException unreadable) {
      return Optional.empty();
    }
  }
}
