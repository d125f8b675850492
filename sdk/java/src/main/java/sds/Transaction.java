package sds;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import sds.idl.BatchRequest;
import sds.idl.BatchRequestItem;
import sds.idl.GetRequest;

/**
 * One attempt of {@link Client#transact}, for one thread. It reads the tables as they were at its
 * start, and keeps its writes until the commit. It does not see its own writes, so all reads must
 * come first, and a record may be written once.
 */
public final class Transaction {
  private final Rpc rpc;
  private final sds.idl.Transaction start;
  private final List<BatchRequestItem> writes = new ArrayList<>();
  private final List<BatchRequestItem> checks = new ArrayList<>();
  private boolean ended;

  private Transaction(Rpc rpc) {
    this.rpc = rpc;
    this.start = rpc.table(Rpc.Access.READ, t -> t.newTransaction());
  }

  /** Others may write the record before the commit. */
  public Optional<Item> get(Table table, Map<String, ?> key, String... attributes) {
    checkUsable(true);
    GetRequest request =
        Operation.get(key, attributes).toItem(table.name(), false).request.getGetRequest();
    return Result.found(rpc.table(Rpc.Access.READ, t -> t.transactionGet(start, request)));
  }

  /** Also makes it a conflict if the record is written, or comes to exist, before the commit. */
  public Optional<Item> getForUpdate(Table table, Map<String, ?> key, String... attributes) {
    Optional<Item> record = get(table, key, attributes);
    checks.add(Operation.get(key, key.keySet().toArray(String[]::new)).toItem(table.name(), false));
    return record;
  }

  /** Its consumer may write, which does not change what it gets. */
  public Stream<Item> scan(Table table, Query query) {
    checkUsable(true);
    return query.toScan(rpc, table.name()).at(start.startTs).records();
  }

  public void put(Table table, Map<String, ?> record) {
    write(table, Operation.put(record));
  }

  public void remove(Table table, Map<String, ?> key) {
    write(table, Operation.remove(key));
  }

  public void increment(Table table, Map<String, ?> key, Map<String, ? extends Number> amounts) {
    write(table, Operation.increment(key, amounts));
  }

  /** Takes any write, such as one with a condition. */
  public void write(Table table, Operation operation) {
    checkUsable(false);
    writes.add(operation.toItem(table.name(), true));
  }

  private void checkUsable(boolean reading) {
    if (ended || reading && !writes.isEmpty()) {
      throw new SdsException.Invalid(
          ended
              ? "the transaction has ended"
              : "a transaction does not see its own writes; read first");
    }
  }

  private void commit() {
    BatchRequest request =
        new BatchRequest().setItems(Stream.concat(writes.stream(), checks.stream()).toList());
    if (!request.items.isEmpty()) {
      Result.ofAtomic(
          rpc.table(
              writes.isEmpty() ? Rpc.Access.READ : Rpc.Access.WRITE_WITH_TOKENS,
              t -> t.transactionCommit(start, request)));
    }
  }

  static <T> T run(Rpc rpc, Function<Transaction, T> work) {
    long deadline = Pacer.now() + rpc.timeoutMs;
    for (Pacer pacer = new Pacer(4, 250); ; pacer.pause(0)) {
      Transaction transaction = new Transaction(rpc);
      T result;
      try {
        result = work.apply(transaction);
      } finally {
        transaction.ended = true;
      }
      try {
        transaction.commit();
        return result;
      } catch (SdsException.Conflict e) {
        if (Pacer.now() > deadline) {
          throw e;
        }
      }
    }
  }
}
