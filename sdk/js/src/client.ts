// The calls that are not about one table's records.
import { TableUnavailableError } from "./errors.js";
import type { Options, Transport } from "./http.js";
import type { AdminService, Job as StartedJob } from "./idl.gen.js";
import { waitForJob, type Job } from "./jobs.js";
import { accessOf, atomicResults, names, toItem, type Operation, type Result } from "./operations.js";
import { Rpc } from "./rpc.js";
import { applyChange, fromWire, toWire, type TableChange, type TableSpec } from "./spec.js";
import { Table } from "./table.js";
import { Transaction } from "./transaction.js";
import { fromDatums, toRecord, type Fields, type SdsRecord } from "./values.js";

/** The answer to a query. A row leaves out the columns that are NULL. */
export interface Rows {
  columns: string[];
  rows: SdsRecord[];
  recordsRead: number;
}

export abstract class BaseClient {
  readonly #rpc: Rpc;

  protected constructor(options: Options, transport: Transport) {
    this.#rpc = new Rpc(options, transport);
  }

  /** Closes the connections. Idle ones do not keep a process alive. */
  close(): void {
    this.#rpc.transport.close();
  }

  table(name: string): Table {
    return new Table(this.#rpc, name);
  }

  /** Runs up to 100 operations on distinct records of transactional tables, all or none. */
  async atomicBatch(operations: readonly (Operation & { table: Table })[]): Promise<Result[]> {
    const items = operations.map((op) => toItem(op.table.name, op, true));
    return items.length > 0
      ? atomicResults(await this.#rpc.table(accessOf(operations, true), "atomicBatch", { request: { items } }))
      : [];
  }

  /** Calls run, commits its writes and gives its result. After a conflict it calls run again, until the timeout. */
  transact<T>(run: (transaction: Transaction) => T | Promise<T>): Promise<T> {
    return Transaction.run(this.#rpc, run);
  }

  /** Runs one SELECT. The parameters are the values of those that it writes as :name. */
  async sql(statement: string, parameters: Fields = {}): Promise<Rows> {
    const {
      columns = [],
      rows = [],
      recordsRead,
    } = await this.#rpc.sql({ statement, parameters: toRecord(parameters) });
    return { columns, rows: rows.map(fromDatums), recordsRead: Number(recordsRead) };
  }

  async createTable(tableName: string, spec: TableSpec): Promise<Table> {
    await this.admin("createTable", { tableName, tableSpec: toWire(spec) });
    return this.table(tableName);
  }

  async describeTable(tableName: string): Promise<Required<TableSpec>> {
    return fromWire(await this.admin("describeTable", { tableName }));
  }

  async listTables(): Promise<string[]> {
    return (await this.admin("findAllTables", {})).map(({ name = "" }) => name).sort();
  }

  /** Resolves when the jobs that the change starts are done. It never undoes a change that someone else makes meanwhile. */
  async alterTable(tableName: string, change: TableChange): Promise<void> {
    const { schema = {} } = await this.admin("describeTable", { tableName });
    try {
      await this.admin("alterTable", {
        tableName,
        tableSpec: { ...applyChange(schema, change), ifVersion: schema.version, background: true },
      });
    } catch (error) {
      if (
        !(error instanceof TableUnavailableError) ||
        (await this.admin("describeTable", { tableName })).schema?.version === schema.version
      )
        throw error;
      return this.alterTable(tableName, change);
    }
    for (const { version, number = 0 } of await this.admin("listJobs", { tableName })) {
      if (version === (schema.version ?? 0) + 1) await this.waitForJob(tableName, number);
    }
  }

  renameTable(name: string, newName: string): Promise<void> {
    return this.admin("renameTable", { srcName: name, destName: newName });
  }

  disableTable(tableName: string): Promise<void> {
    return this.admin("disableTable", { tableName });
  }

  enableTable(tableName: string): Promise<void> {
    return this.admin("enableTable", { tableName });
  }

  dropTable(tableName: string): Promise<void> {
    return this.admin("dropTable", { tableName });
  }

  /** Compares the records with the named indexes, or with all. */
  verifyIndexes(
    tableName: string,
    { indexes, repair }: { indexes?: readonly string[]; repair?: boolean } = {},
  ): Promise<Job> {
    return this.#finish(tableName, this.admin("verifyIndexes", { tableName, indexNames: names(indexes), repair }));
  }

  takeSnapshot(tableName: string, snapshotName: string): Promise<Job> {
    return this.#finish(tableName, this.admin("startSnapshot", { tableName, snapshotName }));
  }

  /** Makes a new table from a snapshot, from a time, from the dropped table of that name, or else from the present. */
  async restoreTable(
    table: string,
    newName: string,
    { snapshot, at, dropped }: { snapshot?: string; at?: Date; dropped?: boolean } = {},
  ): Promise<Job> {
    const request = {
      srcTableName: table,
      destTableName: newName,
      snapshotName: snapshot,
      timestamp: at && BigInt(at.getTime()),
      dropped,
    };
    return this.#finish(newName, this.admin("startRestore", { request }));
  }

  /** The place is a folder of the server, or an s3:// address. */
  backUp(tableName: string, place: string): Promise<Job> {
    return this.#finish(tableName, this.admin("startBackup", { tableName, place }));
  }

  restoreBackup(place: string, newName: string): Promise<Job> {
    return this.#finish(newName, this.admin("startBackupRestore", { request: { place, destTableName: newName } }));
  }

  async #finish(table: string, started: Promise<StartedJob>): Promise<Job> {
    return this.waitForJob(table, (await started).number ?? 0);
  }

  waitForJob(table: string, number: number): Promise<Job> {
    return waitForJob(this.#rpc, table, number);
  }

  /** Makes any call of the generated Admin service, with this client's signing, retries and errors. */
  admin<M extends keyof AdminService>(method: M, args: AdminService[M]["args"]): Promise<AdminService[M]["result"]> {
    return this.#rpc.admin(method, args);
  }
}
