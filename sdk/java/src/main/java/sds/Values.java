package sds;

import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import sds.idl.DataType;
import sds.idl.Datum;
import sds.idl.Value;

/** Native values as the protocol's datums, and back. */
final class Values {
  private Values() {}

  static Map<String, Datum> toKey(Map<String, ?> key) {
    Map<String, Datum> datums = new HashMap<>();
    key.forEach((name, value) -> datums.put(name, toDatum(name, value)));
    return datums;
  }

  static Map<String, Datum> toRecord(Map<String, ?> record) {
    Map<String, ?> given = new HashMap<>(record);
    given.values().removeAll(Collections.singleton(null));
    return toKey(given);
  }

  static Datum toDatum(String name, Object value) {
    if (value instanceof Collection<?> members) {
      return toSet(name, members.stream().map(member -> toDatum(name, member)).toList());
    }
    // Each gets the widest type of its kind, which the server narrows if nothing is lost.
    if (value instanceof Boolean flag) {
      return datum(DataType.BOOL, Value.boolValue(flag));
    }
    if (value instanceof Long
        || value instanceof Integer
        || value instanceof Short
        || value instanceof Byte) {
      return datum(DataType.INT64, Value.int64Value(((Number) value).longValue()));
    }
    if (value instanceof Double || value instanceof Float) {
      return datum(DataType.DOUBLE, Value.doubleValue(((Number) value).doubleValue()));
    }
    if (value instanceof String text) {
      return datum(DataType.STRING, Value.stringValue(wellFormed(text)));
    }
    if (value instanceof byte[] bytes) {
      return datum(DataType.BINARY, Value.binaryValue(bytes));
    }
    if (value instanceof ByteBuffer bytes) {
      return datum(DataType.BINARY, Value.binaryValue(copy(bytes)));
    }
    throw new SdsException.Invalid(
        "attribute \""
            + name
            + "\" is "
            + (value == null ? "null" : "a " + value.getClass().getName())
            + ", not a boxed primitive, String, byte[] or ByteBuffer, nor a collection of those");
  }

  /** Refuses text that would be encoded with a question mark in the place of a character. */
  static String wellFormed(String text) {
    if (text.codePoints().anyMatch(c -> Character.getType(c) == Character.SURROGATE)) {
      throw new SdsException.Invalid("a string holds half of a surrogate pair");
    }
    return text;
  }

  private static Datum toSet(String name, List<Datum> members) {
    DataType type = members.isEmpty() ? DataType.BOOL : members.get(0).type;
    if (type.getValue() >= DataType.BOOL_SET.getValue()
        || members.stream().anyMatch(member -> member.type != type)) {
      throw new SdsException.Invalid(
          "attribute \"" + name + "\": the members of a set must be single values of one type");
    }
    Value._Fields field = setField(type);
    return datum(
        DataType.valueOf(type + "_SET"),
        new Value(field, members.stream().map(member -> member.value.getFieldValue()).toList()));
  }

  private static Value._Fields setField(DataType type) {
    return switch (type) {
      case INT64 -> Value._Fields.INT64_SET_VALUE;
      case DOUBLE -> Value._Fields.DOUBLE_SET_VALUE;
      case STRING -> Value._Fields.STRING_SET_VALUE;
      case BINARY -> Value._Fields.BINARY_SET_VALUE;
      default -> Value._Fields.BOOL_SET_VALUE;
    };
  }

  private static Datum datum(DataType type, Value value) {
    return new Datum().setType(type).setValue(value);
  }

  /** Takes null for none. */
  static Item fromDatums(Map<String, Datum> datums) {
    Map<String, Object> values = new TreeMap<>();
    if (datums != null) {
      datums.forEach((name, datum) -> values.put(name, fromDatum(name, datum)));
    }
    return new Item(values);
  }

  private static Object fromDatum(String name, Datum datum) {
    if (datum.type == null) {
      throw new SdsException.Unsupported(
          "the type of attribute \"" + name + "\" needs a newer SDK");
    }
    Object content = datum.value.getFieldValue();
    if (content instanceof List<?> members) {
      Set<Object> set = new LinkedHashSet<>();
      for (Object member : members) {
        Object value = narrow(datum.type, member);
        set.add(
            value instanceof byte[] bytes
                ? ByteBuffer.wrap(bytes)
                : value); // arrays are not equal by content
      }
      return Collections.unmodifiableSet(set);
    }
    return narrow(datum.type, content);
  }

  private static Object narrow(DataType type, Object content) {
    if (type == DataType.FLOAT || type == DataType.FLOAT_SET) {
      return ((Double) content).floatValue();
    }
    return content instanceof ByteBuffer bytes ? copy(bytes) : content;
  }

  private static byte[] copy(ByteBuffer buffer) {
    byte[] bytes = new byte[buffer.remaining()];
    buffer.duplicate().get(bytes);
    return bytes;
  }
}
