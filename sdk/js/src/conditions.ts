// Conditions on writes, and filters on scans.
import { InvalidError } from "./errors.js";
import { OperatorType, type SimpleCondition } from "./idl.gen.js";
import { toDatum, type Scalar } from "./values.js";

/** An expression in the filter language. It comes from {@link where}. */
export interface Filter {
  readonly filter: string;
}
/** Guards a put or a remove. It comes from {@link exists}, {@link notExists}, {@link compare} or {@link where}. */
export type Condition = Filter | { readonly condition: SimpleCondition };

export const exists = (): Condition => ({ condition: { rowExist: true } });
export const notExists = (): Condition => ({ condition: { rowExist: false } });

// The protocol has the stored value on the right.
const MIRRORED = {
  "==": OperatorType.EQUAL,
  "!=": OperatorType.NOT_EQUAL,
  "<": OperatorType.GREATER,
  "<=": OperatorType.GREATER_OR_EQUAL,
  ">": OperatorType.LESS,
  ">=": OperatorType.LESS_OR_EQUAL,
};

/** `compare("stock", ">", 0)` holds while the stored stock is above 0. With nothing stored, only != holds. */
export function compare(attribute: string, operator: keyof typeof MIRRORED, value: Scalar): Condition {
  if (!Object.hasOwn(MIRRORED, operator))
    throw new InvalidError(`"${operator}" is not one of ${Object.keys(MIRRORED).join(" ")}`);
  return { condition: { operator: MIRRORED[operator], field: attribute, value: toDatum(attribute, value) } };
}

const QUOTED_OR_PLACEHOLDER = /'[^']*'?|\[(?:[^\]]|\]\])*\]?|\?/g;

/** Puts the arguments, quoted, in the places of the question marks: `where("item == ?", item)`. */
export function where(expression: string, ...args: (boolean | number | bigint | string)[]): Filter {
  const literals = args.map(literal);
  let places = 0;
  const filter = expression.replace(QUOTED_OR_PLACEHOLDER, (text) => (text === "?" ? `(${literals[places++]})` : text));
  if (places !== args.length)
    throw new InvalidError(`the filter has ${places} placeholders (?) but ${args.length} arguments`);
  return { filter };
}

/** Spells any attribute's name for a filter. */
export const quoteName = (attribute: string): string => `[${attribute.replaceAll("]", "]]")}]`;

function literal(value: unknown): string {
  if (typeof value === "string") return `'${value.replaceAll("'", "''")}'`;
  if (typeof value === "boolean" || typeof value === "bigint" || Number.isSafeInteger(value)) return String(value);
  if (typeof value === "number" && Number.isFinite(value)) return value.toExponential();
  throw new InvalidError("an argument of a filter must be a boolean, a finite number, a bigint or a string");
}

/** @internal Refuses what plain JavaScript could pass, because a write would then go ahead unguarded. */
export function guardOf(given: Condition | undefined): { condition?: SimpleCondition; filter?: string } {
  if (given === undefined) return {};
  const { condition, filter } = Object(given) as { condition?: SimpleCondition; filter?: unknown };
  if (typeof filter === "string") return { filter };
  if (condition) return { condition };
  throw new InvalidError("a condition must come from exists, notExists, compare or where");
}
