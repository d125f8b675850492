package sds;

import java.time.Duration;
import java.util.Objects;
import java.util.function.Function;
import sds.idl.ErrorCode;
import sds.idl.ServiceException;
import sds.idl.tableConstants;

/** What a call can throw. Each kind is a nested class. */
@SuppressWarnings("serial")
public abstract class SdsException extends RuntimeException {
  private int code;
  private String callId = "";
  private Duration retryAfter = Duration.ZERO;

  SdsException(String message) {
    super(message);
  }

  /** Returns the protocol's error code, or 0 if the server sent none. */
  public int code() {
    return code;
  }

  /** Returns the name of the call in the server's log. It may be empty. */
  public String callId() {
    return callId;
  }

  /** Returns how soon a quota will have room. */
  public Duration retryAfter() {
    return retryAfter;
  }

  SdsException because(Throwable cause) {
    if (cause instanceof SdsException e) {
      code = e.code;
      callId = e.callId;
    }
    initCause(cause);
    return this;
  }

  private static Function<String, SdsException> kindOf(ErrorCode code, ServiceException e) {
    return switch (code) {
      case SERVICE_UNAVAILABLE, REQUEST_TIMEOUT -> Unavailable::new;
      case UNKNOWN -> OutcomeUnknown::new;
      case ACCESS_DENIED -> Denied::new;
      case VALIDATION_FAILED, BAD_REQUEST -> Invalid::new;
      case SIZE_EXCEED, REQUEST_TOO_LARGE -> TooLarge::new;
      case QUOTA_EXCEED -> QuotaExceeded::new;
      case THROUGHPUT_EXCEED -> Throttled::new;
      case RESOURCE_NOT_FOUND -> NotFound::new;
      case RESOURCE_ALREADY_EXISTS -> Exists::new;
      case UNSUPPORTED_VERSION, UNSUPPORTED_OPERATION, UNSUPPORTED_TPROTOCOL -> Unsupported::new;
      case INVALID_AUTH, CLOCK_TOO_SKEWED -> Unauthenticated::new;
      case RESOURCE_UNAVAILABLE ->
          tableConstants.WRITE_CONFLICT.equals(e.details)
              ? Conflict::new
              : tableConstants.SNAPSHOT_TOO_OLD.equals(e.details)
                  ? SnapshotTooOld::new
                  : TableUnavailable::new;
      default -> Internal::new;
    };
  }

  static SdsException from(ServiceException e) {
    ErrorCode code = Objects.requireNonNullElse(e.errorCode, ErrorCode.INTERNAL_ERROR);
    Function<String, SdsException> kind = kindOf(code, e);
    SdsException error =
        kind.apply(e.errorMessage + (e.isSetCallId() ? " (call " + e.callId + ")" : ""));
    error.code = code.getValue();
    error.callId = Objects.requireNonNullElse(e.callId, "");
    error.retryAfter = Duration.ofMillis(e.retryAfterMs);
    return error;
  }

  /** A table, or something else that the call names, does not exist. */
  public static final class NotFound extends SdsException {
    NotFound(String message) {
      super(message);
    }
  }

  /** A name, or a key of a unique index, is taken. */
  public static final class Exists extends SdsException {
    Exists(String message) {
      super(message);
    }
  }

  /** A write was not made because its condition did not hold. */
  public static final class ConditionFailed extends SdsException {
    ConditionFailed(String message) {
      super(message);
    }
  }

  /** An argument or a setting is bad. */
  public static final class Invalid extends SdsException {
    Invalid(String message) {
      super(message);
    }
  }

  /** A request, key or batch is past its limit. */
  public static final class TooLarge extends SdsException {
    TooLarge(String message) {
      super(message);
    }
  }

  /** The table or its organisation has no space left. */
  public static final class QuotaExceeded extends SdsException {
    QuotaExceeded(String message) {
      super(message);
    }
  }

  /** The rate stayed too high until the timeout. Nothing was written. */
  public static final class Throttled extends SdsException {
    Throttled(String message) {
      super(message);
    }
  }

  /** The server or its storage could not be reached. Nothing was written. */
  public static final class Unavailable extends SdsException {
    Unavailable(String message) {
      super(message);
    }
  }

  /** The table is disabled or being changed, or the index is being built. */
  public static final class TableUnavailable extends SdsException {
    TableUnavailable(String message) {
      super(message);
    }
  }

  /** Other writes kept coming before the transaction. Nothing was written. */
  public static final class Conflict extends SdsException {
    Conflict(String message) {
      super(message);
    }
  }

  /** The snapshot of a transaction or scan, or the position in a stream, is no longer kept. */
  public static final class SnapshotTooOld extends SdsException {
    SnapshotTooOld(String message) {
      super(message);
    }
  }

  /** The endpoint does not offer the call. */
  public static final class Unsupported extends SdsException {
    Unsupported(String message) {
      super(message);
    }
  }

  /** The key is missing, unknown or expired. */
  public static final class Unauthenticated extends SdsException {
    Unauthenticated(String message) {
      super(message);
    }
  }

  /** The key lacks the permission. */
  public static final class Denied extends SdsException {
    Denied(String message) {
      super(message);
    }
  }

  /** A read failed within the server. */
  public static final class Internal extends SdsException {
    Internal(String message) {
      super(message);
    }
  }

  /** A job failed or was cancelled. */
  public static final class JobFailed extends SdsException {
    JobFailed(String message) {
      super(message);
    }
  }

  /** A write may have been applied, or may still be. */
  public static final class OutcomeUnknown extends SdsException {
    OutcomeUnknown(String message) {
      super(message);
    }
  }
}
