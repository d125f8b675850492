package sds;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import sds.idl.Datum;
import sds.idl.ScanAction;
import sds.idl.ScanOp;
import sds.idl.ScanRequest;
import sds.idl.ScanResult;
import sds.idl.tableConstants;

/** One run of a query, a page at a time. */
final class Scan {
  private final Rpc rpc;
  private final ScanRequest request;
  private final Pacer pacer = new Pacer(25, 400);
  private long left;
  private ScanResult last = new ScanResult();

  Scan(Rpc rpc, ScanRequest request, long limit) {
    this.rpc = rpc;
    this.request = request;
    this.left = limit;
  }

  Scan at(long snapshot) {
    request.putToStartKey(
        tableConstants.SCAN_SNAPSHOT, Values.toDatum(tableConstants.SCAN_SNAPSHOT, snapshot));
    return this;
  }

  /** Returns null at the end. */
  private List<Item> nextPage() {
    if (left <= 0) {
      return null;
    }
    if (last.throttled) {
      pacer.pause(last.retryAfterMs);
    }
    request.setLimit((int) Math.min(request.limit, left));
    last = rpc.table(Rpc.Access.READ, t -> t.scan(request));
    List<Item> records =
        Objects.requireNonNullElse(last.records, List.<Map<String, Datum>>of()).stream()
            .map(Values::fromDatums)
            .toList();
    left =
        last.getNextStartKeySize() == 0
            ? 0
            : left - (request.isSetAction() ? sum(records.stream()) : records.size());
    request.setStartKey(last.nextStartKey);
    return records;
  }

  private static long sum(Stream<Item> counts) {
    return counts.mapToLong(count -> count.getLong(tableConstants.SCAN_COUNT)).sum();
  }

  Stream<Item> records() {
    return Pages.flatten(this::nextPage);
  }

  Page firstPage() {
    List<Item> records = Objects.requireNonNullElse(nextPage(), List.of());
    Optional<Map<String, Datum>> next =
        Optional.ofNullable(last.nextStartKey).filter(key -> !key.isEmpty());
    next.ifPresent(
        key -> key.remove(tableConstants.SCAN_SNAPSHOT)); // or it could not be kept for long
    return new Page(records, next.map(Values::fromDatums));
  }

  long count() {
    request.setAction(new ScanAction().setAction(ScanOp.COUNT)).unsetAttributes();
    return sum(records());
  }
}
