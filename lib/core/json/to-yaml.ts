import { Document, isScalar, visit } from "yaml";

const MOST_ITEMS_ON_A_LINE = 6;
/** A bare `<<` is read as a merge, and a block of blank lines loses its spaces. */
const NEEDS_QUOTES = /^(?:<<|\s+)$/;

/** What was read from a text keeps its spelling. The document must have been made without the `merge` option. */
export function printYaml(document: Document): string {
  visit(document, {
    Scalar(_key, scalar) {
      if (typeof scalar.value === "string" && NEEDS_QUOTES.test(scalar.value)) scalar.type ??= "QUOTE_DOUBLE";
    },
  });
  return document.toString({ lineWidth: 0 });
}

export function isMergeKey(key: unknown): boolean {
  return isScalar(key) && key.type === "PLAIN" && key.value === "<<";
}

/** A policy or a part of it as people write it: short lists, destinations and allowlist entries take one line each. */
export function toYaml(value: unknown): string {
  const document = new Document(value, { aliasDuplicateObjects: false });
  visit(document, {
    Seq(_key, list) {
      list.flow = list.items.length <= MOST_ITEMS_ON_A_LINE && list.items.every(isScalar);
    },
    Map(key, map) {
      map.flow = typeof key === "number" && map.has("kind");
    },
  });
  return printYaml(document);
}
