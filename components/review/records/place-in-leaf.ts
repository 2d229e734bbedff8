// Highlights are offsets into the raw text, and a leaf is shown without its escapes, indentation and folded lines.
import { indexAbove } from "@/lib/core/provenance/sorted";
import type { Range } from "../split-highlights";
import type { Leaf } from "./read-records";

const SPACING = " \t\r\n";
const ESCAPE = /\\(?:x..|u.{4}|U.{8}|.)/sy;
const SPACING_ESCAPE = /^\\(?:[nrt \t\r\n]|(?:x|u00|U0{6})(?:20|0[9adAD]))$/;

/** Where each code unit of a leaf's text was written. White space has no width. */
interface Places {
  starts: Uint32Array;
  ends: Uint32Array;
}

/** Both texts have the same characters in the same order, once white space is left aside. */
function placesOf(raw: string, { start, end, text, quote }: Leaf): Places {
  const [starts, ends] = [new Uint32Array(text.length).fill(end), new Uint32Array(text.length).fill(end)];
  let [unit, written] = [0, start];
  for (let at = start, length = 1; at < end; at += length, length = 1) {
    let units = SPACING.includes(raw.charAt(at)) ? 0 : 1;
    if (quote === "'" && raw[at] === "'") length = 2;
    else if (quote === '"' && raw[at] === "\\") {
      ESCAPE.lastIndex = at;
      const [sequence] = ESCAPE.exec(raw) ?? ["\\"];
      length = sequence.length;
      units = SPACING_ESCAPE.test(sequence) ? 0 : /^\\U(?!0000)/.test(sequence) ? 2 : 1;
    }
    if (units === 0) continue;
    for (; unit < text.length && SPACING.includes(text.charAt(unit)); unit++)
      starts[unit] = ends[unit] = written;
    written = at + length;
    for (; units > 0; units--, unit++) {
      starts[unit] = at;
      ends[unit] = written;
    }
  }
  return { starts, ends };
}

const known = new WeakMap<Leaf, Places>();

/** The stretch of a leaf's text that a range of the raw text covers. */
export function placeInLeaf(raw: string, leaf: Leaf, { start, end }: Range): Range {
  const { length } = leaf.text;
  if (start <= leaf.start && end >= leaf.end) return { start: 0, end: length };
  const places = known.get(leaf) ?? placesOf(raw, leaf);
  known.set(leaf, places);
  return {
    start: start <= leaf.start ? 0 : indexAbove(places.ends, start),
    end: end >= leaf.end ? length : indexAbove(places.starts, end - 1),
  };
}
