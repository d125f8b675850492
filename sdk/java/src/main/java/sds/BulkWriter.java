package sds;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import sds.idl.BatchRequestItem;
import sds.idl.Request;

/**
 * Writes records in batches, in order and each once, at the pace of the table's quota. It is for
 * one thread.
 *
 * <p>A write stays pending until it has been applied, also after an error, so flush can be called
 * again. If the table refuses one, those before it are written and it is the first that is pending.
 */
public final class BulkWriter implements AutoCloseable {
  private static final int MAX_OPERATIONS = 100;

  private final Rpc rpc;
  private final String table;
  private final List<BatchRequestItem> pending = new ArrayList<>();

  BulkWriter(Rpc rpc, String table) {
    this.rpc = rpc;
    this.table = table;
  }

  public void put(Map<String, ?> record) {
    add(Operation.put(record));
  }

  public void remove(Map<String, ?> key) {
    add(Operation.remove(key));
  }

  private void add(Operation op) {
    pending.add(op.toItem(table, true));
    if (pending.size() >= MAX_OPERATIONS) {
      flush();
    }
  }

  /** Counts the writes that are not known to be applied. */
  public int pending() {
    return pending.size();
  }

  /** Gives up the first pending write, and returns its record or key. */
  public Optional<Item> skip() {
    if (pending.isEmpty()) {
      return Optional.empty();
    }
    Request request = pending.remove(0).request;
    return Optional.of(
        Values.fromDatums(
            request.isSetPutRequest()
                ? request.getPutRequest().record
                : request.getRemoveRequest().keys));
  }

  /** Returns once nothing is pending. */
  public void flush() {
    for (int size = MAX_OPERATIONS; !pending.isEmpty(); ) {
      size = Math.min(size, pending.size());
      try {
        pending
            .subList(
                0,
                Batches.sendPart(rpc, pending.subList(0, size), Rpc.Access.WRITE_WITH_TOKENS, false)
                    .size())
            .clear();
      } catch (SdsException.TooLarge | SdsException.Invalid | SdsException.Exists e) {
        if (size == 1) {
          throw e;
        }
        size /= 2; // to fit a request, or to find the write at fault
      }
    }
  }

  /** Flushes. */
  @Override
  public void close() {
    flush();
  }
}
