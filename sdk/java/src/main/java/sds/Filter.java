package sds;

import java.util.Arrays;
import java.util.Iterator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * An expression in the filter language. It selects the records of a {@link Query}, and is also a
 * {@link Condition}.
 */
public final class Filter extends Condition {
  private static final Pattern QUOTED_OR_PLACEHOLDER =
      Pattern.compile("'[^']*'?|\\[(?:[^]]++|]])*+]?|\\?");

  private Filter(String text) {
    super(null, Values.wellFormed(text));
  }

  /**
   * Puts the arguments, quoted, in the places of the question marks: {@code where("item == ?",
   * item)}.
   */
  public static Filter where(String expression, Object... arguments) {
    Matcher parts = QUOTED_OR_PLACEHOLDER.matcher(expression);
    long places = parts.results().filter(part -> part.group().equals("?")).count();
    if (places != arguments.length) {
      throw new SdsException.Invalid(
          "the filter has " + places + " placeholders (?) but " + arguments.length + " arguments");
    }
    Iterator<Object> next = Arrays.asList(arguments).iterator();
    return new Filter(
        parts.replaceAll(
            part ->
                Matcher.quoteReplacement(
                    part.group().equals("?") ? "(" + literal(next.next()) + ")" : part.group())));
  }

  /** Spells any attribute's name for a filter. */
  public static String quoteName(String attribute) {
    return "[" + attribute.replace("]", "]]") + "]";
  }

  private static String literal(Object value) {
    if (value instanceof String text) {
      return "'" + text.replace("'", "''") + "'";
    }
    Object widened =
        value instanceof Boolean || value instanceof Number
            ? Values.toDatum("?", value).value.getFieldValue()
            : null;
    if (widened == null || widened instanceof Double number && !Double.isFinite(number)) {
      throw new SdsException.Invalid(
          "an argument of a filter must be a Boolean, a finite number or a String");
    }
    return widened.toString();
  }

  @Override
  public String toString() {
    return text;
  }
}
