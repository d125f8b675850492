package sds;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import sds.idl.DataType;
import sds.idl.ProvisionThroughput;
import sds.idl.TableMetadata;
import sds.idl.TableSchema;

/**
 * What {@link Client#alterTable} does. Each method adds to it and returns it, and everything that
 * it leaves out stays.
 */
public final class TableChange {
  private final List<Consumer<TableSchema>> edits = new ArrayList<>();
  private final ProvisionThroughput throughput = new ProvisionThroughput();

  /** The name must be new. */
  public TableChange addAttribute(String name, Type type) {
    return edit(
        s -> {
          checkNew("attribute", name, s.attributes);
          s.putToAttributes(name, DataType.valueOf(type.name()));
        });
  }

  public TableChange dropAttribute(String name) {
    return edit(s -> drop("attribute", name, s.attributes));
  }

  /** The name must be new. The servers fill the index while the table is in use. */
  public TableChange addIndex(String name, IndexSpec index) {
    return edit(
        s -> {
          checkNew("index", name, s.secondaryIndexes, s.globalSecondaryIndexes);
          index.addTo(s, name);
        });
  }

  public TableChange dropIndex(String name) {
    return edit(s -> drop("index", name, s.secondaryIndexes, s.globalSecondaryIndexes));
  }

  /** The name must be new. The stream has the changes from then on. */
  public TableChange addStream(String name, StreamSpec stream) {
    return edit(
        s -> {
          checkNew("stream", name, s.streams);
          s.putToStreams(name, stream.toWire());
        });
  }

  public TableChange dropStream(String name) {
    return edit(s -> drop("stream", name, s.streams));
  }

  public TableChange enableTransactions() {
    return edit(s -> s.setEnableTransaction(true));
  }

  /** Zero is for ever. */
  public TableChange ttl(Duration ttl) {
    return edit(s -> s.setTtl(seconds(ttl)));
  }

  /** Takes a second's capacity units. 0 is no quota of the table's own. */
  public TableChange readUnits(long units) {
    throughput.setReadCapacity(units);
    return this;
  }

  public TableChange writeUnits(long units) {
    throughput.setWriteCapacity(units);
    return this;
  }

  private TableChange edit(Consumer<TableSchema> edit) {
    edits.add(edit);
    return this;
  }

  sds.idl.TableSpec applyTo(TableSchema schema) {
    edits.forEach(edit -> edit.accept(schema));
    return new sds.idl.TableSpec()
        .setSchema(schema)
        .setMetadata(new TableMetadata().setThroughput(throughput));
  }

  static int seconds(Duration duration) {
    if (duration.isNegative()
        || duration.getNano() != 0
        || duration.toSeconds() > Integer.MAX_VALUE) {
      throw new SdsException.Invalid(
          duration + " must be whole seconds, from 0 to " + Integer.MAX_VALUE);
    }
    return (int) duration.toSeconds();
  }

  private static void checkNew(String kind, String name, Map<?, ?>... places) {
    if (Arrays.stream(places).filter(Objects::nonNull).anyMatch(place -> place.containsKey(name))) {
      throw new SdsException.Exists("the table already has the " + kind + " \"" + name + "\"");
    }
  }

  private static void drop(String kind, String name, Map<?, ?>... places) {
    if (Arrays.stream(places)
        .filter(Objects::nonNull)
        .allMatch(place -> place.remove(name) == null)) {
      throw new SdsException.Invalid("the table has no " + kind + " \"" + name + "\"");
    }
  }
}
