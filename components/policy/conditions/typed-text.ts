// Paths and values as people type them into the builder. Whatever is shown in a field reads back as the same.

import { isSame } from "@/lib/core/json/is-same";
import { keysOf } from "@/lib/core/json/pointer";
import type { Literal, Reference, Source } from "@/lib/core/policy/conditions";
import { pathOf, SOURCES } from "@/lib/core/policy/conditions";
import { Principal } from "@/lib/core/schema/session";

/** Its message is for the person who typed. */
export class Unreadable extends Error {}

export function attempt<Result>(read: () => Result): Result | Unreadable {
  try {
    return read();
  } catch (error) {
    if (error instanceof Unreadable) return error;
    throw error;
  }
}

/** What a value has to be, if that is known. */
export type ValueType = "text" | "number" | "boolean";

const STEP = /\.?(?:\[\s*(?:(\d+)|("(?:[^"\\]|\\.)*")|'([^']*)')\s*\]|([^.[\]"]+))/gy;
const PATH_FORM = 'Write the path as in order.total, items[0].price or headers["a.b"]';

function keyOrIndex(key: string): string | number {
  if (key === "*")
    throw new Unreadable("A row cannot use *. Pick the list itself, or write the condition in CEL");
  return /^(0|[1-9]\d{0,8})$/.test(key) ? Number(key) : key;
}

function keyOf([, index, json, quoted, plain = ""]: RegExpExecArray): string | number {
  try {
    if (json) return JSON.parse(json);
  } catch {
    throw new Unreadable("Between brackets, write a backslash twice");
  }
  return quoted ?? keyOrIndex(index ?? plain.trim());
}

function readKeys(source: Source, text: string): Reference["keys"] {
  if (text.startsWith("/")) return keysOf(text).map(keyOrIndex);
  const named = SOURCES.find((name) => text.startsWith(`${name}.`) || text.startsWith(`${name}[`));
  if (named && named !== source)
    throw new Unreadable(`This path starts with “${named}”. Choose that in the list before it`);
  const path = text.slice(named?.length).replace(/^\{(.*)\}$/, "$1");
  const steps = [...path.matchAll(STEP)];
  if (steps.map(([step]) => step).join("") !== path) throw new Unreadable(PATH_FORM);
  return steps.map(keyOf);
}

/** Takes `order.total`, `facts.order.total`, `/order/total`, `items[0]`, `unit price` and `["a.b"]`. */
export function readPath(source: Source, typed: string): Reference {
  const keys = readKeys(source, typed.trim());
  if (keys.length === 0) throw new Unreadable("Name a field");
  if (source === "principal" && !Object.hasOwn(Principal.shape, String(keys[0])))
    throw new Unreadable(`A principal has only ${Object.keys(Principal.shape).join(", ")}`);
  return { source, keys };
}

/** A one-line field drops line breaks, and hides other control characters. */
function firstToReadBack(
  spellings: string[],
  read: (text: string) => unknown,
  meant: unknown,
): string | undefined {
  return spellings.find((text) => {
    const result = attempt(() => read(text));
    return !/\p{Cc}/u.test(text) && !(result instanceof Unreadable) && isSame(result, meant);
  });
}

export function showPath(reference: Reference): string | undefined {
  const { source, keys } = reference;
  const inBrackets = keys.map((key) => `[${JSON.stringify(key)}]`).join("");
  return firstToReadBack(
    [keys.join("."), pathOf(reference), inBrackets],
    (text) => readPath(source, text),
    reference,
  );
}

const CURRENCY = String.raw`\p{Sc}|${Intl.supportedValuesOf("currency").join("|")}`;
const CURRENCY_MARK = new RegExp(String.raw`(?<=^[+-]?)(?:${CURRENCY})\s*|\s?(?:${CURRENCY})$`, "iu");
const NUMBER = /^[+-]?(?:(?:\d+|[1-9]\d{0,2}(?:[,_'’\s]\d{3})+)(?:\.\d+)?|\.\d+)(?:e[+-]?\d+)?$/i;

export function hasCurrency(typed: string): boolean {
  return CURRENCY_MARK.test(typed.trim());
}

function readNumber(text: string): number {
  const figures = text.replace("−", "-").replace(CURRENCY_MARK, "").trim();
  if (/^[+-]?[1-9]\d{0,2}\.\d\d0$/.test(figures)) {
    const readings = [Number(figures), figures.replace(".", "")];
    throw new Unreadable(`“${text}” could be ${readings.join(" or ")}. Write one of those`);
  }
  if (!NUMBER.test(figures)) {
    const advice = /^[\d.]+,\d+$/.test(figures) ? "Write decimals with a point" : "Write it in digits";
    throw new Unreadable(`“${text}” is not a number. ${advice}, as in 1,250.50`);
  }
  const number = Number(figures.replace(/[,_'’\s]/g, ""));
  if (!Number.isFinite(number) || (Math.abs(number) > Number.MAX_SAFE_INTEGER && !/e/i.test(figures)))
    throw new Unreadable(`“${text}” has too many digits to compare exactly`);
  return number + 0;
}

const QUOTED = `"[^"]*"|'[^']*'|“[^”]*”|‘[^’]*’`;
const WHOLLY_QUOTED = new RegExp(`^(?:${QUOTED})$`);
const WORDS = new Map<string, Literal>([
  ["true", true],
  ["false", false],
  ["null", null],
]);

/** Quotes make a text of anything. There are no escapes, so a backslash is a backslash. */
export function readValue(typed: string, type?: ValueType): Literal {
  const text = typed.trim();
  if (text === "") throw new Unreadable("Give a value");
  if (WHOLLY_QUOTED.test(text)) return text.slice(1, -1);
  if (/^["'“‘]/.test(text))
    throw new Unreadable("These quotes do not pair up. To match a quote, put the value in the other kind");
  if (/^(args|facts|principal)[.[]/.test(text))
    throw new Unreadable(
      "To compare with a field, choose its kind in place of “Value”. For this very text, use quotes",
    );
  if (type === "text") return text;
  const word = WORDS.get(text.toLowerCase());
  if (word !== undefined) return word;
  if (type === "boolean") throw new Unreadable("This field is true or false");
  if (type === "number") return readNumber(text);
  // Postal codes, phone numbers and ids such as "ALL12" only look like numbers.
  const isFigures = /^[-−]?\p{Sc}?(?!0\d)\d[\d,.]*(e[+-]\d+)?\s?\p{Sc}?$/u.test(text);
  const number = isFigures ? attempt(() => readNumber(text)) : undefined;
  return typeof number === "number" ? number : text;
}

export function readBound(typed: string): number {
  const value = readValue(typed, "number");
  return typeof value === "number" ? value : readNumber(String(value));
}

const ITEM = new RegExp(String.raw`\s*(?:(?:${QUOTED})\s*(?=[,;]|$)|[^,;]+)`, "g");

/** Values with commas or semicolons between them, and perhaps brackets around them. */
export function readList(typed: string, type?: ValueType): Literal[] {
  const text = typed.trim().replace(/^\[(.*)\]$/, "$1");
  const [run] = /(?<![\w.])\d{1,3}(,\d{3})+(?!\w)/.exec(text.replace(new RegExp(QUOTED, "g"), "")) ?? [];
  if (run)
    throw new Unreadable(
      `“${run}” could be one number or several. Use commas only between values, each with a space`,
    );
  const items = text.match(ITEM)?.filter((item) => item.trim() !== "") ?? [];
  if (items.length === 0) throw new Unreadable("Give values, with commas between them");
  return items.map((item) => readValue(item, type));
}

function spellingsOf(value: Literal): string[] {
  if (typeof value === "string") return [value, `"${value}"`, `'${value}'`, `“${value}”`];
  return typeof value === "number" ? [String(value), value.toExponential()] : [String(value)];
}

/** Undefined for a value that no field can hold, such as a text of several lines. */
export function showValue(value: Literal, read: (text: string) => Literal): string | undefined {
  return firstToReadBack(spellingsOf(value), read, value);
}

export function showList(values: Literal[], read: (text: string) => Literal[]): string | undefined {
  const items = values.map((value) => firstToReadBack(spellingsOf(value), read, [value]));
  return items.includes(undefined) ? undefined : firstToReadBack([items.join(", ")], read, values);
}
