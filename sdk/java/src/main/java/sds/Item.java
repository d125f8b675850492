package sds;

import java.util.AbstractMap;
import java.util.Collections;
import java.util.Map;
import java.util.Set;

/**
 * A record as it is read: an unmodifiable map, in the order of the names. Each value is the boxed
 * primitive of its attribute's width, a String, a byte[], or a Set, in which binaries are
 * ByteBuffers. The getters give null for a missing one.
 */
public final class Item extends AbstractMap<String, Object> {
  private final Map<String, Object> values;

  Item(Map<String, Object> values) {
    this.values = Collections.unmodifiableMap(values);
  }

  @Override
  public Set<Entry<String, Object>> entrySet() {
    return values.entrySet();
  }

  @Override
  public Object get(Object name) {
    return values.get(name);
  }

  public Boolean getBoolean(String name) {
    return as(Boolean.class, name, get(name));
  }

  /** Reads an integer of any width. */
  public Long getLong(String name) {
    Object value = get(name);
    return as(
        Long.class,
        name,
        value instanceof Integer || value instanceof Short || value instanceof Byte
            ? (Object) ((Number) value).longValue()
            : value);
  }

  /** Reads a float or a double. */
  public Double getDouble(String name) {
    return as(
        Double.class,
        name,
        get(name) instanceof Float narrow ? (Object) narrow.doubleValue() : get(name));
  }

  public String getString(String name) {
    return as(String.class, name, get(name));
  }

  public byte[] getBytes(String name) {
    return as(byte[].class, name, get(name));
  }

  /** Takes the class of the members, such as {@code Integer.class} for an int32_set. */
  @SuppressWarnings("unchecked") // every member is checked
  public <T> Set<T> getSet(String name, Class<T> memberType) {
    Set<?> members = as(Set.class, name, get(name));
    if (members != null) {
      members.forEach(member -> as(memberType, name, member));
    }
    return (Set<T>) members;
  }

  private static <T> T as(Class<T> type, String name, Object value) {
    if (value != null && !type.isInstance(value)) {
      throw new SdsException.Invalid(
          "attribute \""
              + name
              + "\" holds a "
              + value.getClass().getSimpleName()
              + ", not a "
              + type.getSimpleName());
    }
    return type.cast(value);
  }
}
