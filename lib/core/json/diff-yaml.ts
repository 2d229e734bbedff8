import { diffArrays } from "diff";
import { isJsonObject } from "@/lib/core/schema/common";
import { toYaml } from "./to-yaml";

export interface DiffLine {
  sign: "+" | "-" | " ";
  text: string;
}

/** `heading` names the keys that the first line stands under. */
export interface Hunk {
  heading: string;
  lines: DiffLine[];
}

const CONTEXT = 3;
/** The shortest diff costs the square of its length. Past this, a stretch is shown as replaced whole. */
const MOST_EDITS = 1000;

function signed(sign: DiffLine["sign"], texts: string[]): DiffLine[] {
  return texts.map((text) => ({ sign, text }));
}

function compare(before: string[], after: string[]): DiffLine[] {
  const shorter = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shorter && before[head] === after[head]) head++;
  while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const [old, fresh] = [before.slice(head, before.length - tail), after.slice(head, after.length - tail)];
  const middle = diffArrays(old, fresh, { maxEditLength: MOST_EDITS })?.flatMap(({ added, removed, value }) =>
    signed(added ? "+" : removed ? "-" : " ", value),
  ) ?? [...signed("-", old), ...signed("+", fresh)];
  return [
    ...signed(" ", before.slice(0, head)),
    ...middle,
    ...signed(" ", before.slice(before.length - tail)),
  ];
}

function isNearChange(lines: DiffLine[], index: number, reach: number): boolean {
  return lines.slice(Math.max(0, index - reach), index + reach + 1).some(({ sign }) => sign !== " ");
}

/** Writing YAML is the slow part, so the items of long lists that no hunk would show are dropped first. */
function withoutDistantItems(before: unknown, after: unknown): [unknown, unknown] {
  if (Array.isArray(before) && Array.isArray(after)) {
    const asText = (items: unknown[]): string[] => items.map((item) => JSON.stringify(item));
    const all = compare(asText(before), asText(after));
    const kept = all.filter((_item, index) => isNearChange(all, index, 3 * CONTEXT));
    const side = (other: DiffLine["sign"]): unknown[] =>
      kept.flatMap(({ sign, text }) => (sign === other ? [] : [JSON.parse(text)]));
    const unchanged = before.slice(0, 3 * CONTEXT);
    return kept.length > 0 ? [side("+"), side("-")] : [unchanged, unchanged];
  }
  if (!isJsonObject(before) || !isJsonObject(after)) return [before, after];
  const [old, fresh] = [
    new Map<string, unknown>(Object.entries(before)),
    new Map<string, unknown>(Object.entries(after)),
  ];
  for (const [key, value] of old) {
    if (!fresh.has(key)) continue;
    const pair = withoutDistantItems(value, fresh.get(key));
    old.set(key, pair[0]);
    fresh.set(key, pair[1]);
  }
  return [Object.fromEntries(old), Object.fromEntries(fresh)];
}

function hunksOf(lines: DiffLine[]): Hunk[] {
  const hunks: Hunk[] = [];
  let parents: { indent: number; name: string }[] = [];
  let open: Hunk | undefined;
  for (const [index, line] of lines.entries()) {
    const indent = line.text.search(/\S/);
    if (indent >= 0) parents = parents.filter((parent) => parent.indent < indent);
    if (isNearChange(lines, index, CONTEXT)) {
      if (!open) {
        open = { heading: parents.map(({ name }) => name).join(" › "), lines: [] };
        hunks.push(open);
      }
      open.lines.push(line);
    } else open = undefined;
    if (indent >= 0) parents.push({ indent, name: line.text.trim().replace(/^- (id: )?|:$/g, "") });
  }
  return hunks;
}

/** The changed lines between two documents written as YAML, with context. None if they are the same. */
export function diffYaml(before: object, after: object): Hunk[] {
  const [old, fresh] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
  return [...new Set([...old.keys(), ...fresh.keys()])].flatMap((key) => {
    if (JSON.stringify(old.get(key)) === JSON.stringify(fresh.get(key))) return [];
    const linesOf = (value: unknown): string[] =>
      value === undefined
        ? []
        : toYaml({ [key]: value })
            .slice(0, -1)
            .split("\n");
    const pair = withoutDistantItems(old.get(key), fresh.get(key));
    return hunksOf(compare(linesOf(pair[0]), linesOf(pair[1])));
  });
}
