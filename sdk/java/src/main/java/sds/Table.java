package sds;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import sds.idl.BatchRequest;
import sds.idl.GetRequest;
import sds.idl.IncrementRequest;
import sds.idl.Request;

/**
 * A handle on a table, which can be shared between threads. In a record to write, null is left out
 * and any Collection is a set.
 */
public final class Table {
  private final Rpc rpc;
  private final String name;

  Table(Rpc rpc, String name) {
    this.rpc = rpc;
    this.name = name;
  }

  public String name() {
    return name;
  }

  /** Returns the record, or only the named attributes of it. */
  public Optional<Item> get(Map<String, ?> key, String... attributes) {
    GetRequest request = Operation.get(key, attributes).toItem(name, false).request.getGetRequest();
    return Result.found(rpc.table(Rpc.Access.READ, t -> t.get(request)));
  }

  /** Writes the attributes that the record holds, and leaves any others as they are. */
  public void put(Map<String, ?> record) {
    write(Operation.put(record));
  }

  public void put(Map<String, ?> record, Condition condition) {
    write(Operation.put(record).when(condition));
  }

  /** Deletes the record. A missing one is no error. */
  public void remove(Map<String, ?> key) {
    write(Operation.remove(key));
  }

  public void remove(Map<String, ?> key, Condition condition) {
    write(Operation.remove(key).when(condition));
  }

  public void removeAttributes(Map<String, ?> key, List<String> attributes) {
    write(Operation.removeAttributes(key, attributes));
  }

  public void removeAttributes(Map<String, ?> key, List<String> attributes, Condition condition) {
    write(Operation.removeAttributes(key, attributes).when(condition));
  }

  private void write(Operation op) {
    Request r = op.toItem(name, op.needsToken()).request;
    Rpc.Access access = Operation.accessOf(List.of(op), op.needsToken());
    boolean held =
        rpc.table(
            access,
            t ->
                r.isSetPutRequest()
                    ? t.put(r.getPutRequest()).success
                    : t.remove(r.getRemoveRequest()).success);
    if (!held) {
      throw new SdsException.ConditionFailed("the condition did not hold");
    }
  }

  /**
   * Adds to integer attributes, atomically, and returns the sums. What is missing starts from 0.
   */
  public Item increment(Map<String, ?> key, Map<String, ? extends Number> amounts) {
    IncrementRequest request =
        Operation.increment(key, amounts).toItem(name, true).request.getIncrementRequest();
    return Values.fromDatums(
        rpc.table(Rpc.Access.WRITE_WITH_TOKENS, t -> t.increment(request)).amounts);
  }

  /**
   * Runs up to 100 operations, not atomically. If any has a condition, all must be puts and
   * removes.
   */
  public List<Result> batch(List<Operation> operations) {
    return Batches.run(rpc, name, operations);
  }

  /** Runs up to 100 operations within one entity group, all or none. */
  public List<Result> groupBatch(List<Operation> operations) {
    BatchRequest request =
        new BatchRequest().setItems(operations.stream().map(op -> op.toItem(name, true)).toList());
    return operations.isEmpty()
        ? List.of()
        : Result.ofAtomic(
            rpc.table(Operation.accessOf(operations, true), t -> t.groupBatch(request)));
  }

  /**
   * Delivers records in key order. It fetches pages as it goes, at the pace of the table's quota.
   */
  public Stream<Item> scan(Query query) {
    return query.toScan(rpc, name).records();
  }

  /** Returns the first page of a scan. Pass its next as start for the following one. */
  public Page scanPage(Query query) {
    return query.toScan(rpc, name).firstPage();
  }

  /** Counts on the server what scan would deliver. */
  public long count(Query query) {
    return query.toScan(rpc, name).count();
  }

  public BulkWriter bulkWriter() {
    return new BulkWriter(rpc, name);
  }

  /**
   * Returns a reader that starts at stored positions, or at the oldest change if they are empty.
   */
  public StreamReader stream(String stream, Map<Integer, Long> positions) {
    return new StreamReader(rpc, name, stream, positions);
  }
}
