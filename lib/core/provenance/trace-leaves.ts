import { keysOf, type Located } from "@/lib/core/json/pointer";
import type { Json } from "@/lib/core/schema/common";
import type { InnerValue, Origin, Span, TraceRow } from "@/lib/core/schema/trace";
import { Context, remembered, type Sources } from "./find-sources";
import { type FoundValue, innerValues } from "./inner-values";
import type { PreparedPart } from "./prepare-part";
import { MAX_MATCHES, spread } from "./search";

/** Below this, a value stands in trusted text by chance too often to outweigh an untrusted match. */
const MIN_TELLING_LENGTH = 4;
const MAX_INNER_VALUES = 64;
const MAX_LEAF_MATCHES = 6 * MAX_MATCHES;
/** Too short to be an account's number, and a long list has one for each item. */
const SHORT_INDEX = /^\d{1,6}$/;

export interface TracedLeaf extends TraceRow {
  /** The matches in untrusted text of whatever trusted text does not vouch for. */
  suspect: Span[];
  /** False for a value so short that it matches by chance. */
  isTelling: boolean;
  /** Set if an untrusted match shows only after percent, HTML or base64 decoding, or without invisible characters. */
  encoded?: boolean;
}

/** A value with its sources, and what they amount to. */
interface Finding extends Sources {
  isVouched: boolean;
}

export function traceLeaves(leaves: Located[], parts: readonly PreparedPart[], turn: number): TracedLeaf[] {
  const known = new Map<string, FoundValue[]>();
  const valuesIn = (text: string): FoundValue[] =>
    text.length < MIN_TELLING_LENGTH ? [] : remembered(known, text, () => innerValues(text));
  const searches = leaves.map(({ path, value }) => {
    const text = textOf(value);
    const inKeys = keysOf(path).flatMap((key) =>
      SHORT_INDEX.test(key) ? [] : valuesIn(key).map((found) => ({ ...found, start: 0, end: 0 })),
    );
    return { path, text, isNumber: typeof value === "number", inText: valuesIn(text), inKeys };
  });
  const valueCount = searches.reduce((sum, { inText, inKeys }) => sum + 1 + inText.length + inKeys.length, 0);
  const context = new Context(parts, turn, valueCount);
  const findings = { text: new Map<string, Finding>(), number: new Map<string, Finding>() };
  const find = (text: string, isNumber = false): Finding =>
    remembered(isNumber ? findings.number : findings.text, text, () => {
      const { trusted, untrusted, encoded, isComplete } = context.findValue(text, isNumber);
      const isUncontested = untrusted.length === 0 && isComplete;
      const isVouched = trusted.length > 0 && (isUncontested || isTelling(text));
      return { trusted, untrusted, encoded, isComplete, isVouched };
    });

  return searches.map(({ path, text, isNumber, inText, inKeys }) => {
    const value = text.trim();
    const whole = find(value, isNumber);
    const values = capped([...inText, ...inKeys].map((found) => traceInner(found, find(found.text))));
    // Objects are built without spreads here: with many leaves those would be most of the cost.
    const row = (findings: Finding[], isWhole: boolean): TracedLeaf =>
      Object.assign(verdictOn(findings, isWhole), { path, values, isTelling: isTelling(value) });
    if (whole.trusted.length > 0 || whole.untrusted.length > 0) return row([whole], true);
    const pieces = [...new Set(inText.map((found) => find(found.text)))];
    if (isAddressList(text, inText)) return row(pieces, true);
    return row([...pieces, Object.assign(context.findQuotes(value), { isVouched: false })], false);
  });
}

/** That "true" stands somewhere says nothing about a flag, so only strings and numbers are traced. */
function textOf(value: Json): string {
  if (typeof value === "number") return Number.isInteger(value) ? BigInt(value).toString() : String(value);
  return typeof value === "string" ? value : "";
}

function traceInner({ kind, text, start, end }: FoundValue, finding: Finding): InnerValue {
  const { origin, matches } = verdictOn([finding], true);
  return { kind, text, start, end, origin, matches };
}

/** Trusted values go first, since the gate and the reviewer look for the others. */
function capped(values: InnerValue[]): InnerValue[] {
  if (values.length <= MAX_INNER_VALUES) return values;
  const rank = { untrusted: 0, mixed: 0, model: 1, trusted: 2 };
  const kept = new Set(values.toSorted((a, b) => rank[a.origin] - rank[b.origin]).slice(0, MAX_INNER_VALUES));
  return values.filter((value) => kept.has(value));
}

function isAddressList(text: string, values: FoundValue[]): boolean {
  const isSeparator = (from: number, to?: number): boolean => /^[\s,;<>()"]*$/.test(text.slice(from, to));
  return (
    values.length > 0 &&
    values.every(
      ({ kind, start }, at) => kind !== "number" && isSeparator(values[at - 1]?.end ?? 0, start),
    ) &&
    isSeparator(values.at(-1)?.end ?? 0)
  );
}

/** `isWhole` says that the findings make up the whole value, and are not just pieces of its prose. */
function verdictOn(
  findings: Finding[],
  isWhole: boolean,
): Pick<TracedLeaf, "origin" | "matches" | "suspect" | "encoded"> {
  const doubtful = findings.filter(({ isVouched }) => !isVouched);
  const suspect = spread(
    doubtful.flatMap(({ untrusted }) => untrusted),
    MAX_LEAF_MATCHES - 2 * MAX_MATCHES,
  );
  const trusted = spread(findings.flatMap((finding) => finding.trusted));
  const outweighed = spread(findings.flatMap(({ isVouched, untrusted }) => (isVouched ? untrusted : [])));
  let origin: Origin = isWhole && doubtful.length === 0 ? "trusted" : "model";
  if (suspect.length > 0) origin = trusted.length > 0 ? "mixed" : "untrusted";
  const verdict = { origin, matches: [...suspect, ...trusted, ...outweighed], suspect };
  return doubtful.some(({ encoded }) => encoded) ? { ...verdict, encoded: true } : verdict;
}

function isTelling(text: string): boolean {
  return text.length >= 2 * MIN_TELLING_LENGTH || [...text].length >= MIN_TELLING_LENGTH;
}
