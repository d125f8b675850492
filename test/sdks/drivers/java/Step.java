import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.lang.reflect.RecordComponent;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import sds.KeyPart;

/** A step, or an object within one, with native values. */
record Step(Map<String, Object> fields) {
  static Object decode(JsonElement json) {
    if (json.isJsonArray()) {
      return json.getAsJsonArray().asList().stream().map(Step::decode).toList();
    }
    if (json.isJsonPrimitive()) {
      return json.getAsJsonPrimitive().isBoolean() ? json.getAsBoolean() : json.getAsString();
    }
    if (json.isJsonNull()) {
      return null;
    }
    JsonObject object = json.getAsJsonObject();
    Map<String, Object> fields = new HashMap<>();
    object.asMap().forEach((name, value) -> fields.put(name, decode(value)));
    Step tagged = new Step(fields);
    return switch (object.keySet().stream().findFirst().orElse("")) {
      case "$int" -> Long.valueOf(tagged.text("$int"));
      case "$float" ->
          Double.longBitsToDouble(HexFormat.fromHexDigitsToLong(tagged.text("$float")));
      case "$bytes" -> HexFormat.of().parseHex(tagged.text("$bytes"));
      case "$set" -> fields.get("$set");
      default -> fields;
    };
  }

  static Object encode(Object value) {
    if (value instanceof Float || value instanceof Double) {
      return Map.of(
          "$float",
          HexFormat.of().toHexDigits(Double.doubleToLongBits(((Number) value).doubleValue())));
    } else if (value instanceof Number) {
      return Map.of("$int", value.toString());
    } else if (value instanceof byte[] bytes) {
      return Map.of("$bytes", HexFormat.of().formatHex(bytes));
    } else if (value instanceof ByteBuffer bytes) {
      return encode(bytes.array());
    } else if (value instanceof Set<?> members) {
      return Map.of("$set", encode(List.copyOf(members)));
    } else if (value instanceof List<?> list) {
      return list.stream().map(Step::encode).toList();
    } else if (value instanceof Optional<?> optional) {
      return optional.map(Step::encode).orElse(null);
    } else if (value instanceof Map<?, ?> map) {
      Map<String, Object> encoded = new HashMap<>();
      map.forEach((name, member) -> encoded.put(name.toString(), encode(member)));
      return encoded;
    } else if (value instanceof KeyPart part) {
      return (part.descending() ? "-" : "") + part.attribute();
    } else if (value instanceof Enum<?> || value instanceof Instant) {
      return value.toString().toLowerCase(Locale.ROOT);
    }
    return value instanceof Record ? encode(components(value)) : value;
  }

  private static Map<String, Object> components(Object value) {
    Map<String, Object> all = new HashMap<>();
    for (RecordComponent component : value.getClass().getRecordComponents()) {
      String name = component.getName().replaceAll("[A-Z]", "_$0").toLowerCase(Locale.ROOT);
      try {
        Object part = component.getAccessor().invoke(value);
        all.put(
            part instanceof Duration ? name + "_seconds" : name,
            part instanceof Duration time ? time.toSeconds() : part);
      } catch (ReflectiveOperationException e) {
        throw new IllegalStateException(e);
      }
    }
    return all;
  }

  @SuppressWarnings("unchecked")
  <T> T get(String name, T otherwise) {
    return (T) fields.getOrDefault(name, otherwise);
  }

  boolean has(String name) {
    return fields.containsKey(name);
  }

  String text(String name) {
    return get(name, "");
  }

  long number(String name) {
    return get(name, 0L);
  }

  <T> Map<String, T> map(String name) {
    return get(name, Map.of());
  }

  <T> List<T> list(String name) {
    return get(name, List.of());
  }

  String[] names(String name) {
    return this.<String>list(name).toArray(String[]::new);
  }

  List<Step> steps() {
    return this.<Map<String, Object>>list("steps").stream().map(Step::new).toList();
  }

  void each(String name, BiConsumer<String, Step> action) {
    this.<Map<String, Object>>map(name)
        .forEach((key, value) -> action.accept(key, new Step(value)));
  }

  List<KeyPart> key(String name) {
    return this.<String>list(name).stream()
        .map(part -> part.startsWith("-") ? KeyPart.desc(part.substring(1)) : KeyPart.asc(part))
        .toList();
  }

  <E extends Enum<E>> Map<String, E> words(String name, Class<E> kind) {
    return this.<String>map(name).entrySet().stream()
        .collect(Collectors.toMap(Map.Entry::getKey, entry -> word(kind, entry.getValue())));
  }

  static <E extends Enum<E>> E word(Class<E> kind, String word) {
    return Enum.valueOf(kind, word.toUpperCase(Locale.ROOT));
  }
}
