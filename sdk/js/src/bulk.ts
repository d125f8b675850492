// Writing many records.
import { sendPart } from "./batch.js";
import { ExistsError, InvalidError, TooLargeError } from "./errors.js";
import type { BatchRequestItem } from "./idl.gen.js";
import { toItem, type Operation } from "./operations.js";
import type { Rpc } from "./rpc.js";
import { fromDatums, type Fields, type SdsRecord } from "./values.js";

const MAX_OPERATIONS = 100;

/**
 * Writes records in batches, in order and each once, at the pace of the table's quota. Flush it at the end.
 *
 * A write stays pending until it has been applied, also after an error, so flush can be called again.
 * If the table refuses one, those before it are written and it is the first that is pending.
 */
export class BulkWriter {
  readonly #rpc: Rpc;
  readonly #table: string;
  readonly #pending: BatchRequestItem[] = [];
  #flushing?: Promise<void>;

  /** @internal */
  constructor(rpc: Rpc, table: string) {
    [this.#rpc, this.#table] = [rpc, table];
  }

  /** Counts the writes that are not known to be applied. */
  get pending(): number {
    return this.#pending.length;
  }

  put(record: Fields): Promise<void> {
    return this.#add({ put: record });
  }

  remove(key: Fields): Promise<void> {
    return this.#add({ remove: key });
  }

  async #add(op: Operation): Promise<void> {
    if (this.#pending.push(toItem(this.#table, op, true)) >= MAX_OPERATIONS) await this.flush();
  }

  /** Gives up the first pending write, and returns its record or key. */
  skip(): SdsRecord | undefined {
    if (this.#flushing) throw new InvalidError("a write cannot be skipped during a flush");
    const request = this.#pending.shift()?.request;
    return request && fromDatums(request.putRequest?.record ?? request.removeRequest?.keys);
  }

  /** Resolves once nothing is pending. */
  async flush(): Promise<void> {
    while (this.#pending.length > 0)
      await (this.#flushing ??= this.#drain().finally(() => (this.#flushing = undefined)));
  }

  async #drain(): Promise<void> {
    for (let size = MAX_OPERATIONS; this.#pending.length > 0;) {
      const items = this.#pending.slice(0, size);
      try {
        this.#pending.splice(0, (await sendPart(this.#rpc, items, "write with tokens")).length);
      } catch (error) {
        if (items.length === 1 || ![TooLargeError, InvalidError, ExistsError].some((kind) => error instanceof kind))
          throw error;
        size = items.length >> 1; // to fit a request, or to find the write at fault
      }
    }
  }
}
