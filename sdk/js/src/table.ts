// The records of one table.
import { runBatch } from "./batch.js";
import { BulkWriter } from "./bulk.js";
import type { Condition } from "./conditions.js";
import { ConditionFailedError } from "./errors.js";
import {
  accessOf,
  atomicResults,
  found,
  needsToken,
  toItem,
  type Amounts,
  type Operation,
  type Result,
} from "./operations.js";
import type { Rpc } from "./rpc.js";
import { Scan, type Page, type Query } from "./scan.js";
import { StreamReader, type Positions } from "./stream.js";
import { fromDatums, type Fields, type SdsRecord } from "./values.js";

/** A handle on a table. It comes from Client.table. */
export class Table {
  readonly name: string;
  readonly #rpc: Rpc;

  /** @internal */
  constructor(rpc: Rpc, name: string) {
    [this.#rpc, this.name] = [rpc, name];
  }

  /** Gives the record, or only the named attributes of it, or undefined if there is none. */
  async get(key: Fields, attributes?: readonly string[]): Promise<SdsRecord | undefined> {
    return found(
      await this.#rpc.table("read", "get", {
        request: toItem(this.name, { get: key, attributes }, false).request?.getRequest,
      }),
    );
  }

  /** Writes the attributes that the record holds, and leaves any others as they are. */
  put(record: Fields, condition?: Condition): Promise<void> {
    return this.#write({ put: record, condition });
  }

  /** Deletes the record, or only the named attributes. A missing record is no error. */
  remove(key: Fields, condition?: Condition, attributes?: readonly string[]): Promise<void> {
    return this.#write({ remove: key, condition, attributes });
  }

  async #write(op: Operation): Promise<void> {
    const token = this.#rpc.transport.repeats || needsToken(op);
    const [access, { putRequest, removeRequest } = {}] = [accessOf([op], token), toItem(this.name, op, token).request];
    const { success } = await (putRequest
      ? this.#rpc.table(access, "put", { request: putRequest })
      : this.#rpc.table(access, "remove", { request: removeRequest }));
    if (!success) throw new ConditionFailedError("the condition did not hold");
  }

  /** Adds to integer attributes, atomically, and gives the sums. What is missing starts from 0. */
  async increment(key: Fields, amounts: Amounts): Promise<Amounts> {
    const request = toItem(this.name, { increment: key, amounts }, true).request?.incrementRequest;
    return fromDatums((await this.#rpc.table("write with tokens", "increment", { request })).amounts) as Amounts;
  }

  /** Runs up to 100 operations, not atomically. If any has a condition, all must be puts and removes. */
  batch(operations: readonly Operation[]): Promise<Result[]> {
    return runBatch(this.#rpc, this.name, operations);
  }

  /** Runs up to 100 operations within one entity group, all or none. */
  async groupBatch(operations: readonly Operation[]): Promise<Result[]> {
    const items = operations.map((op) => toItem(this.name, op, true));
    return items.length > 0
      ? atomicResults(await this.#rpc.table(accessOf(operations, true), "groupBatch", { request: { items } }))
      : [];
  }

  /** Yields records in key order. It fetches pages as it goes, at the pace of the table's quota. */
  scan(query: Query = {}): AsyncGenerator<SdsRecord, void> {
    return new Scan(this.#rpc, this.name, query).records();
  }

  /** Gives the first page of a scan. Pass its next as start for the following one. */
  async scanPage(query: Query = {}): Promise<Page> {
    return new Scan(this.#rpc, this.name, query).firstPage();
  }

  /** Counts on the server what scan would yield. */
  async count(query: Query = {}): Promise<number> {
    return new Scan(this.#rpc, this.name, query).count();
  }

  bulkWriter(): BulkWriter {
    return new BulkWriter(this.#rpc, this.name);
  }

  /** Returns a reader that starts at stored positions, or else at the oldest change. */
  stream(name: string, positions: Positions = {}): StreamReader {
    return new StreamReader(this.#rpc, this.name, name, positions);
  }
}
