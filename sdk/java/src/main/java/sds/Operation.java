package sds;

import java.util.List;
import java.util.Map;
import java.util.UUID;
import sds.idl.BatchOp;
import sds.idl.BatchRequestItem;
import sds.idl.GetRequest;
import sds.idl.IncrementRequest;
import sds.idl.PutRequest;
import sds.idl.RemoveRequest;
import sds.idl.Request;

/**
 * The call of a {@link Table} of the same name, for a batch. It is immutable, and copies its
 * arguments.
 */
public final class Operation {
  private final BatchOp action;
  private final Request request;
  private final Condition condition;
  private final String table;

  private Operation(BatchOp action, Request request, Condition condition, String table) {
    this.action = action;
    this.request = request;
    this.condition = condition;
    this.table = table;
  }

  /** Reads the named attributes, or all. */
  public static Operation get(Map<String, ?> key, String... attributes) {
    return new Operation(
        BatchOp.GET,
        Request.getRequest(
            new GetRequest().setKeys(Values.toKey(key)).setAttributes(List.of(attributes))),
        null,
        null);
  }

  /** Leaves out the attributes that are null. */
  public static Operation put(Map<String, ?> record) {
    return new Operation(
        BatchOp.PUT,
        Request.putRequest(new PutRequest().setRecord(Values.toRecord(record))),
        null,
        null);
  }

  /** Deletes the whole record. */
  public static Operation remove(Map<String, ?> key) {
    return new Operation(
        BatchOp.REMOVE,
        Request.removeRequest(new RemoveRequest().setKeys(Values.toKey(key))),
        null,
        null);
  }

  /** The record goes on existing, even with nothing but its key. */
  public static Operation removeAttributes(Map<String, ?> key, List<String> attributes) {
    Operation op = remove(key);
    op.request.getRemoveRequest().setAttributes(List.copyOf(attributes));
    return op;
  }

  /** The amounts must be integers. */
  public static Operation increment(Map<String, ?> key, Map<String, ? extends Number> amounts) {
    IncrementRequest increment =
        new IncrementRequest().setKeys(Values.toKey(key)).setAmounts(Values.toKey(amounts));
    return new Operation(BatchOp.INCREMENT, Request.incrementRequest(increment), null, null);
  }

  /** Returns this put or remove under a condition. */
  public Operation when(Condition guard) {
    if (guard == null || condition != null || action != BatchOp.PUT && action != BatchOp.REMOVE) {
      throw new SdsException.Invalid(
          "only a put or a remove can have a condition, and only one, which is not null");
    }
    return new Operation(action, request, guard, table);
  }

  /** Returns this operation for one table, as {@link Client#atomicBatch} needs it. */
  public Operation in(Table target) {
    return new Operation(action, request, condition, target.name());
  }

  boolean isConditional() {
    return condition != null;
  }

  boolean needsToken() {
    return action == BatchOp.INCREMENT || isConditional();
  }

  static Rpc.Access accessOf(List<Operation> operations, boolean tokens) {
    if (operations.stream().allMatch(op -> op.action == BatchOp.GET)) {
      return Rpc.Access.READ;
    }
    return tokens ? Rpc.Access.WRITE_WITH_TOKENS : Rpc.Access.WRITE;
  }

  /** Takes a null table for an operation that must name its own. */
  BatchRequestItem toItem(String ofBatch, boolean withToken) {
    String name = ofBatch != null ? ofBatch : table;
    if (name == null || table != null && !table.equals(name)) {
      throw new SdsException.Invalid(
          name == null
              ? "an operation names no table; give it one with in"
              : "an operation is for another table");
    }
    String token = withToken ? UUID.randomUUID().toString() : null;
    Condition guard = condition != null ? condition : new Condition(null, null);
    Request copy = request.deepCopy();
    switch (action) {
      case PUT ->
          copy.getPutRequest()
              .setTableName(name)
              .setToken(token)
              .setCondition(guard.simple)
              .setFilter(guard.text);
      case REMOVE ->
          copy.getRemoveRequest()
              .setTableName(name)
              .setToken(token)
              .setCondition(guard.simple)
              .setFilter(guard.text);
      case INCREMENT -> copy.getIncrementRequest().setTableName(name).setToken(token);
      default -> copy.getGetRequest().setTableName(name);
    }
    return new BatchRequestItem().setAction(action).setRequest(copy);
  }
}
