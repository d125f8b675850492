// Thrift's binary protocol, driven by the layouts in idl.gen.ts.
import { structs, type ServiceException } from "./idl.gen.js";

const CODES = {
  void: 1,
  bool: 2,
  i8: 3,
  double: 4,
  i16: 6,
  i32: 8,
  i64: 10,
  string: 11,
  binary: 11,
  struct: 12,
  map: 13,
  list: 15,
};
const CALL = 0x80010001;
const REPLY = 0x80010002;

type Type =
  Exclude<keyof typeof CODES, "struct" | "map" | "list"> | ["struct", string] | ["list", Type] | ["map", Type, Type];
/** The fields of a struct by their ids. */
export type Layout = Record<number, [name: string, type: Type, preset?: unknown]>;
export type Method = [args: Layout, result: Type];
type Struct = Record<string, unknown>;

const codeOf = (type: Type): number => CODES[typeof type === "string" ? type : type[0]];
const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

class Writer {
  bytes = new Uint8Array(512);
  size = 0;
  #view = new DataView(this.bytes.buffer);

  /** Returns where the next bytes go. It may replace the view. */
  #claim(count: number): number {
    if (this.size + count > this.bytes.length) {
      const larger = new Uint8Array(2 * (this.size + count));
      larger.set(this.bytes);
      [this.bytes, this.#view] = [larger, new DataView(larger.buffer)];
    }
    return (this.size += count) - count;
  }

  #integer(width: 1 | 2 | 4, value: unknown): void {
    const shift = 32 - 8 * width;
    if (typeof value !== "number" || (value << shift) >> shift !== value)
      throw new RangeError(`${String(value)} is no ${8 * width}-bit integer`);
    for (let at = this.#claim(width), left = width - 1; left >= 0; left--) this.bytes[at++] = value >> (8 * left);
  }

  struct(layout: Layout, value: Struct): void {
    for (const [id, [name, type]] of Object.entries(layout)) {
      if (value[name] === undefined) continue;
      this.#integer(1, codeOf(type));
      this.#integer(2, Number(id));
      this.value(type, value[name]);
    }
    this.#integer(1, 0);
  }

  value(type: Type, value: unknown): void {
    if (typeof type !== "string") return this.#compound(type, value);
    switch (type) {
      case "bool":
        return this.#integer(1, value ? 1 : 0);
      case "i8":
        return this.#integer(1, value);
      case "i16":
        return this.#integer(2, value);
      case "i32":
        return this.#integer(4, value);
      case "i64": {
        const at = this.#claim(8);
        if (BigInt.asIntN(64, value as bigint) !== value) throw new RangeError(`${String(value)} is no 64-bit integer`);
        return this.#view.setBigInt64(at, value);
      }
      case "double": {
        const at = this.#claim(8);
        return this.#view.setFloat64(at, value as number);
      }
      case "string":
        if (!(value as string).isWellFormed()) throw new RangeError("a string holds half of a surrogate pair");
        return this.value("binary", encoder.encode(value as string));
      case "binary": {
        const bytes = value as Uint8Array;
        this.#integer(4, bytes.length);
        const at = this.#claim(bytes.length);
        return this.bytes.set(bytes, at);
      }
    }
  }

  #compound(type: Exclude<Type, string>, value: unknown): void {
    if (type[0] === "struct") return this.struct(structs[type[1]]!, value as Struct);
    this.#integer(1, codeOf(type[1]));
    if (type[0] === "list") {
      this.#integer(4, (value as unknown[]).length);
      for (const member of value as unknown[]) this.value(type[1], member);
      return;
    }
    this.#integer(1, codeOf(type[2]));
    this.#integer(4, (value as Map<unknown, unknown>).size);
    for (const [key, member] of value as Map<unknown, unknown>) {
      this.value(type[1], key);
      this.value(type[2], member);
    }
  }
}

const UNKNOWN_TYPES: Record<number, Type> = {
  2: "bool",
  3: "i8",
  4: "double",
  6: "i16",
  8: "i32",
  10: "i64",
  11: "binary",
  12: ["struct", ""],
  13: ["map", "void", "void"],
  15: ["list", "void"],
};

const presets = new Map(
  Object.values(structs).map((layout) => [layout, Object.values(layout).filter((field) => field.length > 2)]),
);

class Reader {
  #at = 0;
  readonly #bytes: Uint8Array;
  readonly #view: DataView;

  constructor(bytes: Uint8Array) {
    [this.#bytes, this.#view] = [bytes, new DataView(bytes.buffer, bytes.byteOffset, bytes.length)];
  }

  #take(count: number): number {
    if (count < 0 || this.#at + count > this.#bytes.length) throw new RangeError("the reply is cut short");
    return (this.#at += count) - count;
  }

  #byte = (): number => this.#view.getInt8(this.#take(1));
  #count = (): number => this.#view.getInt32(this.#take(4));

  #span(): Uint8Array {
    const at = this.#take(this.#count());
    return this.#bytes.subarray(at, this.#at);
  }

  /** Gives what a newer server has added a type by which it can be passed over. */
  static #typeOf(code: number, expected?: Type): Type {
    const type = expected !== undefined && codeOf(expected) === code ? expected : UNKNOWN_TYPES[code];
    if (type === undefined) throw new RangeError(`the reply has the unknown type ${code}`);
    return type;
  }

  struct(layout: Layout): Struct {
    const struct: Struct = {};
    for (const [name, , preset] of presets.get(layout) ?? []) struct[name] = preset;
    for (let code = this.#byte(); code !== 0; code = this.#byte()) {
      const field = layout[this.#view.getInt16(this.#take(2))];
      const type = Reader.#typeOf(code, field?.[1]);
      const value = this.value(type);
      if (type === field?.[1]) struct[field[0]] = value;
    }
    return struct;
  }

  value(type: Type): unknown {
    if (typeof type !== "string") return this.#compound(type);
    switch (type) {
      case "bool":
        return this.#byte() !== 0;
      case "i8":
        return this.#byte();
      case "i16":
        return this.#view.getInt16(this.#take(2));
      case "i32":
        return this.#count();
      case "i64":
        return this.#view.getBigInt64(this.#take(8));
      case "double":
        return this.#view.getFloat64(this.#take(8));
      case "string":
        return decoder.decode(this.#span());
      default:
        return new Uint8Array(this.#span()); // a copy, or it would keep the whole reply alive
    }
  }

  #compound(type: Exclude<Type, string>): unknown {
    if (type[0] === "struct") return this.struct(structs[type[1]] ?? {});
    const first = Reader.#typeOf(this.#byte(), type[1]);
    if (type[0] === "list") {
      const list = [];
      for (let left = this.#count(); left > 0; left--) list.push(this.value(first));
      return list;
    }
    const [second, map] = [Reader.#typeOf(this.#byte(), type[2]), new Map<unknown, unknown>()];
    for (let left = this.#count(); left > 0; left--) map.set(this.value(first), this.value(second));
    return map;
  }
}

export function encodeCall(name: string, [layout]: Method, args: object): Uint8Array<ArrayBuffer> {
  const out = new Writer();
  out.value("i32", CALL | 0);
  out.value("string", name);
  out.value("i32", 1);
  out.struct(layout, args as Struct);
  return out.bytes.subarray(0, out.size);
}

export interface Reply {
  success?: unknown;
  failure?: ServiceException;
  /** The type of a TApplicationException. */
  refusal?: number;
}

export function decodeReply([, result]: Method, bytes: Uint8Array): Reply {
  const reader = new Reader(bytes);
  const [kind] = [reader.value("i32"), reader.value("string"), reader.value("i32")];
  if (kind !== (REPLY | 0)) return { refusal: 0, ...reader.struct({ 2: ["refusal", "i32"] }) };
  return reader.struct({ 0: ["success", result], 1: ["failure", ["struct", "ServiceException"]] });
}
