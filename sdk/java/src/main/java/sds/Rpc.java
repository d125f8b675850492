package sds;

import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.apache.thrift.protocol.TProtocol;
import sds.idl.AdminService;
import sds.idl.ErrorCode;
import sds.idl.TableService;
import sds.idl.baseConstants;

/** Calls of the generated clients, tried again for as long as that is safe. */
final class Rpc {
  enum Access {
    READ,
    WRITE,
    WRITE_WITH_TOKENS
  }

  /** Half of the time for which a server knows a token. */
  static final long REPEAT_MS = 300_000;

  private static final long LEAST_ATTEMPT_MS = 250;
  private static final Pattern ADMIN_READS =
      Pattern.compile("get|list|find|describe|read|count|query|verifyBackup");

  final long timeoutMs;
  private final int maxAttempts;
  private final Http http;

  Rpc(Config config) {
    timeoutMs = config.timeout().toMillis();
    maxAttempts = config.maxAttempts();
    if (timeoutMs <= 0 || maxAttempts <= 0) {
      throw new SdsException.Invalid("the timeout and maxAttempts must be positive");
    }
    http = new Http(config);
  }

  <T> T table(Access access, ServiceCall<TableService.Iface, T> call) {
    // A reply that never comes must leave time for a repeat.
    long each = timeoutMs / (access != Access.WRITE && maxAttempts > 1 ? 3 : 1);
    return retry(
        baseConstants.TABLE_SERVICE_PATH, TableService.Client::new, call, method -> access, each);
  }

  /** A read that may take the whole timeout. */
  <T> T query(ServiceCall<TableService.Iface, T> call) {
    return retry(
        baseConstants.TABLE_SERVICE_PATH,
        TableService.Client::new,
        call,
        method -> Access.READ,
        timeoutMs);
  }

  <T> T admin(ServiceCall<AdminService.Iface, T> call) {
    Function<String, Access> accessOf =
        method -> ADMIN_READS.matcher(method).lookingAt() ? Access.READ : Access.WRITE;
    return retry(
        baseConstants.ADMIN_SERVICE_PATH, AdminService.Client::new, call, accessOf, timeoutMs);
  }

  private <S, T> T retry(
      String path,
      BiFunction<TProtocol, TProtocol, S> connect,
      ServiceCall<S, T> call,
      Function<String, Access> accessOf,
      long each) {
    long began = Pacer.now();
    Pacer pacer = new Pacer(25, 2000);
    SdsException error = new SdsException.Unavailable("the thread has been interrupted");
    boolean doubted = false;
    for (int failures = 0; !Thread.currentThread().isInterrupted(); ) {
      long limit = Math.max(Math.min(each, began + timeoutMs - Pacer.now()), 1);
      Exchange exchange = new Exchange(body -> http.post(path, body, limit));
      try {
        return exchange.run(connect, call);
      } catch (SdsException e) {
        error = e;
      }
      Access access = accessOf.apply(exchange.method());
      boolean unanswered =
          error instanceof SdsException.OutcomeUnknown || error instanceof SdsException.Internal;
      doubted |= unanswered && access != Access.READ;
      failures += error instanceof SdsException.Throttled ? 0 : 1;
      long pause = pacer.next(error.retryAfter().toMillis());
      // An earlier part of a batch may have carried the tokens too.
      long allowed =
          access == Access.WRITE_WITH_TOKENS ? Math.min(timeoutMs, REPEAT_MS) : timeoutMs;
      long lastStart = began + allowed - LEAST_ATTEMPT_MS;
      boolean again = unanswered ? access != Access.WRITE : wasTurnedAway(error);
      if (!again || Math.max(failures, 1) >= maxAttempts || Pacer.now() + pause > lastStart) {
        break;
      }
      Pacer.sleep(pause);
    }
    throw verdict(error, doubted);
  }

  private static boolean wasTurnedAway(SdsException error) {
    return error instanceof SdsException.Unavailable && !Http.isUntrusted(error)
        || error instanceof SdsException.Throttled
        || error.code() == ErrorCode.CLOCK_TOO_SKEWED.getValue();
  }

  /** Once a copy of a write may have landed, only a conflict shows that none has. */
  private static SdsException verdict(SdsException error, boolean doubted) {
    if (doubted && !(error instanceof SdsException.Conflict)) {
      return new SdsException.OutcomeUnknown(
              "the write may have been applied: " + error.getMessage())
          .because(error);
    }
    return error instanceof SdsException.OutcomeUnknown
        ? new SdsException.Unavailable(error.getMessage()).because(error)
        : error;
  }
}
