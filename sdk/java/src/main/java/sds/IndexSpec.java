package sds;

import java.util.List;
import java.util.Objects;
import sds.idl.GlobalSecondaryIndexSpec;
import sds.idl.LocalSecondaryIndexSpec;
import sds.idl.SecondaryIndexConsistencyMode;
import sds.idl.TableSchema;

/** An index. Only a global one has a group of its own, which may be hashed. */
public record IndexSpec(
    Kind kind,
    List<KeyPart> key,
    List<String> projections,
    boolean unique,
    List<KeyPart> group,
    boolean hashed) {
  /** The first three are within each entity group. */
  public enum Kind {
    EAGER,
    LAZY,
    IMMUTABLE,
    GLOBAL
  }

  public static IndexSpec of(Kind kind, KeyPart... key) {
    return new IndexSpec(kind, List.of(key), List.of(), false, List.of(), false);
  }

  public IndexSpec projecting(String... attributes) {
    return new IndexSpec(kind, key, List.of(attributes), unique, group, hashed);
  }

  public IndexSpec asUnique() {
    return new IndexSpec(kind, key, projections, true, group, hashed);
  }

  void addTo(TableSchema schema, String name) {
    if (kind == Kind.GLOBAL) {
      schema.putToGlobalSecondaryIndexes(
          name,
          new GlobalSecondaryIndexSpec()
              .setIndexEntityGroup(KeyPart.toGroup(group, hashed))
              .setIndexPrimaryKey(KeyPart.toKey(key))
              .setProjections(projections)
              .setUnique(unique));
    } else if (KeyPart.toGroup(group, hashed) != null) {
      throw new SdsException.Invalid(
          "index \"" + name + "\" has a group of its own, so its kind must be GLOBAL");
    } else {
      schema.putToSecondaryIndexes(
          name,
          new LocalSecondaryIndexSpec()
              .setConsistencyMode(SecondaryIndexConsistencyMode.valueOf(kind.name()))
              .setIndexSchema(KeyPart.toKey(key))
              .setProjections(projections)
              .setUnique(unique));
    }
  }

  static IndexSpec fromLocal(LocalSecondaryIndexSpec x) {
    List<String> projections = Objects.requireNonNullElse(x.projections, List.of());
    return new IndexSpec(
        Kind.valueOf(x.consistencyMode.name()),
        KeyPart.fromKey(x.indexSchema),
        projections,
        x.unique,
        List.of(),
        false);
  }

  static IndexSpec fromGlobal(GlobalSecondaryIndexSpec x) {
    return new IndexSpec(
        Kind.GLOBAL,
        KeyPart.fromKey(x.indexPrimaryKey),
        Objects.requireNonNullElse(x.projections, List.of()),
        x.unique,
        KeyPart.fromGroup(x.indexEntityGroup),
        x.isSetIndexEntityGroup() && x.indexEntityGroup.enableHash);
  }
}
