// The definition of a table.
import { ExistsError, InvalidError } from "./errors.js";
import * as idl from "./idl.gen.js";
import { names } from "./operations.js";

/** An attribute's name for an ascending part of a key, or `{ desc: name }` for a descending one. */
export type KeyPart = string | { desc: string };
type Named<T> = Readonly<Record<string, T>>;
type TypeName = Lowercase<keyof typeof idl.DataType>;

export interface IndexSpec {
  key: readonly KeyPart[];
  /** The default is eager. */
  kind?: "eager" | "lazy" | "immutable" | "global";
  projections?: readonly string[];
  unique?: boolean;
  /** Only a global index has a group of its own, which may be hashed. */
  group?: readonly KeyPart[];
  hashed?: boolean;
}

export interface StreamSpec {
  /** The default is record_image. */
  view?: "record_image" | "mutate_log" | "keys_only";
  /** Those that are tracked. None means all. */
  attributes?: readonly string[];
  /** 0 is a day. */
  retentionSeconds?: number;
}

interface Settings {
  transactional?: boolean;
  /** 0 is for ever. */
  ttlSeconds?: number;
  /** A second's capacity units. 0 is no quota of the table's own. */
  readUnits?: number;
  writeUnits?: number;
}

export interface TableSpec extends Settings {
  attributes: Named<TypeName>;
  primary: readonly KeyPart[];
  group?: readonly KeyPart[];
  hashed?: boolean;
  indexes?: Named<IndexSpec>;
  streams?: Named<StreamSpec>;
  preSplits?: number;
}

/** What Client.alterTable does. Everything that it leaves out stays. */
export interface TableChange extends Settings {
  addAttributes?: Named<TypeName>;
  dropAttributes?: readonly string[];
  addIndexes?: Named<IndexSpec>;
  dropIndexes?: readonly string[];
  addStreams?: Named<StreamSpec>;
  dropStreams?: readonly string[];
}

type Enum = Record<string, string | number>;

function toEnum(values: Enum, word: string): number {
  const value = values[word.toUpperCase()];
  if (typeof value === "number") return value;
  throw new InvalidError(
    `"${word}" is not one of ${Object.keys(values)
      .filter((name) => isNaN(Number(name)))
      .join(", ")
      .toLowerCase()}`,
  );
}

const word = <T>(values: Enum, value = 0): T => String(values[value] ?? value).toLowerCase() as T;
const toKey = (key: readonly KeyPart[]): idl.KeySpec[] =>
  key.map((part) => (typeof part === "string" ? { attribute: part } : { attribute: part.desc, asc: false }));
const fromKey = (key: idl.KeySpec[] = []): KeyPart[] =>
  key.map(({ attribute = "", asc }) => (asc ? attribute : { desc: attribute }));
const fromGroup = (group?: idl.EntityGroupSpec) => ({
  group: fromKey(group?.attributes),
  hashed: group?.enableHash ?? false,
});
const toBigInt = (value?: number) => (value === undefined ? undefined : BigInt(value));

function toGroup(group: readonly KeyPart[] = [], hashed = false): idl.EntityGroupSpec | undefined {
  if (hashed && group.length === 0) throw new InvalidError("only an entity group can be hashed");
  return group.length > 0 ? { attributes: toKey(group), enableHash: hashed } : undefined;
}

function refuseUnknown(settings: object): void {
  for (const name of Object.keys(settings)) throw new InvalidError(`there is no setting "${name}"`);
}

/** Drops names from their places, and returns what can then be added there. */
function edit<T>(
  kind: string,
  added: Named<T> = {},
  dropped: readonly string[] = [],
  ...places: Map<string, unknown>[]
): [string, T][] {
  for (const name of Object.keys(added)) {
    if (places.some((place) => place.has(name))) throw new ExistsError(`the table already has the ${kind} "${name}"`);
  }
  for (const name of names(dropped) ?? []) {
    if (!places.some((place) => place.delete(name))) throw new InvalidError(`the table has no ${kind} "${name}"`);
  }
  return Object.entries(added);
}

export function applyChange(schema: idl.TableSchema, change: TableChange): idl.TableSpec {
  const {
    addAttributes,
    dropAttributes,
    addIndexes,
    dropIndexes,
    addStreams,
    dropStreams,
    transactional,
    ttlSeconds,
    readUnits,
    writeUnits,
    ...unknown
  } = change;
  refuseUnknown(unknown);
  const [attributes, streams] = [new Map(schema.attributes), new Map(schema.streams)];
  const [secondaryIndexes, globalSecondaryIndexes] = [
    new Map(schema.secondaryIndexes),
    new Map(schema.globalSecondaryIndexes),
  ];
  for (const [name, type] of edit("attribute", addAttributes, dropAttributes, attributes))
    attributes.set(name, toEnum(idl.DataType, type));
  for (const [name, index] of edit("index", addIndexes, dropIndexes, secondaryIndexes, globalSecondaryIndexes)) {
    const { key, kind = "eager", projections, unique, group, hashed, ...others } = index;
    refuseUnknown(others);
    const [common, indexEntityGroup] = [{ projections: names(projections), unique }, toGroup(group, hashed)];
    if (kind === "global")
      globalSecondaryIndexes.set(name, { ...common, indexEntityGroup, indexPrimaryKey: toKey(key) });
    else if (indexEntityGroup)
      throw new InvalidError(`index "${name}" has a group of its own, so its kind must be global`);
    else
      secondaryIndexes.set(name, {
        ...common,
        indexSchema: toKey(key),
        consistencyMode: toEnum(idl.SecondaryIndexConsistencyMode, kind),
      });
  }
  for (const [name, { view = "record_image", attributes: tracked, retentionSeconds, ...others }] of edit(
    "stream",
    addStreams,
    dropStreams,
    streams,
  )) {
    refuseUnknown(others);
    streams.set(name, {
      viewType: toEnum(idl.StreamViewType, view),
      attributes: names(tracked),
      retention: toBigInt(retentionSeconds),
    });
  }
  return {
    schema: {
      ...schema,
      attributes,
      streams,
      secondaryIndexes,
      globalSecondaryIndexes,
      ttl: ttlSeconds,
      enableTransaction: transactional,
    },
    metadata: { throughput: { readCapacity: toBigInt(readUnits), writeCapacity: toBigInt(writeUnits) } },
  };
}

export function toWire({
  attributes,
  primary,
  group,
  hashed,
  indexes,
  streams,
  preSplits,
  transactional,
  ...settings
}: TableSpec): idl.TableSpec {
  const contents = {
    ...settings,
    addAttributes: attributes,
    addIndexes: indexes,
    addStreams: streams,
    transactional: transactional || undefined,
  };
  return applyChange({ entityGroup: toGroup(group, hashed), primaryIndex: toKey(primary), preSplits }, contents);
}

function named<W, T>(all: Map<string, W> | undefined, convert: (wire: W) => T): Named<T> {
  return Object.fromEntries(Array.from(all ?? [], ([name, wire]) => [name, convert(wire)]));
}

export function fromWire({ schema = {}, metadata = {} }: idl.TableSpec): Required<TableSpec> {
  const common = ({ projections = [], unique }: idl.LocalSecondaryIndexSpec) => ({ projections, unique });
  return {
    attributes: named(schema.attributes, (type) => word<TypeName>(idl.DataType, type)),
    primary: fromKey(schema.primaryIndex),
    ...fromGroup(schema.entityGroup),
    indexes: {
      ...named(schema.secondaryIndexes, (x): IndexSpec => ({
        ...common(x),
        ...fromGroup(),
        key: fromKey(x.indexSchema),
        kind: word(idl.SecondaryIndexConsistencyMode, x.consistencyMode),
      })),
      ...named(schema.globalSecondaryIndexes, (x): IndexSpec => ({
        ...common(x),
        ...fromGroup(x.indexEntityGroup),
        key: fromKey(x.indexPrimaryKey),
        kind: "global",
      })),
    },
    streams: named(schema.streams, (s): StreamSpec => ({
      view: word(idl.StreamViewType, s.viewType),
      attributes: s.attributes ?? [],
      retentionSeconds: Number(s.retention ?? 0),
    })),
    transactional: schema.enableTransaction ?? false,
    ttlSeconds: Math.max(schema.ttl ?? 0, 0),
    readUnits: Number(metadata.throughput?.readCapacity ?? 0),
    writeUnits: Number(metadata.throughput?.writeCapacity ?? 0),
    preSplits: schema.preSplits ?? 1,
  };
}
