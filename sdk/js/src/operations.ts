// The operations of batches and transactions.
import { guardOf, type Condition } from "./conditions.js";
import { ConditionFailedError, InvalidError } from "./errors.js";
import { hex } from "./http.js";
import { BatchOp, type BatchRequestItem, type BatchResult, type BatchResultItem, type GetResult } from "./idl.gen.js";
import type { Access } from "./rpc.js";
import { fromDatums, toKey, toRecord, type Fields, type SdsRecord } from "./values.js";

export type Amounts = Readonly<Record<string, number | bigint>>;

/** The call of a Table of that name, in a batch. */
export type Operation =
  | { get: Fields; attributes?: readonly string[] }
  | { put: Fields; condition?: Condition }
  | { remove: Fields; condition?: Condition; attributes?: readonly string[] }
  | { increment: Fields; amounts: Amounts };

/** The outcome of the operation at the same position. */
export interface Result {
  /** False only if its condition failed. */
  held: boolean;
  /** What a get found, or the sums after an increment. */
  record?: SdsRecord;
}

export const isConditional = (op: Operation): boolean => "condition" in op && op.condition !== undefined;
export const needsToken = (op: Operation): boolean => "increment" in op || isConditional(op);

export function accessOf(ops: readonly Operation[], tokens: boolean): Access {
  if (ops.every((op) => "get" in op)) return "read";
  return tokens ? "write with tokens" : "write";
}

export function names(attributes: readonly string[] | undefined): string[] | undefined {
  if (typeof attributes === "string") throw new InvalidError("attributes must be an array of names");
  return attributes && [...attributes];
}

/** The item shares nothing with op that could change. */
export function toItem(tableName: string, op: Operation, withToken: boolean): BatchRequestItem {
  const common = { tableName, token: withToken ? hex(crypto.getRandomValues(new Uint8Array(16))) : undefined };
  if ("put" in op)
    return {
      action: BatchOp.PUT,
      request: { putRequest: { ...common, ...guardOf(op.condition), record: toRecord(op.put) } },
    };
  if ("remove" in op) {
    return {
      action: BatchOp.REMOVE,
      request: {
        removeRequest: {
          ...common,
          ...guardOf(op.condition),
          keys: toKey(op.remove),
          attributes: names(op.attributes),
        },
      },
    };
  }
  if (isConditional(op)) throw new InvalidError("only a put or a remove can have a condition");
  if ("get" in op)
    return {
      action: BatchOp.GET,
      request: { getRequest: { tableName, keys: toKey(op.get), attributes: names(op.attributes) } },
    };
  if ("increment" in op)
    return {
      action: BatchOp.INCREMENT,
      request: { incrementRequest: { ...common, keys: toKey(op.increment), amounts: toKey(op.amounts) } },
    };
  throw new InvalidError("an operation must have get, put, remove or increment");
}

export const found = ({ item }: GetResult): SdsRecord | undefined => item && fromDatums(item);

export function toResult({ result = {} }: BatchResultItem): Result {
  if (result.getResult) return { held: true, record: found(result.getResult) };
  if (result.incrementResult) return { held: true, record: fromDatums(result.incrementResult.amounts) };
  return { held: Boolean((result.putResult ?? result.removeResult)?.success) };
}

export function atomicResults({ items = [], applied }: BatchResult): Result[] {
  const results = items.map(toResult);
  if (applied) return results;
  const failed = results.flatMap(({ held }, i) => (held ? [] : [i + 1]));
  throw new ConditionFailedError(
    `the condition of operation ${failed.join(", ")} did not hold, and nothing was written`,
  );
}
