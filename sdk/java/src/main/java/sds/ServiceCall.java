package sds;

import org.apache.thrift.TException;

/**
 * One call of a generated client. It is made again for each attempt.
 *
 * @param <S> the service
 * @param <T> the result
 */
@FunctionalInterface
public interface ServiceCall<S, T> {
  T make(S service) throws TException;
}
