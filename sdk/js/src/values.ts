// Native values as the protocol's datums, and back.
import { InvalidError, UnsupportedError } from "./errors.js";
import { DataType, type Datum, type Value as WireValue } from "./idl.gen.js";

export type Scalar = boolean | number | bigint | string | Uint8Array;
/** An int64 is read as a bigint, and any other number as a number. Either can be written to any numeric attribute that it fits. */
export type Value = Scalar | Set<Scalar>;
/** A record as it is read. */
export type SdsRecord = Record<string, Value>;
/** A record to write, in which null and undefined are left out; or a key. An array is a set. */
export type Fields = Readonly<Record<string, Scalar | ReadonlySet<Scalar> | readonly Scalar[] | null | undefined>>;
export type Datums = Map<string, Datum>;

const TO_SET = DataType.BOOL_SET - DataType.BOOL;
const STEMS = ["", "bool", "int8", "int16", "int32", "int64", "double", "double", "string", "binary", "binary"];
const FIELDS = new Map(
  STEMS.flatMap(
    (stem, type) =>
      [
        [type, `${stem}Value`],
        [type + TO_SET, `${stem}SetValue`],
      ] as [number, keyof WireValue][],
  ),
);

/** Gives the widest type of the value's kind, which the server narrows if nothing is lost. */
function scalar(name: string, value: unknown): [DataType, Scalar] {
  if (typeof value === "boolean") return [DataType.BOOL, value];
  if (typeof value === "number") {
    return Number.isSafeInteger(value) && !Object.is(value, -0)
      ? [DataType.INT64, BigInt(value)]
      : [DataType.DOUBLE, value];
  }
  if (typeof value === "bigint" && BigInt.asIntN(64, value) === value) return [DataType.INT64, value];
  if (typeof value === "string" && value.isWellFormed()) return [DataType.STRING, value];
  if (value instanceof Uint8Array) return [DataType.BINARY, new Uint8Array(value)];
  throw new InvalidError(
    `attribute "${name}" is not a boolean, number, 64-bit bigint, well-formed string or Uint8Array, nor a set of those`,
  );
}

function set(name: string, members: unknown[]): [DataType, unknown[]] {
  const typed = members.map((member) => scalar(name, member));
  const [type = DataType.BOOL, other] = new Set(typed.map(([kind]) => kind));
  if (other === undefined) return [type + TO_SET, typed.map(([, member]) => member)];
  if (members.every((member) => typeof member === "number")) return [DataType.DOUBLE_SET, members];
  throw new InvalidError(`attribute "${name}": the members of a set must have one type`);
}

export function toDatum(name: string, value: unknown): Datum {
  const [type, content] =
    value instanceof Set || Array.isArray(value) ? set(name, [...(value as Iterable<unknown>)]) : scalar(name, value);
  return { type, value: { [FIELDS.get(type)!]: content } };
}

export const toKey = (key: Fields): Datums =>
  new Map(Object.entries(key).map(([name, value]) => [name, toDatum(name, value)]));

export const toRecord = (record: Fields): Datums =>
  toKey(Object.fromEntries(Object.entries(record).filter(([, value]) => value !== null && value !== undefined)));

function fromDatum([name, { type = 0, value }]: [string, Datum]): [string, Value] {
  const content = value?.[FIELDS.get(type)!];
  if (content === undefined) throw new UnsupportedError(`the type of attribute "${name}" needs a newer SDK`);
  return [name, Array.isArray(content) ? new Set<Scalar>(content) : content];
}

export const fromDatums = (datums: Datums | undefined): SdsRecord =>
  Object.fromEntries(Array.from(datums ?? [], fromDatum));
