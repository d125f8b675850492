// Batches that a quota may divide.
import { OutcomeUnknownError, SdsError, ThrottledError } from "./errors.js";
import type { BatchRequestItem } from "./idl.gen.js";
import { accessOf, isConditional, needsToken, toItem, toResult, type Operation, type Result } from "./operations.js";
import { pacer, REPEAT_MS, sleep, type Access, type Rpc } from "./rpc.js";

/** Returns the results of at least the first item, and waits for the quota if that is not all. */
export async function sendPart(
  rpc: Rpc,
  items: BatchRequestItem[],
  access: Access,
  conditional = false,
): Promise<Result[]> {
  const { items: answers = [] } = await rpc.table(access, conditional ? "batchCheckAndMutate" : "partialAllowedBatch", {
    request: { items },
  });
  const refused = answers.findIndex((answer) => !answer.success);
  if (refused < 0) return answers.map(toResult);
  await sleep(pacer()(Math.min(answers[refused]?.serviceException?.retryAfterMs ?? 0, 500)));
  return answers.slice(0, refused).map(toResult);
}

export async function runBatch(rpc: Rpc, table: string, ops: readonly Operation[]): Promise<Result[]> {
  const [tokens, began] = [rpc.transport.repeats || ops.some(needsToken), performance.now()];
  const [items, access] = [ops.map((op) => toItem(table, op, tokens)), accessOf(ops, tokens)];
  const results: Result[] = [];
  try {
    while (results.length < items.length) {
      if (performance.now() - began > REPEAT_MS)
        throw new ThrottledError("the quota has held the batch back for five minutes");
      results.push(...(await sendPart(rpc, items.slice(results.length), access, ops.some(isConditional))));
    }
  } catch (cause) {
    if (!(cause instanceof SdsError) || results.length === 0 || access === "read") throw cause;
    throw new OutcomeUnknownError(
      `the first ${results.length} operations have run, and others may have: ${cause.message}`,
      { cause },
    );
  }
  return results;
}
