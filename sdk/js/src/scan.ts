// Scans, a page at a time.
import { guardOf, type Filter } from "./conditions.js";
import { InvalidError } from "./errors.js";
import { SCAN_COUNT, SCAN_SNAPSHOT, ScanOp, type ScanRequest, type ScanResult } from "./idl.gen.js";
import { names } from "./operations.js";
import { pacer, sleep, type Rpc } from "./rpc.js";
import { fromDatums, toDatum, toKey, type Datums, type Fields, type SdsRecord } from "./values.js";

const MAX_PAGE = 1000;

/** An empty query reads the whole table. */
export interface Query {
  index?: string;
  /** The leading attributes of the key, or all of them. */
  prefix?: Fields;
  /** Included. Like stop, it follows the direction of travel and may leave out the prefix. */
  start?: Fields;
  /** Excluded if it is a whole key; a shorter one includes everything under it. */
  stop?: Fields;
  reverse?: boolean;
  filter?: Filter;
  attributes?: readonly string[];
  limit?: number;
  pageSize?: number;
}

export interface Page {
  /** They may be few, or none, even though more follow. */
  records: SdsRecord[];
  /** The start of the following page. There is none at the end. */
  next?: SdsRecord;
}

/** A number and a bigint can be one value, and so can a text and its bytes. */
function comparable(value: unknown): string {
  if (typeof value === "string") return comparable(new TextEncoder().encode(value));
  return value instanceof Uint8Array
    ? `[${value.join()}]`
    : String(Number.isInteger(value) ? BigInt(value as number) : value);
}

function bound(prefix: Fields, given: Fields = {}): Datums {
  for (const [name, value] of Object.entries(prefix)) {
    if (Object.hasOwn(given, name) && comparable(given[name]) !== comparable(value))
      throw new InvalidError(`a bound and the prefix differ in attribute "${name}"`);
  }
  return toKey({ ...given, ...prefix });
}

export class Scan {
  readonly #rpc: Rpc;
  readonly #request: ScanRequest;
  readonly #limit: number;

  constructor(rpc: Rpc, tableName: string, query: Query, snapshot?: bigint) {
    const {
      index,
      prefix = {},
      start,
      stop = {},
      reverse,
      filter,
      attributes,
      limit = Infinity,
      pageSize = MAX_PAGE,
      ...unknown
    } = query;
    for (const name of Object.keys(unknown)) throw new InvalidError(`a query has no option "${name}"`);
    if (!(pageSize >= 1 && limit >= 0))
      throw new InvalidError("the page size must be positive, and the limit not negative");
    if (guardOf(filter).condition) throw new InvalidError("a filter must come from where");
    [this.#rpc, this.#limit] = [rpc, limit];
    this.#request = {
      tableName,
      indexName: index,
      startKey: bound(prefix, start),
      stopKey: bound(prefix, stop),
      includeStop: Object.keys(prefix).length > 0 && Object.keys(stop).length === 0, // the prefix may be a whole key
      attributes: names(attributes),
      condition: filter?.filter,
      limit: Math.min(pageSize, MAX_PAGE),
      reverse,
    };
    if (snapshot !== undefined) this.#request.startKey?.set(SCAN_SNAPSHOT, toDatum(SCAN_SNAPSHOT, snapshot));
  }

  async *#pages(): AsyncGenerator<[page: ScanResult, matches: number], void> {
    const [request, nextPause] = [this.#request, pacer(25, 400)];
    for (let left = this.#limit; left > 0;) {
      request.limit = Math.min(request.limit ?? MAX_PAGE, left);
      const page = await this.#rpc.table("read", "scan", { request });
      const { records = [] } = page;
      const matches = request.action
        ? records.reduce((sum, record) => sum + Number(fromDatums(record)[SCAN_COUNT]), 0)
        : records.length;
      yield [page, matches];
      if (!page.nextStartKey?.size) return;
      [request.startKey, left] = [page.nextStartKey, left - matches];
      if (page.throttled) await sleep(nextPause(page.retryAfterMs));
    }
  }

  async *records(): AsyncGenerator<SdsRecord, void> {
    for await (const [{ records = [] }] of this.#pages()) {
      for (const record of records) yield fromDatums(record);
    }
  }

  async firstPage(): Promise<Page> {
    for await (const [{ records = [], nextStartKey }] of this.#pages()) {
      nextStartKey?.delete(SCAN_SNAPSHOT); // or it could not be kept for long
      return { records: records.map(fromDatums), next: nextStartKey?.size ? fromDatums(nextStartKey) : undefined };
    }
    return { records: [] };
  }

  async count(): Promise<number> {
    Object.assign(this.#request, { action: { action: ScanOp.COUNT }, attributes: undefined });
    let total = 0;
    for await (const [, matches] of this.#pages()) total += matches;
    return total;
  }
}
