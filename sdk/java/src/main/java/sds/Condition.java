package sds;

import sds.idl.OperatorType;
import sds.idl.SimpleCondition;

/** Guards a put or a remove. A {@link Filter} is one too. */
public sealed class Condition permits Filter {
  final SimpleCondition simple;
  final String text;

  Condition(SimpleCondition simple, String text) {
    this.simple = simple;
    this.text = text;
  }

  /** Compares a stored value, on its left, with a given one. */
  public enum Operator {
    EQUAL(OperatorType.EQUAL),
    NOT_EQUAL(OperatorType.NOT_EQUAL),
    LESS(OperatorType.GREATER),
    LESS_OR_EQUAL(OperatorType.GREATER_OR_EQUAL),
    GREATER(OperatorType.LESS),
    GREATER_OR_EQUAL(OperatorType.LESS_OR_EQUAL);

    /** The protocol has the stored value on the right. */
    private final OperatorType mirrored;

    Operator(OperatorType mirrored) {
      this.mirrored = mirrored;
    }
  }

  public static Condition exists() {
    return new Condition(new SimpleCondition().setRowExist(true), null);
  }

  public static Condition notExists() {
    return new Condition(new SimpleCondition().setRowExist(false), null);
  }

  /**
   * {@code compare("stock", GREATER, 0)} holds while the stored stock is above 0. With nothing
   * stored, only NOT_EQUAL holds.
   */
  public static Condition compare(String attribute, Operator operator, Object value) {
    return new Condition(
        new SimpleCondition()
            .setOperator(operator.mirrored)
            .setField(attribute)
            .setValue(Values.toDatum(attribute, value)),
        null);
  }
}
