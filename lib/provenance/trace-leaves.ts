import type { Located } from "@/lib/json/pointer";
import type { Origin, Span, TraceRow } from "@/lib/schema/trace";
import { findSources, MAX_MATCHES, Sought } from "./find-sources";
import { innerValues } from "./inner-values";
import type { PreparedPart } from "./prepare-part";

/** Below this, a value stands in trusted text by chance too often to outweigh an untrusted match. */
const MIN_TELLING_LENGTH = 4;
const SEPARATORS = /[\s,;<>()"]+/;

export interface TracedLeaf extends TraceRow {
  /** The matches in untrusted text of whatever trusted text does not vouch for. */
  suspect: Span[];
  /** False for a value so short that it matches by chance. */
  isTelling: boolean;
}

export function traceLeaves(leaves: Located[], parts: readonly PreparedPart[], turn: number): TracedLeaf[] {
  const values = new Map<string, Sought>();
  const seek = (text: string): Sought => {
    const value = values.get(text) ?? new Sought(text);
    values.set(text, value);
    return value;
  };
  const searches = leaves.map(({ path, value }) => {
    // That "true" stands somewhere says nothing about a flag, so only strings and numbers are traced.
    const text = typeof value === "string" || typeof value === "number" ? String(value).trim() : "";
    const words = /@|:\/\//.test(text) ? text.split(SEPARATORS).filter((word) => word !== "") : [];
    const addresses = words.filter((word) => /.@.|:\/\//.test(word));
    const isList = addresses.length === words.length;
    return {
      path,
      isTelling: isTelling(text),
      whole: text === "" ? undefined : seek(text),
      addresses: addresses.map((word) => seek(isList ? word : word.replace(/[.:!?]$/, ""))),
      isList,
      inner: innerValues(text).map((found) => ({ found, sought: seek(found.text) })),
    };
  });
  findSources([...values.values()], parts, turn);

  return searches.map(({ path, isTelling, whole, addresses, isList, inner }) => {
    const values = inner.map(({ found, sought }) => ({
      ...found,
      origin: originOf([sought], isVouched(sought) ? [] : sought.untrusted, true),
      matches: sought.untrusted,
    }));
    const found = whole && (whole.trusted.length > 0 || whole.untrusted.length > 0);
    const sources = found ? [whole] : addresses;
    const suspect = spansOf(sources, (value) => (isVouched(value) ? [] : value.untrusted));
    const origin = originOf(sources, suspect, found || isList);
    if (origin === "model") return { path, origin, matches: [], values, suspect, isTelling };
    const others = spansOf(sources, (value) => value.trusted).concat(
      spansOf(sources, (value) => (isVouched(value) ? value.untrusted : [])),
    );
    return {
      path,
      origin,
      matches: suspect.concat(others).slice(0, 2 * MAX_MATCHES),
      values,
      suspect,
      isTelling,
    };
  });
}

/** `complete` says that the sources make up the whole leaf, and are not just the addresses in its prose. */
function originOf(sources: Sought[], suspect: Span[], complete: boolean): Origin {
  if (suspect.length > 0) return sources.some(({ trusted }) => trusted.length > 0) ? "mixed" : "untrusted";
  return complete && sources.length > 0 && sources.every(isVouched) ? "trusted" : "model";
}

function isVouched({ text, trusted, untrusted }: Sought): boolean {
  return trusted.length > 0 && (untrusted.length === 0 || isTelling(text));
}

function isTelling(text: string): boolean {
  return text.length >= 2 * MIN_TELLING_LENGTH || [...text].length >= MIN_TELLING_LENGTH;
}

function spansOf(values: Sought[], pick: (value: Sought) => Span[]): Span[] {
  return [...new Set(values)].flatMap(pick).slice(0, MAX_MATCHES);
}
