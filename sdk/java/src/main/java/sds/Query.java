package sds;

import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import sds.idl.Datum;
import sds.idl.ScanRequest;

/**
 * Selects records in key order. A new one reads the whole table, and each setter narrows it and
 * returns it.
 */
public final class Query {
  private static final int MAX_PAGE = 1000;

  private final ScanRequest request =
      new ScanRequest().setLimit(MAX_PAGE).setStartKey(Map.of()).setStopKey(Map.of());
  private Map<String, Datum> prefix = Map.of();
  private long limit = Long.MAX_VALUE;

  public Query index(String name) {
    request.setIndexName(name);
    return this;
  }

  /** Takes the leading attributes of the key, or all of them. */
  public Query prefix(Map<String, ?> key) {
    prefix = Values.toKey(key);
    return this;
  }

  /**
   * The start is included. Like the stop, it follows the direction of travel and may leave out the
   * prefix.
   */
  public Query start(Map<String, ?> key) {
    request.setStartKey(Values.toKey(key));
    return this;
  }

  /** The stop is excluded if it is a whole key; a shorter one includes everything under it. */
  public Query stop(Map<String, ?> key) {
    request.setStopKey(Values.toKey(key));
    return this;
  }

  public Query reverse() {
    request.setReverse(true);
    return this;
  }

  public Query filter(Filter filter) {
    request.setCondition(filter.text);
    return this;
  }

  public Query attributes(String... names) {
    request.setAttributes(List.of(names));
    return this;
  }

  public Query limit(long records) {
    limit = records;
    return this;
  }

  public Query pageSize(int records) {
    request.setLimit(Math.min(records, MAX_PAGE));
    return this;
  }

  Scan toScan(Rpc rpc, String table) {
    if (request.limit < 1 || limit < 0) {
      throw new SdsException.Invalid("the page size must be positive, and the limit not negative");
    }
    boolean includeStop =
        !prefix.isEmpty() && request.stopKey.isEmpty(); // the prefix may be a whole key
    return new Scan(
        rpc,
        request
            .deepCopy()
            .setTableName(table)
            .setIncludeStop(includeStop)
            .setStartKey(withPrefix(request.startKey))
            .setStopKey(withPrefix(request.stopKey)),
        limit);
  }

  /** 5 and 5.0 can be one value, and so can a text and its bytes. */
  private static Object comparable(Datum datum) {
    Object value = datum.value.getFieldValue();
    if (value instanceof String text) {
      return StandardCharsets.UTF_8.encode(text);
    }
    if (value instanceof Double number && number % 1 == 0 && Math.abs(number) < 0x1p63) {
      return number.longValue();
    }
    return value;
  }

  private Map<String, Datum> withPrefix(Map<String, Datum> bound) {
    Map<String, Datum> key = new HashMap<>(bound);
    prefix.forEach(
        (name, datum) -> {
          if (!comparable(key.computeIfAbsent(name, absent -> datum)).equals(comparable(datum))) {
            throw new SdsException.Invalid(
                "a bound and the prefix differ in attribute \"" + name + "\"");
          }
        });
    return key;
  }
}
