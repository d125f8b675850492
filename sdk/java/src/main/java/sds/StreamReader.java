package sds;

import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import sds.idl.ReadStreamRequest;
import sds.idl.ReadStreamResult;
import sds.idl.StreamMessage;
import sds.idl.TopicPartitionState;

/**
 * A place in a stream of a table's changes. It is for one thread. Its changes are no Stream,
 * because the iterator of one would deliver a change in hasNext.
 */
public final class StreamReader {
  private static final int PAGE = 1000;
  private static final long MAX_WAIT_MS = 5000;

  private final Rpc rpc;
  private final String table;
  private final String name;
  private Map<Integer, Long> at;

  StreamReader(Rpc rpc, String table, String name, Map<Integer, Long> positions) {
    this.rpc = rpc;
    this.table = table;
    this.name = name;
    this.at = new TreeMap<>(positions);
  }

  /**
   * Returns the place after the last change that was delivered. Store it once that is dealt with,
   * and a new reader resumes there.
   */
  public Map<Integer, Long> positions() {
    return new TreeMap<>(at);
  }

  public void skipToEnd() {
    at = end();
  }

  /** Delivers the changes up to the stream's present end. */
  public Iterable<Change> catchUp() {
    Map<Integer, Long> end = end();
    return () -> changes(0, end);
  }

  /**
   * Delivers the changes, and waits for new ones until the thread is interrupted, which throws
   * Unavailable.
   */
  public Iterable<Change> follow() {
    return () -> changes((int) Math.min(MAX_WAIT_MS, rpc.timeoutMs / 2), null);
  }

  private Map<Integer, Long> end() {
    return offsets(rpc.admin(a -> a.getLatestStreamCheckpoint(table, name)).partitionStates);
  }

  private Iterator<Change> changes(int waitMs, Map<Integer, Long> end) {
    ReadStreamRequest request =
        new ReadStreamRequest()
            .setTableName(table)
            .setTopicName(name)
            .setLimit(PAGE)
            .setWaitMs(waitMs);
    Iterator<StreamMessage> messages = Pages.flatten(() -> nextPage(request, end)).iterator();
    return new Iterator<>() {
      @Override
      public boolean hasNext() {
        return messages.hasNext();
      }

      @Override
      public Change next() {
        StreamMessage message = messages.next();
        Change change = Change.of(message);
        at.put(message.partitionId, message.offset + 1);
        return change;
      }
    };
  }

  /** Between pages, the request holds where the last one ended. */
  private List<StreamMessage> nextPage(ReadStreamRequest request, Map<Integer, Long> end) {
    if (request.isSetPositions()) {
      at = offsets(request.positions);
      if (end != null
          && at.entrySet().stream()
              .allMatch(place -> place.getValue() >= end.get(place.getKey()))) {
        return null;
      }
    }
    request.setPositions(
        at.entrySet().stream()
            .map(p -> new TopicPartitionState().setPartitionId(p.getKey()).setOffset(p.getValue()))
            .toList());
    ReadStreamResult page = rpc.admin(a -> a.readStream(request));
    List<StreamMessage> messages = Objects.requireNonNullElse(page.messages, List.of());
    request.setPositions(page.positions);
    // Every partition needs a position before the first delivery, or resuming would leave some out.
    at = offsets(page.positions);
    messages.forEach(message -> at.merge(message.partitionId, message.offset, Math::min));
    return messages;
  }

  private static Map<Integer, Long> offsets(List<TopicPartitionState> states) {
    Map<Integer, Long> offsets = new TreeMap<>();
    states.forEach(state -> offsets.put(state.partitionId, state.offset));
    return offsets;
  }
}
