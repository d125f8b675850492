package sds;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.thrift.TException;
import sds.idl.AdminService;
import sds.idl.BackupRestoreRequest;
import sds.idl.BatchRequest;
import sds.idl.RestoreRequest;
import sds.idl.SqlRequest;
import sds.idl.SqlResult;
import sds.idl.TableSchema;

/**
 * A key and a pool of connections. Make one and share it between threads. Every call can throw an
 * {@link SdsException}.
 */
public final class Client {
  private final Rpc rpc;

  /** Takes {@link Config#load()}. */
  public Client() {
    this(Config.load());
  }

  /** Does not contact the server. */
  public Client(Config config) {
    rpc = new Rpc(config);
  }

  public Table table(String name) {
    return new Table(rpc, name);
  }

  /**
   * Runs up to 100 operations on distinct records of transactional tables, all or none. Each names
   * its table with {@link Operation#in}.
   */
  public List<Result> atomicBatch(List<Operation> operations) {
    BatchRequest request =
        new BatchRequest().setItems(operations.stream().map(op -> op.toItem(null, true)).toList());
    return operations.isEmpty()
        ? List.of()
        : Result.ofAtomic(
            rpc.table(Operation.accessOf(operations, true), t -> t.atomicBatch(request)));
  }

  /**
   * Calls work, commits its writes and returns its result. After a conflict it calls work again,
   * until the timeout.
   */
  public <T> T transact(Function<Transaction, T> work) {
    return Transaction.run(rpc, work);
  }

  public Rows sql(String statement) {
    return sql(statement, Map.of());
  }

  /** Runs one SELECT. The parameters are the values of those that it writes as {@code :name}. */
  public Rows sql(String statement, Map<String, ?> parameters) {
    SqlRequest request =
        new SqlRequest()
            .setStatement(Values.wellFormed(statement))
            .setParameters(Values.toRecord(parameters));
    SqlResult answer = rpc.query(t -> t.sql(request));
    return new Rows(
        answer.columns, answer.rows.stream().map(Values::fromDatums).toList(), answer.recordsRead);
  }

  /** The table is ready when it returns. */
  public Table createTable(String name, TableSpec spec) {
    sds.idl.TableSpec wire = spec.toWire();
    admin(a -> a.createTable(name, wire));
    return table(name);
  }

  public TableSpec describeTable(String name) {
    return TableSpec.fromWire(admin(a -> a.describeTable(name)));
  }

  /** Returns the names of those that the caller may see, in order. */
  public List<String> listTables() {
    return admin(AdminService.Iface::findAllTables).stream()
        .map(info -> info.name)
        .sorted()
        .toList();
  }

  /**
   * Returns when the jobs that the change starts are done. It never undoes a change that someone
   * else makes meanwhile.
   */
  public void alterTable(String name, TableChange change) {
    TableSchema schema = admin(a -> a.describeTable(name)).schema;
    sds.idl.TableSpec wire =
        change.applyTo(schema).setIfVersion(schema.version).setBackground(true);
    try {
      command(a -> a.alterTable(name, wire));
    } catch (SdsException.TableUnavailable e) {
      if (admin(a -> a.describeTable(name)).schema.version == schema.version) {
        throw e;
      }
      alterTable(name, change);
      return;
    }
    admin(a -> a.listJobs(name)).stream()
        .filter(job -> job.version == schema.version + 1)
        .forEach(job -> waitForJob(name, job.number));
  }

  public void renameTable(String name, String newName) {
    command(a -> a.renameTable(name, newName));
  }

  public void disableTable(String name) {
    command(a -> a.disableTable(name));
  }

  public void enableTable(String name) {
    command(a -> a.enableTable(name));
  }

  public void dropTable(String name) {
    command(a -> a.dropTable(name));
  }

  /** Compares the records with the named indexes, or with all. */
  public Job verifyIndexes(String table, boolean repair, String... indexes) {
    return finish(table, a -> a.verifyIndexes(table, List.of(indexes), repair));
  }

  public Job takeSnapshot(String table, String snapshot) {
    return finish(table, a -> a.startSnapshot(table, snapshot));
  }

  /** Makes a new table that is as another is now. */
  public Job cloneTable(String table, String newName) {
    return restore(table, newName, new RestoreRequest());
  }

  public Job restoreSnapshot(String table, String snapshot, String newName) {
    return restore(table, newName, new RestoreRequest().setSnapshotName(snapshot));
  }

  /** Makes a new table that is as another was at a time. */
  public Job recoverTable(String table, Instant at, String newName) {
    return restore(table, newName, new RestoreRequest().setTimestamp(at.toEpochMilli()));
  }

  /** Brings back the table of that name that was dropped last. */
  public Job undeleteTable(String table, String newName) {
    return restore(table, newName, new RestoreRequest().setDropped(true));
  }

  private Job restore(String table, String newName, RestoreRequest request) {
    return finish(
        newName, a -> a.startRestore(request.setSrcTableName(table).setDestTableName(newName)));
  }

  /** The place is a folder of the server, or an s3:// address. */
  public Job backUp(String table, String place) {
    return finish(table, a -> a.startBackup(table, place));
  }

  /** Makes a new table from the backup in a place. */
  public Job restoreBackup(String place, String newName) {
    return finish(
        newName,
        a ->
            a.startBackupRestore(
                new BackupRestoreRequest().setPlace(place).setDestTableName(newName)));
  }

  private Job finish(String table, ServiceCall<AdminService.Iface, sds.idl.Job> start) {
    return waitForJob(table, admin(start).number);
  }

  public Job waitForJob(String table, int number) {
    return Job.await(rpc, table, number);
  }

  /**
   * Makes any one call of the generated Admin service, with this client's signing, retries and
   * errors.
   */
  public <T> T admin(ServiceCall<AdminService.Iface, T> call) {
    return rpc.admin(call);
  }

  /** A call of the Admin service that returns nothing. */
  @FunctionalInterface
  public interface Command {
    void make(AdminService.Iface service) throws TException;
  }

  /** Is {@link #admin} for a call that returns nothing. */
  public void command(Command call) {
    admin(
        service -> {
          call.make(service);
          return null;
        });
  }
}
