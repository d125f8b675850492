package sds;

import java.time.Duration;
import java.util.List;
import java.util.Objects;
import sds.idl.StreamViewType;

/**
 * A stream of a table's changes.
 *
 * @param attributes those that are tracked; none means all
 * @param retention zero is a day
 */
public record StreamSpec(View view, List<String> attributes, Duration retention) {
  /** What its messages hold. */
  public enum View {
    RECORD_IMAGE,
    MUTATE_LOG,
    KEYS_ONLY
  }

  public static StreamSpec of(View view) {
    return new StreamSpec(view, List.of(), Duration.ZERO);
  }

  sds.idl.StreamSpec toWire() {
    return new sds.idl.StreamSpec()
        .setViewType(StreamViewType.valueOf(view.name()))
        .setAttributes(attributes)
        .setRetention(TableChange.seconds(retention));
  }

  static StreamSpec fromWire(sds.idl.StreamSpec s) {
    return new StreamSpec(
        View.valueOf(s.viewType.name()),
        Objects.requireNonNullElse(s.attributes, List.of()),
        Duration.ofSeconds(s.retention));
  }
}
