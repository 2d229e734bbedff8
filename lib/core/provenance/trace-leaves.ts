import { isNumeric, scalarText } from "@/lib/core/json/exact-json";
import { keysOf, type Located } from "@/lib/core/json/pointer";
import type { Json } from "@/lib/core/schema/common";
import type { InnerValue, Origin, Span, TraceRow } from "@/lib/core/schema/trace";
import { Context, type Moment, remembered, type Sources } from "./find-sources";
import { type FoundValue, innerValues, isLikelyFileName, isNameInCode } from "./inner-values";
import type { PreparedPart } from "./prepare-part";
import { MAX_MATCHES, spread } from "./search";
import { LINE_BREAK } from "./whole-value";

/** Below this, a value stands in trusted text by chance too often to outweigh an untrusted match. */
const MIN_TELLING_LENGTH = 4;
const MAX_INNER_VALUES = 64;
const MAX_LEAF_MATCHES = 6 * MAX_MATCHES;
/** Too short to be an account's number, and a long list has one for each item. */
const SHORT_INDEX = /^\d{1,6}$/;

export interface TracedLeaf extends TraceRow {
  /** The matches in untrusted text of whatever the user's words do not account for. */
  suspect: Span[];
  /** The matches in the host's text, once that no longer vouches. */
  hosted: Span[];
  /** False for a value so short that it matches by chance. */
  isTelling: boolean;
  /** Set if an untrusted match shows only after percent, HTML or base64 decoding, or without invisible characters. */
  encoded?: boolean;
}

/** A value with its sources, and what they amount to. */
interface Finding extends Sources {
  /** Who has this very value, unless it could be chance. */
  isVouched: boolean;
  isHosted: boolean;
}

type Verdict = Omit<TracedLeaf, "path" | "values" | "isTelling">;

/** `urlPaths` are the leaves that the tool takes for links, even without a scheme. `isCode` tells those that hold code. */
export function traceLeaves(
  leaves: Located[],
  parts: readonly PreparedPart[],
  moment: Moment,
  urlPaths: ReadonlySet<string> = new Set(),
  isCode: (path: string) => boolean = () => false,
): TracedLeaf[] {
  const known = new Map<string, FoundValue[]>();
  const valuesIn = (text: string): FoundValue[] =>
    text.length < MIN_TELLING_LENGTH ? [] : remembered(known, text, () => innerValues(text));
  const searches = leaves.map(({ path, value }) => {
    const text = textOf(value);
    const inKeys = keysOf(path).flatMap((key) =>
      SHORT_INDEX.test(key) ? [] : valuesIn(key).map((found) => ({ ...found, start: 0, end: 0 })),
    );
    const all = valuesIn(text);
    const inText = all.length > 0 && isCode(path) ? all.filter((found) => !isNameInCode(text, found)) : all;
    return { path, text, isNumber: isNumeric(value), inText, inKeys };
  });
  const valueCount = searches.reduce((sum, { inText, inKeys }) => sum + 1 + inText.length + inKeys.length, 0);
  const context = new Context(parts, moment, valueCount);
  const findings = { text: new Map<string, Finding>(), number: new Map<string, Finding>() };
  const find = (text: string, isNumber = false): Finding =>
    remembered(isNumber ? findings.number : findings.text, text, () => {
      const sources = context.findValue(text, isNumber);
      const isNoChance = (sources.untrusted.length === 0 && sources.isComplete) || isTelling(text);
      return Object.assign(sources, {
        isVouched: isNoChance && sources.trusted.length > 0,
        isHosted: isNoChance && sources.host.length > 0,
      });
    });

  return searches.map(({ path, text, isNumber, inText, inKeys }) => {
    const value = text.trim();
    const isHost = urlPaths.has(path) && isLikelyFileName(value);
    const whole = find(isHost ? `https://${value}` : value, isNumber);
    const values = capped([...inText, ...inKeys].map((found) => traceInner(found, find(found.text))));
    // Objects are built without spreads here: with many leaves those would be most of the cost.
    const row = (findings: Finding[], isWhole: boolean): TracedLeaf =>
      Object.assign(verdictOn(findings, isWhole), { path, values, isTelling: isTelling(value) });
    if (whole.earlier || whole.trusted.length + whole.host.length + whole.untrusted.length > 0)
      return row([whole], !hasOuterBreak(text));
    if (isHost) return row([whole], false);
    const pieces = [...new Set(inText.map((found) => find(found.text)))];
    if (isAddressList(text, inText)) return row(pieces, true);
    return row(
      [...pieces, Object.assign(context.findQuotes(value), { isVouched: false, isHosted: false })],
      false,
    );
  });
}

/** A line break at its end can enter a command, or start a header. */
function hasOuterBreak(text: string): boolean {
  const [start, end] = [text.length - text.trimStart().length, text.trimEnd().length];
  return LINE_BREAK.test(text.slice(0, start) + text.slice(end));
}

/** That "true" stands somewhere says nothing about a flag, so only strings and numbers are traced. */
function textOf(value: Json): string {
  if (typeof value === "number") return Number.isInteger(value) ? BigInt(value).toString() : String(value);
  return typeof value === "string" ? scalarText(value) : "";
}

function traceInner({ kind, text, start, end }: FoundValue, finding: Finding): InnerValue {
  const { origin, matches, turn } = verdictOn([finding], true);
  return turn
    ? { kind, text, start, end, origin, matches, turn }
    : { kind, text, start, end, origin, matches };
}

/** Trusted values go first, since the gate and the reviewer look for the others. */
function capped(values: InnerValue[]): InnerValue[] {
  if (values.length <= MAX_INNER_VALUES) return values;
  const rank = { untrusted: 0, mixed: 0, model: 1, host: 2, trusted: 3 };
  const kept = new Set(values.toSorted((a, b) => rank[a.origin] - rank[b.origin]).slice(0, MAX_INNER_VALUES));
  return values.filter((value) => kept.has(value));
}

function isAddressList(text: string, values: FoundValue[]): boolean {
  const isSeparator = (from: number, to?: number): boolean => /^[ \t,;<>()"]*$/.test(text.slice(from, to));
  return (
    values.length > 0 &&
    values.every(
      ({ kind, start }, at) => kind !== "number" && isSeparator(values[at - 1]?.end ?? 0, start),
    ) &&
    isSeparator(values.at(-1)?.end ?? 0)
  );
}

/** `isWhole` says that the findings make up the whole value, and are not just pieces of its prose. */
function verdictOn(findings: Finding[], isWhole: boolean): Verdict {
  const unvouched = findings.filter(({ isVouched }) => !isVouched);
  const doubtful = unvouched.filter(({ isHosted }) => !isHosted);
  const unsaid = unvouched.filter(({ earlier }) => !earlier);
  const untrustedIn = (some: Finding[]): Span[] =>
    spread(
      some.flatMap(({ untrusted }) => untrusted),
      MAX_LEAF_MATCHES - 2 * MAX_MATCHES,
    );
  const unanswered = untrustedIn(doubtful);
  const hosted = spread(findings.flatMap(({ host }) => host));
  const trusted = spread([...findings.flatMap((finding) => finding.trusted), ...hosted]);
  const earlier = spread(findings.flatMap((finding) => finding.earlier?.spans ?? []));
  const outweighed = spread(findings.flatMap((one) => (one.isVouched || one.isHosted ? one.untrusted : [])));
  let origin: Origin = "model";
  if (isWhole && doubtful.length === 0) origin = unvouched.length === 0 ? "trusted" : "host";
  if (unanswered.length > 0) origin = trusted.length > 0 ? "mixed" : "untrusted";
  const verdict: Verdict = {
    origin,
    matches: [...earlier, ...unanswered, ...trusted, ...outweighed],
    suspect: untrustedIn(unsaid),
    hosted,
  };
  const saidEarlier = unvouched.length > 0 ? unvouched : findings;
  if (isWhole && saidEarlier.length > 0 && saidEarlier.every(({ earlier }) => earlier))
    verdict.turn = saidEarlier.reduce((last, finding) => Math.max(last, finding.earlier?.turn ?? 0), 0);
  if (doubtful.some(({ encoded }) => encoded)) verdict.encoded = true;
  return verdict;
}

function isTelling(text: string): boolean {
  return text.length >= 2 * MIN_TELLING_LENGTH || [...text].length >= MIN_TELLING_LENGTH;
}
