// Reading a table's changes.
import { UnsupportedError } from "./errors.js";
import { MutationType, type MutationLogEntry, type StreamMessage, type TopicPartitionState } from "./idl.gen.js";
import type { Rpc } from "./rpc.js";
import { fromDatums, type SdsRecord } from "./values.js";

const PAGE = 1000;
const MAX_WAIT_MS = 5000;

/** A message of a stream. Each comes at least once, and those of one record come in order. */
export interface Change {
  record: SdsRecord;
  deleted: boolean;
  time: Date;
  /** Rises with each change to the record, so one that does not is a repeat. */
  sequence: bigint;
  /** In a mutate_log stream: put, delete or increment. */
  mutation?: string;
  /** What such an increment added. */
  amounts: SdsRecord;
}

/** The offset in each partition. They are text, so that JSON keeps all their digits. */
export type Positions = Record<string, string>;

function toChange(message: StreamMessage): Change {
  const payload: MutationLogEntry | undefined = message.image ?? message.mutation ?? message.keys;
  if (!payload) throw new UnsupportedError("the view of this stream needs a newer SDK");
  const { record, rowDeleted = false, timestamp, sequence = 0n, type, amounts } = payload;
  const mutation = type === undefined ? undefined : MutationType[type]?.toLowerCase();
  return {
    record: fromDatums(record),
    deleted: rowDeleted,
    time: new Date(Number(timestamp)),
    sequence,
    mutation,
    amounts: fromDatums(amounts),
  };
}

const offsets = (states: TopicPartitionState[] = []) =>
  new Map(states.map(({ partitionId = 0, offset = 0n }) => [partitionId, offset]));

/** A place in a stream. */
export class StreamReader {
  readonly #rpc: Rpc;
  readonly #stream: { tableName: string; topicName: string };
  #at: Map<number, bigint>;

  /** @internal */
  constructor(rpc: Rpc, tableName: string, topicName: string, positions: Positions) {
    [this.#rpc, this.#stream] = [rpc, { tableName, topicName }];
    this.#at = new Map(Object.entries(positions).map(([partition, offset]) => [Number(partition), BigInt(offset)]));
  }

  /** The place after the last change that was yielded. Store it once that is dealt with, and a new reader resumes there. */
  get positions(): Positions {
    return Object.fromEntries(Array.from(this.#at, ([partition, offset]) => [partition, String(offset)]));
  }

  async skipToEnd(): Promise<void> {
    this.#at = await this.#end();
  }

  /** Yields the changes up to the stream's present end. */
  async *catchUp(): AsyncGenerator<Change, void> {
    const end = await this.#end();
    do yield* this.#page(0);
    while ([...this.#at].some(([partition, offset]) => offset < (end.get(partition) ?? 0n)));
  }

  /** Yields the changes, and waits for new ones until the signal aborts, which it notices within 5 seconds. */
  async *follow(signal?: AbortSignal): AsyncGenerator<Change, void> {
    while (!signal?.aborted) yield* this.#page(Math.min(MAX_WAIT_MS, Math.floor(this.#rpc.timeoutMs / 2)));
  }

  async #end(): Promise<Map<number, bigint>> {
    return offsets((await this.#rpc.admin("getLatestStreamCheckpoint", this.#stream)).partitionStates);
  }

  async *#page(waitMs: number): AsyncGenerator<Change, void> {
    const from = Array.from(this.#at, ([partitionId, offset]) => ({ partitionId, offset }));
    const { messages = [], positions = [] } = await this.#rpc.admin("readStream", {
      request: { ...this.#stream, positions: from, limit: PAGE, waitMs },
    });
    // Every partition needs a position before the first yield, or resuming would leave some out.
    this.#at = offsets([...positions, ...messages.toReversed()]);
    for (const message of messages) {
      const change = toChange(message);
      this.#at.set(message.partitionId ?? 0, (message.offset ?? 0n) + 1n);
      yield change;
    }
    this.#at = offsets(positions);
  }
}
