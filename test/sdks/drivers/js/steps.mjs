// Runs the steps of the shared scenarios with the TypeScript SDK, in Node.js or in a page. See ../../doc.go.
import * as sds from "sds-client";

const toHex = (bytes) => Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
const fromHex = (digits) => Uint8Array.from(digits.match(/../g) ?? [], (pair) => parseInt(pair, 16));
const mapValues = (object, convert, rename = (name) => name) =>
  Object.fromEntries(Object.entries(object).map(([name, value]) => [rename(name), convert(value, name)]));
const camel = (name) => name.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
const snake = (name) => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);

function decode(_, value) {
  if (value?.$int) return value.$int.length < 12 ? Number(value.$int) : BigInt(value.$int);
  if (value?.$float ?? value?.$number) return new DataView(fromHex(value.$float ?? value.$number).buffer).getFloat64(0);
  if (value?.$bytes !== undefined) return fromHex(value.$bytes);
  return value?.$set ? new Set(value.$set) : value;
}

function encode(value) {
  if (typeof value === "bigint") return { $int: String(value) };
  if (typeof value === "number") return { $number: toHex(new Uint8Array(Float64Array.of(value).buffer).reverse()) };
  if (value instanceof Uint8Array) return { $bytes: toHex(value) };
  if (value instanceof Set) return { $set: [...value].map(encode) };
  if (Array.isArray(value)) return value.map(encode);
  return typeof value === "object" ? mapValues(value, encode) : (value ?? null);
}

function condition(step) {
  if ("exists" in step) return step.exists ? sds.exists() : sds.notExists();
  return step.compare ? sds.compare(...step.compare) : step.where && sds.where(...step.where);
}

const operation = (step) => ({
  [step.do]: step.record ?? step.key,
  condition: condition(step),
  attributes: step.attributes,
  amounts: step.by,
});

function query(step) {
  const { index, prefix, start, stop, reverse, attributes, limit, page_size: pageSize } = step;
  return { index, prefix, start, stop, reverse, attributes, limit, pageSize, filter: condition(step) };
}

/** Converts a spec or a change, or a description back. */
function settings(given, rename, convertPart) {
  return mapValues(
    given,
    (value, name) => {
      if (["primary", "group", "key"].includes(name)) return value.map(convertPart);
      return /^(add_)?(indexes|streams)$/.test(name)
        ? mapValues(value, (spec) => settings(spec, rename, convertPart))
        : value;
    },
    rename,
  );
}
const toSettings = (given) => settings(given, camel, (part) => (part.startsWith("-") ? { desc: part.slice(1) } : part));
const fromSettings = (spec) => settings(spec, snake, (part) => (part.desc ? `-${part.desc}` : part));

async function collect(items, most = Infinity) {
  const all = [];
  for await (const item of items) if (all.push(item) >= most) break;
  return all;
}

let client;
let heap;

const actions = {
  async connect(
    _,
    {
      endpoint,
      key_id: keyId,
      secret,
      ca_file: caFile,
      timeout_ms: timeoutMs,
      max_attempts: maxAttempts,
      app,
      id_token: idToken,
      guest,
      guarded,
    },
  ) {
    const options = {
      endpoint,
      keyId,
      secret,
      guest,
      caFile,
      timeoutMs,
      maxAttempts,
      dangerouslyAllowLongLivedKey: !guarded,
    };
    client = new sds.Client(idToken ? await sds.signIn(options, app, idToken) : options);
  },
  get: (table, step) => table.get(step.key, step.attributes),
  put: (table, step) => table.put(step.record, condition(step)),
  remove: (table, step) => table.remove(step.key, condition(step), step.attributes),
  increment: (table, step) => table.increment(step.key, step.by),
  batch: (table, step) => table.batch(step.steps.map(operation)),
  group_batch: (table, step) => table.groupBatch(step.steps.map(operation)),
  atomic_batch: (_, step) =>
    client.atomicBatch(step.steps.map((s) => ({ ...operation(s), table: client.table(s.table) }))),
  scan: (table, step) => collect(table.scan(query(step))),
  page: (table, step) => table.scanPage(query(step)),
  count: (table, step) => table.count(query(step)),
  async drain(table, step) {
    let count = 0;
    for await (const { id } of table.scan(query(step))) {
      if (id !== BigInt(count++)) return -1;
      if (count % 100_000 === 0 && performance.memory) {
        globalThis.gc();
        heap = Math.max(heap ?? 0, performance.memory.usedJSHeapSize);
      }
    }
    return count;
  },
  async share(table, { key, times }) {
    const sums = await Promise.all(Array.from({ length: times }, () => table.increment(key, { n: 1 })));
    return new Set(sums.map(({ n }) => n)).size;
  },
  async misuse(table) {
    const outcomes = await Promise.allSettled([
      table.put({ id: 2n ** 63n }),
      table.put({ id: 1, item: "\ud800" }),
      table.put({ id: 1, item: new Date() }),
      table.put({ id: 1 }, false),
      table.put({ id: 1 }, "n > 1"),
      table.remove({ id: 1 }, undefined, "n"),
      table.count({ prefx: { id: 1 } }),
      client.alterTable(table.name, { ttl: 5 }),
    ]);
    return outcomes.flatMap(({ reason }, place) => (reason instanceof sds.InvalidError ? [] : [place]));
  },
  async bulk(table, { steps }) {
    const [writer, skipped] = [table.bulkWriter(), []];
    for (const step of steps) await writer[step.do](step.record ?? step.key);
    while (writer.pending > 0) {
      await writer.flush().catch((error) => {
        if (!(error instanceof sds.InvalidError || error instanceof sds.ExistsError)) throw error;
        skipped.push(writer.skip());
      });
    }
    return skipped;
  },
  async changes(table, step) {
    const reader = table.stream(step.stream, step.positions);
    if (step.from_end) await reader.skipToEnd();
    return {
      changes: await collect(step.follow ? reader.follow() : reader.catchUp(), step.follow),
      positions: reader.positions,
    };
  },
  async transact(_, { steps }) {
    let attempts = 0;
    const read = await client.transact(async (tx) => {
      const found = [];
      attempts++;
      for (const step of steps) {
        const table = client.table(step.table);
        if (step.outside) await (attempts === 1 && actions[step.do](table, step));
        else if (step.do === "scan") found.push(await collect(tx.scan(table, query(step))));
        else if (step.do.startsWith("get")) found.push(await tx[camel(step.do)](table, step.key));
        else tx[step.do](table, step.record ?? step.key, step.by ?? condition(step));
      }
      return found;
    });
    return { read, attempts };
  },
  create: async ({ name }, step) => void (await client.createTable(name, toSettings(step.spec))),
  describe: async ({ name }) => fromSettings(await client.describeTable(name)),
  sql: async (_, step) => Object.values(await client.sql(step.statement, step.record)),
  list: () => client.listTables(),
  alter: ({ name }, step) => client.alterTable(name, toSettings(step.change)),
  rename: ({ name }, step) => client.renameTable(name, step.to),
  disable: ({ name }) => client.disableTable(name),
  enable: ({ name }) => client.enableTable(name),
  drop: ({ name }) => client.dropTable(name),
  is_disabled: async ({ name }) =>
    (await client.admin("getTableState", { tableName: name })) === sds.idl.TableState.DISABLED,
  verify: ({ name }) => client.verifyIndexes(name),
  snapshot: ({ name }, step) => client.takeSnapshot(name, step.snapshot),
  restore: ({ name }, step) => client.restoreTable(name, step.to, { snapshot: step.snapshot, dropped: step.dropped }),
  back_up: ({ name }, step) => client.backUp(name, step.place),
  restore_backup: ({ name }, step) => client.restoreBackup(step.place, name),
};

/** Takes a step and gives its answer, both as JSON. */
export async function run(line) {
  const step = JSON.parse(line, decode);
  try {
    const result = encode(await actions[step.do](client?.table(step.table), step));
    return JSON.stringify({ result, heap });
  } catch (error) {
    if (!(error instanceof sds.SdsError)) throw error;
    const kind = Object.keys(sds).find(
      (name) => name.endsWith("Error") && name !== "SdsError" && error instanceof sds[name],
    );
    return JSON.stringify({ error: kind, message: error.message });
  }
}
