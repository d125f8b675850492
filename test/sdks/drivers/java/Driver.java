import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonParser;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.math.BigInteger;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.Stream;
import sds.BulkWriter;
import sds.Change;
import sds.Client;
import sds.Condition;
import sds.Config;
import sds.Filter;
import sds.IndexSpec;
import sds.Item;
import sds.KeyPart;
import sds.Operation;
import sds.Query;
import sds.SdsException;
import sds.StreamReader;
import sds.StreamSpec;
import sds.Table;
import sds.TableChange;
import sds.TableSpec;
import sds.Type;
import sds.idl.TableState;

/** Runs the steps of the shared scenarios with the Java SDK. See ../../doc.go. */
final class Driver {
  private static final List<String> OPERATORS = List.of("==", "!=", "<", "<=", ">", ">=");

  private Client client;

  public static void main(String[] arguments) {
    Driver driver = new Driver();
    Gson json = new GsonBuilder().serializeNulls().create();
    PrintStream out = new PrintStream(System.out, true, UTF_8);
    new BufferedReader(new InputStreamReader(System.in, UTF_8))
        .lines()
        .forEach(
            line -> {
              Step step =
                  new Step(
                      new Step(Map.of("step", Step.decode(JsonParser.parseString(line))))
                          .map("step"));
              try {
                out.println(
                    json.toJson(
                        Collections.singletonMap("result", Step.encode(driver.read(step)))));
              } catch (SdsException e) {
                out.println(
                    json.toJson(
                        Map.of("error", e.getClass().getSimpleName(), "message", e.getMessage())));
              }
            });
  }

  private static Filter filter(Step s) {
    List<Object> where = s.list("where");
    return Filter.where((String) where.get(0), where.stream().skip(1).toArray());
  }

  private static Condition condition(Step s) {
    if (s.has("exists")) {
      return s.get("exists", false) ? Condition.exists() : Condition.notExists();
    }
    if (s.has("compare")) {
      List<Object> c = s.list("compare");
      return Condition.compare(
          (String) c.get(0), Condition.Operator.values()[OPERATORS.indexOf(c.get(1))], c.get(2));
    }
    return s.has("where") ? filter(s) : null;
  }

  private static Operation unguarded(Step s) {
    return switch (s.text("do")) {
      case "put" -> Operation.put(s.map("record"));
      case "remove" ->
          s.has("attributes")
              ? Operation.removeAttributes(s.map("key"), s.list("attributes"))
              : Operation.remove(s.map("key"));
      case "increment" -> Operation.increment(s.map("key"), s.<Long>map("by"));
      default -> Operation.get(s.map("key"), s.names("attributes"));
    };
  }

  private Operation operation(Step s) {
    Operation op = unguarded(s);
    op = condition(s) == null ? op : op.when(condition(s));
    return s.has("table") ? op.in(client.table(s.text("table"))) : op;
  }

  private static Query query(Step s) {
    Query query =
        new Query()
            .index(s.get("index", null))
            .prefix(s.map("prefix"))
            .start(s.map("start"))
            .stop(s.map("stop"))
            .attributes(s.names("attributes"))
            .limit(s.get("limit", Long.MAX_VALUE))
            .pageSize(s.get("page_size", 1000L).intValue());
    query = s.has("where") ? query.filter(filter(s)) : query;
    return s.has("reverse") ? query.reverse() : query;
  }

  private Object read(Step s) {
    Table table = client == null ? null : client.table(s.text("table"));
    return switch (s.text("do")) {
      case "get" -> table.get(s.map("key"), s.names("attributes"));
      case "increment" -> table.increment(s.map("key"), s.<Long>map("by"));
      case "batch" -> table.batch(s.steps().stream().map(this::operation).toList());
      case "group_batch" -> table.groupBatch(s.steps().stream().map(this::operation).toList());
      case "atomic_batch" -> client.atomicBatch(s.steps().stream().map(this::operation).toList());
      case "scan" -> table.scan(query(s)).toList();
      case "page" -> table.scanPage(query(s));
      case "count" -> table.count(query(s));
      case "drain" -> drain(table.scan(query(s)).iterator());
      case "share" -> share(table, s);
      case "misuse" -> misuse(table);
      case "bulk" -> bulk(table, s.steps());
      case "changes" -> changes(table, s);
      case "transact" -> transact(s.steps());
      case "describe" -> client.describeTable(table.name());
      case "sql" -> {
        var answer = client.sql(s.text("statement"), s.map("record"));
        yield List.of(answer.columns(), answer.rows(), answer.recordsRead());
      }
      case "list" -> client.listTables();
      case "is_disabled" -> client.admin(a -> a.getTableState(table.name())) == TableState.DISABLED;
      case "verify" -> client.verifyIndexes(table.name(), false);
      default -> {
        act(table, s);
        yield null;
      }
    };
  }

  private void act(Table table, Step s) {
    String name = s.text("table");
    switch (s.text("do")
        + (condition(s) != null ? " if" : "")
        + (s.has("attributes") ? " some" : "")
        + (s.has("dropped") ? " dropped" : "")) {
      case "connect" ->
          client =
              new Client(
                  new Config(
                      s.text("endpoint"),
                      s.text("key_id"),
                      s.text("secret"),
                      Path.of(s.text("ca_file")),
                      Duration.ofMillis(s.number("timeout_ms")),
                      (int) s.number("max_attempts")));
      case "put" -> table.put(s.map("record"));
      case "put if" -> table.put(s.map("record"), condition(s));
      case "remove" -> table.remove(s.map("key"));
      case "remove if" -> table.remove(s.map("key"), condition(s));
      case "remove some" -> table.removeAttributes(s.map("key"), s.list("attributes"));
      case "remove if some" ->
          table.removeAttributes(s.map("key"), s.list("attributes"), condition(s));
      case "create" -> client.createTable(name, spec(new Step(s.map("spec"))));
      case "alter" -> client.alterTable(name, change(new Step(s.map("change"))));
      case "rename" -> client.renameTable(name, s.text("to"));
      case "disable" -> client.disableTable(name);
      case "enable" -> client.enableTable(name);
      case "drop" -> client.dropTable(name);
      case "snapshot" -> client.takeSnapshot(name, s.text("snapshot"));
      case "restore" -> client.restoreSnapshot(name, s.text("snapshot"), s.text("to"));
      case "restore dropped" -> client.undeleteTable(name, s.text("to"));
      case "back_up" -> client.backUp(name, s.text("place"));
      case "restore_backup" -> client.restoreBackup(s.text("place"), name);
      default -> throw new IllegalArgumentException(s.text("do"));
    }
  }

  private static IndexSpec index(Step x) {
    return new IndexSpec(
        Step.word(IndexSpec.Kind.class, x.get("kind", "eager")),
        x.key("key"),
        x.list("projections"),
        x.has("unique"),
        x.key("group"),
        x.has("hashed"));
  }

  private static StreamSpec stream(Step s) {
    return new StreamSpec(
        Step.word(StreamSpec.View.class, s.get("view", "record_image")),
        s.list("attributes"),
        Duration.ofSeconds(s.number("retention_seconds")));
  }

  private static TableSpec spec(Step s) {
    TableSpec.Builder spec =
        TableSpec.builder(
                s.words("attributes", Type.class), s.key("primary").toArray(KeyPart[]::new))
            .group(s.key("group").toArray(KeyPart[]::new))
            .hashed(s.has("hashed"))
            .transactional(s.has("transactional"))
            .ttl(Duration.ofSeconds(s.number("ttl_seconds")))
            .units(s.number("read_units"), s.number("write_units"));
    s.each("indexes", (name, x) -> spec.index(name, index(x)));
    s.each("streams", (name, x) -> spec.stream(name, stream(x)));
    return spec.build();
  }

  private static TableChange change(Step s) {
    TableChange change = new TableChange();
    s.words("add_attributes", Type.class).forEach(change::addAttribute);
    s.each("add_indexes", (name, x) -> change.addIndex(name, index(x)));
    s.each("add_streams", (name, x) -> change.addStream(name, stream(x)));
    s.<String>list("drop_indexes").forEach(change::dropIndex);
    s.<String>list("drop_attributes").forEach(change::dropAttribute);
    s.<String>list("drop_streams").forEach(change::dropStream);
    if (s.has("ttl_seconds")) {
      change.ttl(Duration.ofSeconds(s.number("ttl_seconds")));
    }
    if (s.has("write_units")) {
      change.writeUnits(s.number("write_units"));
    }
    return s.has("transactional") ? change.enableTransactions() : change;
  }

  private static long drain(Iterator<Item> records) {
    long count = 0;
    while (records.hasNext()) {
      if (records.next().getLong("id") != count++) {
        return -1;
      }
    }
    return count;
  }

  private static long share(Table table, Step s) {
    Supplier<Item> add = () -> table.increment(s.map("key"), Map.of("n", 1));
    List<CompletableFuture<Item>> calls =
        Stream.generate(() -> CompletableFuture.supplyAsync(add, task -> new Thread(task).start()))
            .limit(s.number("times"))
            .toList();
    return calls.stream().map(CompletableFuture::join).distinct().count();
  }

  private static List<Integer> misuse(Table table) {
    List<Runnable> calls =
        List.of(
            () -> table.put(Map.of("id", BigInteger.ONE.shiftLeft(63))),
            () -> table.put(Map.of("id", 1, "item", Character.toString(Character.MIN_SURROGATE))),
            () -> table.put(Map.of("id", 1), null),
            () -> table.increment(Map.of("id", 1), Map.of("n", 1)).getString("n"));
    List<Integer> accepted =
        new ArrayList<>(
            new Config("", "id", "hidden").toString().contains("hidden") ? List.of(-1) : List.of());
    for (Runnable call : calls) {
      try {
        call.run();
        accepted.add(calls.indexOf(call));
      } catch (SdsException.Invalid expected) {
        continue;
      }
    }
    return accepted;
  }

  private static List<Object> bulk(Table table, List<Step> steps) {
    List<Object> skipped = new ArrayList<>();
    try (BulkWriter writer = table.bulkWriter()) {
      for (Step s : steps) {
        if (s.has("record")) {
          writer.put(s.map("record"));
        } else {
          writer.remove(s.map("key"));
        }
      }
      while (writer.pending() > 0) {
        try {
          writer.flush();
        } catch (SdsException.Invalid | SdsException.Exists e) {
          skipped.add(writer.skip());
        }
      }
    }
    return skipped;
  }

  private static Map<String, Object> changes(Table table, Step s) {
    Map<Integer, Long> positions = new HashMap<>();
    s.<Long>map("positions")
        .forEach((partition, offset) -> positions.put(Integer.valueOf(partition), offset));
    StreamReader reader = table.stream(s.text("stream"), positions);
    if (s.has("from_end")) {
      reader.skipToEnd();
    }
    List<Change> changes = new ArrayList<>();
    Iterator<Change> feed = (s.has("follow") ? reader.follow() : reader.catchUp()).iterator();
    while (!(s.has("follow") && changes.size() == s.number("follow"))
        && feed.hasNext()
        && !(s.has("peek_after") && changes.size() == s.number("peek_after"))) {
      changes.add(feed.next());
    }
    return Map.of("changes", changes, "positions", reader.positions());
  }

  private Map<String, Object> transact(List<Step> steps) {
    AtomicInteger attempts = new AtomicInteger();
    List<Object> read =
        client.transact(
            tx -> {
              boolean first = attempts.incrementAndGet() == 1;
              List<Object> found = new ArrayList<>();
              for (Step s : steps) {
                Table table = client.table(s.text("table"));
                switch (s.has("outside") ? "outside" : s.text("do")) {
                  case "outside" -> {
                    if (first) {
                      read(s);
                    }
                  }
                  case "get" -> found.add(tx.get(table, s.map("key")));
                  case "get_for_update" -> found.add(tx.getForUpdate(table, s.map("key")));
                  case "scan" -> found.add(tx.scan(table, query(s)).toList());
                  case "remove" -> tx.remove(table, s.map("key"));
                  case "increment" -> tx.increment(table, s.map("key"), s.<Long>map("by"));
                  default -> tx.write(table, operation(s));
                }
              }
              return found;
            });
    return Map.of("read", read, "attempts", attempts.get());
  }
}
