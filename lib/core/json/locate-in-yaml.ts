import {
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  type Scalar,
} from "yaml";
import type { PolicyRemark } from "@/lib/core/schema/simulation";
import { keysOf } from "./pointer";

/** How each style spells one character of the value. */
const SPELLINGS: Record<string, RegExp> = {
  QUOTE_DOUBLE: /\\(?:x.{2}|u.{4}|U.{8}|.)|\S/gs,
  QUOTE_SINGLE: /''|\S/g,
};

/** Folding and indentation change only white space, so the other characters are counted. */
function offsetInScalar(text: string, { range, type = "PLAIN", value }: Scalar, offset: number): number {
  const [from = 0, to = 0] = range ?? [];
  const start = type.startsWith("BLOCK") ? text.indexOf("\n", from) : from + Number(type !== "PLAIN");
  const before = String(value).trim().slice(0, offset).replace(/\s/g, "").length;
  const signs = [...text.slice(start, to).matchAll(SPELLINGS[type] ?? /\S/g)].filter(
    ([sign]) => !/^\\[\sntr]/.test(sign),
  );
  return start + ((signs[before] ?? signs.at(-1))?.index ?? 0);
}

/** Where in the text a remark belongs: in its expression, at its key, or else at the nearest parent that is there. */
function offsetOf(text: string, document: Document, { path, offset }: PolicyRemark): number {
  let node: unknown = document.contents;
  let position = document.contents?.range?.[0] ?? 0;
  for (const key of keysOf(path)) {
    if (isAlias(node)) node = node.resolve(document);
    const pair = isMap(node) ? node.items.find((item) => String(item.key) === key) : undefined;
    node = isSeq(node) ? node.items[Number(key)] : pair?.value;
    const marker = pair?.key ?? node;
    if (!isNode(marker)) return position;
    position = marker.range?.[0] ?? position;
  }
  return offset !== undefined && isScalar(node) ? offsetInScalar(text, node, offset) : position;
}

export interface TextPosition {
  offset: number;
  line: number;
  col: number;
}

/** Finds the position of each remark on a text. If the text is not YAML, that is where it breaks. */
export function positionsIn(text: string): (remark: PolicyRemark) => TextPosition {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { merge: true, lineCounter, logLevel: "silent" });
  return (remark) => {
    const offset = document.errors[0]?.pos[0] ?? offsetOf(text, document, remark);
    return { offset, ...lineCounter.linePos(offset) };
  };
}
