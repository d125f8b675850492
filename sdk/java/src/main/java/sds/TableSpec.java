package sds;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Function;
import sds.idl.ProvisionThroughput;
import sds.idl.TableSchema;

/**
 * The definition of a table.
 *
 * @param ttl zero is for ever
 * @param readUnits a second's capacity units; 0 is no quota of the table's own
 */
public record TableSpec(
    Map<String, Type> attributes,
    List<KeyPart> primary,
    List<KeyPart> group,
    boolean hashed,
    Map<String, IndexSpec> indexes,
    Map<String, StreamSpec> streams,
    boolean transactional,
    Duration ttl,
    long readUnits,
    long writeUnits,
    int preSplits) {
  public static Builder builder(Map<String, Type> attributes, KeyPart... primary) {
    return new Builder(attributes, List.of(primary));
  }

  /** Each method sets the component of its name. */
  public static final class Builder {
    private final Map<String, Type> attributes;
    private final List<KeyPart> primary;
    private final Map<String, IndexSpec> indexes = new TreeMap<>();
    private final Map<String, StreamSpec> streams = new TreeMap<>();
    private List<KeyPart> group = List.of();
    private boolean hashed;
    private boolean transactional;
    private Duration ttl = Duration.ZERO;
    private long readUnits;
    private long writeUnits;
    private int preSplits = 1;

    private Builder(Map<String, Type> attributes, List<KeyPart> primary) {
      this.attributes = Map.copyOf(attributes);
      this.primary = primary;
    }

    public Builder group(KeyPart... parts) {
      group = List.of(parts);
      return this;
    }

    public Builder hashed(boolean on) {
      hashed = on;
      return this;
    }

    public Builder index(String name, IndexSpec index) {
      indexes.put(name, index);
      return this;
    }

    public Builder stream(String name, StreamSpec stream) {
      streams.put(name, stream);
      return this;
    }

    public Builder transactional(boolean on) {
      transactional = on;
      return this;
    }

    public Builder ttl(Duration life) {
      ttl = life;
      return this;
    }

    /** Sets readUnits and writeUnits. */
    public Builder units(long read, long write) {
      readUnits = read;
      writeUnits = write;
      return this;
    }

    public Builder preSplits(int ranges) {
      preSplits = ranges;
      return this;
    }

    /** The server checks the definition when it creates the table. */
    public TableSpec build() {
      return new TableSpec(
          attributes,
          primary,
          group,
          hashed,
          Map.copyOf(indexes),
          Map.copyOf(streams),
          transactional,
          ttl,
          readUnits,
          writeUnits,
          preSplits);
    }
  }

  sds.idl.TableSpec toWire() {
    TableChange contents = new TableChange().ttl(ttl).readUnits(readUnits).writeUnits(writeUnits);
    attributes.forEach(contents::addAttribute);
    indexes.forEach(contents::addIndex);
    streams.forEach(contents::addStream);
    if (transactional) {
      contents.enableTransactions();
    }
    return contents.applyTo(
        new TableSchema()
            .setEntityGroup(KeyPart.toGroup(group, hashed))
            .setPrimaryIndex(KeyPart.toKey(primary))
            .setPreSplits(preSplits));
  }

  static TableSpec fromWire(sds.idl.TableSpec spec) {
    TableSchema s = spec.schema;
    ProvisionThroughput units =
        Objects.requireNonNullElse(spec.metadata.throughput, new ProvisionThroughput());
    Map<String, IndexSpec> indexes = convert(s.secondaryIndexes, IndexSpec::fromLocal);
    indexes.putAll(convert(s.globalSecondaryIndexes, IndexSpec::fromGlobal));
    return new TableSpec(
        convert(s.attributes, type -> Type.valueOf(type.name())),
        KeyPart.fromKey(s.primaryIndex),
        KeyPart.fromGroup(s.entityGroup),
        s.isSetEntityGroup() && s.entityGroup.enableHash,
        indexes,
        convert(s.streams, StreamSpec::fromWire),
        s.enableTransaction,
        Duration.ofSeconds(Math.max(s.ttl, 0)),
        units.readCapacity,
        units.writeCapacity,
        s.preSplits);
  }

  private static <W, T> Map<String, T> convert(Map<String, W> wire, Function<W, T> one) {
    Map<String, T> converted = new TreeMap<>();
    if (wire != null) {
      wire.forEach((name, value) -> converted.put(name, one.apply(value)));
    }
    return converted;
  }
}
