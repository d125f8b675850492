package sds;

import java.time.Instant;
import java.util.Optional;
import sds.idl.KeysOnlyEntry;
import sds.idl.MutationLogEntry;
import sds.idl.RecordImage;
import sds.idl.StreamMessage;

/**
 * A message of a stream. Each comes at least once, and those of one record come in order.
 *
 * @param sequence rises with each change to the record, so one that does not is a repeat
 * @param mutation is set in a MUTATE_LOG stream
 * @param amounts are what such an increment added
 */
public record Change(
    Item record,
    boolean deleted,
    Instant time,
    long sequence,
    Optional<Mutation> mutation,
    Item amounts) {
  /** The kind of a write. */
  public enum Mutation {
    PUT,
    DELETE,
    INCREMENT
  }

  static Change of(StreamMessage message) {
    Item none = Values.fromDatums(null);
    if (message.isSetImage()) {
      RecordImage m = message.image;
      return new Change(
          Values.fromDatums(m.record),
          m.rowDeleted,
          Instant.ofEpochMilli(m.timestamp),
          m.sequence,
          Optional.empty(),
          none);
    }
    if (message.isSetMutation()) {
      MutationLogEntry m = message.mutation;
      Optional<Mutation> kind = Optional.of(Mutation.valueOf(m.type.name()));
      return new Change(
          Values.fromDatums(m.record),
          m.rowDeleted,
          Instant.ofEpochMilli(m.timestamp),
          m.sequence,
          kind,
          Values.fromDatums(m.amounts));
    }
    if (message.isSetKeys()) {
      KeysOnlyEntry m = message.keys;
      return new Change(
          Values.fromDatums(m.record),
          false,
          Instant.ofEpochMilli(m.timestamp),
          m.sequence,
          Optional.empty(),
          none);
    }
    throw new SdsException.Unsupported("the view of this stream needs a newer SDK");
  }
}
