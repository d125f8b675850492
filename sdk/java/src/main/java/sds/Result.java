package sds;

import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import sds.idl.BatchResult;
import sds.idl.BatchResultItem;
import sds.idl.GetResult;

/**
 * The outcome of the {@link Operation} at the same position.
 *
 * @param held false only if its condition failed
 * @param record what a get found, or the sums after an increment
 */
public record Result(boolean held, Optional<Item> record) {
  static Optional<Item> found(GetResult result) {
    return Optional.ofNullable(result.item).map(Values::fromDatums);
  }

  static Result of(BatchResultItem item) {
    return switch (item.action) {
      case GET -> new Result(true, found(item.result.getGetResult()));
      case INCREMENT ->
          new Result(
              true, Optional.of(Values.fromDatums(item.result.getIncrementResult().amounts)));
      case PUT -> new Result(item.result.getPutResult().success, Optional.empty());
      case REMOVE -> new Result(item.result.getRemoveResult().success, Optional.empty());
    };
  }

  static List<Result> ofAtomic(BatchResult reply) {
    List<Result> results = reply.items.stream().map(Result::of).toList();
    if (!reply.applied) {
      List<Integer> failed =
          IntStream.rangeClosed(1, results.size())
              .filter(n -> !results.get(n - 1).held)
              .boxed()
              .toList();
      throw new SdsException.ConditionFailed(
          "the conditions of operations " + failed + " did not hold, and nothing was written");
    }
    return results;
  }
}
