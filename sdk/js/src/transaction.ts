// Transactions with snapshot isolation.
import type { Condition } from "./conditions.js";
import { ConflictError, InvalidError } from "./errors.js";
import type { BatchRequestItem, Transaction as Start } from "./idl.gen.js";
import { atomicResults, found, toItem, type Amounts, type Operation } from "./operations.js";
import { pacer, sleep, type Rpc } from "./rpc.js";
import { Scan, type Query } from "./scan.js";
import type { Table } from "./table.js";
import type { Fields, SdsRecord } from "./values.js";

/**
 * One attempt of Client.transact. It reads the tables as they were at its start, and keeps its writes until the commit.
 * It does not see its own writes, so all reads must come first, and a record may be written once.
 */
export class Transaction {
  readonly #rpc: Rpc;
  readonly #start: Start;
  readonly #writes: BatchRequestItem[] = [];
  readonly #checks: BatchRequestItem[] = [];
  #ended = false;

  private constructor(rpc: Rpc, start: Start) {
    [this.#rpc, this.#start] = [rpc, start];
  }

  async get(table: Table, key: Fields, attributes?: readonly string[]): Promise<SdsRecord | undefined> {
    this.#checkUsable("read");
    const request = toItem(table.name, { get: key, attributes }, false).request?.getRequest;
    return found(await this.#rpc.table("read", "transactionGet", { transaction: this.#start, request }));
  }

  /** Also makes it a conflict if the record is written, or comes to exist, before the commit. */
  async getForUpdate(table: Table, key: Fields, attributes?: readonly string[]): Promise<SdsRecord | undefined> {
    this.#checks.push(toItem(table.name, { get: key, attributes: Object.keys(key) }, false));
    return this.get(table, key, attributes);
  }

  /** The loop may write, which does not change what it gets. */
  scan(table: Table, query: Query = {}): AsyncGenerator<SdsRecord, void> {
    this.#checkUsable("read");
    return new Scan(this.#rpc, table.name, query, this.#start.startTs).records();
  }

  put(table: Table, record: Fields, condition?: Condition): void {
    this.#write(table, { put: record, condition });
  }

  remove(table: Table, key: Fields, condition?: Condition, attributes?: readonly string[]): void {
    this.#write(table, { remove: key, condition, attributes });
  }

  increment(table: Table, key: Fields, amounts: Amounts): void {
    this.#write(table, { increment: key, amounts });
  }

  #write(table: Table, op: Operation): void {
    this.#checkUsable("write");
    this.#writes.push(toItem(table.name, op, true));
  }

  #checkUsable(use: "read" | "write"): void {
    if (this.#ended) throw new InvalidError("the transaction has ended");
    if (use === "read" && this.#writes.length > 0)
      throw new InvalidError("a transaction does not see its own writes; read first");
  }

  async #commit(): Promise<void> {
    const items = [...this.#writes, ...this.#checks];
    const access = this.#writes.length > 0 ? "write with tokens" : "read";
    if (items.length > 0)
      atomicResults(
        await this.#rpc.table(access, "transactionCommit", { transaction: this.#start, request: { items } }),
      );
  }

  /** @internal */
  static async run<T>(rpc: Rpc, run: (transaction: Transaction) => T | Promise<T>): Promise<T> {
    for (const [deadline, nextPause] = [performance.now() + rpc.timeoutMs, pacer(4, 250)]; ; await sleep(nextPause())) {
      const transaction = new Transaction(rpc, await rpc.table("read", "newTransaction", {}));
      const result = await Promise.resolve(transaction)
        .then(run)
        .finally(() => (transaction.#ended = true));
      try {
        await transaction.#commit();
        return result;
      } catch (error) {
        if (!(error instanceof ConflictError) || performance.now() > deadline) throw error;
      }
    }
  }
}
