package sds;

import java.util.ArrayList;
import java.util.List;
import sds.idl.BatchRequest;
import sds.idl.BatchRequestItem;
import sds.idl.BatchResultItem;

/** Batches that a quota may divide. */
final class Batches {
  private Batches() {}

  /** Returns the results of at least the first item, and waits for the quota if that is not all. */
  static List<Result> sendPart(
      Rpc rpc, List<BatchRequestItem> items, Rpc.Access access, boolean conditional) {
    BatchRequest request = new BatchRequest().setItems(items);
    List<BatchResultItem> answers =
        rpc.table(
                access,
                t -> conditional ? t.batchCheckAndMutate(request) : t.partialAllowedBatch(request))
            .items;
    List<Result> results =
        answers.stream().takeWhile(answer -> answer.success).map(Result::of).toList();
    if (results.size() < answers.size()) {
      new Pacer(25, 25)
          .pause(Math.min(answers.get(results.size()).serviceException.retryAfterMs, 500));
    }
    return results;
  }

  static List<Result> run(Rpc rpc, String table, List<Operation> operations) {
    boolean tokens = operations.stream().anyMatch(Operation::needsToken);
    boolean conditional = operations.stream().anyMatch(Operation::isConditional);
    List<BatchRequestItem> items = operations.stream().map(op -> op.toItem(table, tokens)).toList();
    Rpc.Access access = Operation.accessOf(operations, tokens);
    List<Result> results = new ArrayList<>();
    try {
      for (long began = Pacer.now(); results.size() < items.size(); ) {
        if (Pacer.now() - began > Rpc.REPEAT_MS) {
          throw new SdsException.Throttled("the quota has held the batch back for five minutes");
        }
        results.addAll(
            sendPart(rpc, items.subList(results.size(), items.size()), access, conditional));
      }
    } catch (SdsException e) {
      if (results.isEmpty() || access == Rpc.Access.READ) {
        throw e;
      }
      throw new SdsException.OutcomeUnknown(
              "the first "
                  + results.size()
                  + " operations have run, and others may have: "
                  + e.getMessage())
          .because(e);
    }
    return results;
  }
}
