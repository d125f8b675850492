package sds;

import java.util.List;
import sds.idl.EntityGroupSpec;
import sds.idl.KeySpec;

/** One attribute of a key, and its direction. */
public record KeyPart(String attribute, boolean descending) {
  public static KeyPart asc(String attribute) {
    return new KeyPart(attribute, false);
  }

  public static KeyPart desc(String attribute) {
    return new KeyPart(attribute, true);
  }

  static List<KeySpec> toKey(List<KeyPart> key) {
    return key.stream()
        .map(part -> new KeySpec().setAttribute(part.attribute).setAsc(!part.descending))
        .toList();
  }

  static List<KeyPart> fromKey(List<KeySpec> key) {
    return key == null
        ? List.of()
        : key.stream().map(part -> new KeyPart(part.attribute, !part.asc)).toList();
  }

  static EntityGroupSpec toGroup(List<KeyPart> group, boolean hashed) {
    if (hashed && group.isEmpty()) {
      throw new SdsException.Invalid("only an entity group can be hashed");
    }
    return group.isEmpty()
        ? null
        : new EntityGroupSpec().setAttributes(toKey(group)).setEnableHash(hashed);
  }

  static List<KeyPart> fromGroup(EntityGroupSpec group) {
    return fromKey(group == null ? null : group.attributes);
  }
}
