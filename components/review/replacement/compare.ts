// Two texts as the lines of a diff, with the characters that differ. Costly comparisons mark more, and never less.
import { diffArrays } from "diff";
import { overlaps, type Range } from "../split-highlights";

/** A longer line is cut into several rows, so that a page of rows has a bounded size. */
const ROW_LENGTH = 1000;
const MOST_EDITS = 2000;
const LONG_STRETCH = 20;
const COMPARE_MS = 40;
const LINE = /[^\n]*\n|[^\n]+/g;
const TOKEN = /[\p{L}\p{N}_]+|\r\n|./gsu;
/** Past this, a stretch is not compared word by word. */
const WORDS_LENGTH = 100_000;

/** Offsets are into the old text for a removed row, and otherwise into the new one. */
export interface DiffRow extends Range {
  kind: "same" | "removed" | "added";
  /** What differs, where the line has a counterpart. */
  marks: Range[];
  /** Whether it holds a difference. The rest of a long changed line does not. */
  differs: boolean;
  /** Whether it was removed or added with no counterpart. */
  isWhole: boolean;
  continuesLine: boolean;
}

interface Difference {
  removed: Range;
  added: Range;
}

const isEmpty = ({ start, end }: Range): boolean => start === end;
const lengthOf = (pieces: string[]): number => pieces.reduce((sum, piece) => sum + piece.length, 0);

/** How many pieces two lists share at their start, and then at their end. */
export function sharedEnds(old: ArrayLike<string>, next: ArrayLike<string>): [head: number, tail: number] {
  const most = Math.min(old.length, next.length);
  let [head, tail] = [0, 0];
  while (head < most && old[head] === next[head]) head++;
  while (head + tail < most && old[old.length - 1 - tail] === next[next.length - 1 - tail]) tail++;
  return [head, tail];
}

/** Where two lists of pieces differ, given where they start. After the deadline, all between their shared ends does. */
function differences(old: string[], next: string[], from: Difference, deadline: number): Difference[] {
  const [head, tail] = sharedEnds(old, next);
  const [removed, added] = [old.slice(head, old.length - tail), next.slice(head, next.length - tail)];
  const timeout = deadline - Date.now();
  const changes = (timeout > 0 && diffArrays(removed, added, { timeout, maxEditLength: MOST_EDITS })) || [
    { value: removed, removed: true, added: false },
    { value: added, removed: false, added: true },
  ];
  const skipped = lengthOf(old.slice(0, head));
  let [oldAt, nextAt] = [from.removed.start + skipped, from.added.start + skipped];
  const found: Difference[] = [];
  for (const change of changes) {
    const length = lengthOf(change.value);
    const here = {
      removed: { start: oldAt, end: change.added ? oldAt : oldAt + length },
      added: { start: nextAt, end: change.removed ? nextAt : nextAt + length },
    };
    [oldAt, nextAt] = [here.removed.end, here.added.end];
    if (length === 0 || !(change.added || change.removed)) continue;
    const last = found.at(-1);
    if (last?.removed.end === here.removed.start && last.added.end === here.added.start)
      [last.removed.end, last.added.end] = [oldAt, nextAt];
    else found.push(here);
  }
  return found;
}

/** Without the characters that both sides share at their ends, if those are most of them. */
function narrowed(old: string, next: string, { removed, added }: Difference): Difference {
  const [before, after] = [old.slice(removed.start, removed.end), next.slice(added.start, added.end)];
  let [head, tail] = sharedEnds(before, after);
  if (2 * (head + tail) <= Math.max(before.length, after.length)) return { removed, added };
  if (head > 0 && /[\ud800-\udbff]/.test(before.charAt(head - 1))) head--;
  if (tail > 0 && /[\udc00-\udfff]/.test(before.charAt(before.length - tail))) tail--;
  const within = ({ start, end }: Range): Range => ({ start: start + head, end: end - tail });
  return { removed: within(removed), added: within(added) };
}

function marksIn(old: string, next: string, lines: Difference, deadline: number): Difference[] {
  const [before, after] = [
    old.slice(lines.removed.start, lines.removed.end),
    next.slice(lines.added.start, lines.added.end),
  ];
  const words =
    before.length + after.length > WORDS_LENGTH
      ? [lines]
      : differences(before.match(TOKEN) ?? [], after.match(TOKEN) ?? [], lines, deadline);
  return words.map((difference) => narrowed(old, next, difference));
}

function rowsOf(text: string, whole: Range, kind: DiffRow["kind"], marks?: Range[]): DiffRow[] {
  const rows: DiffRow[] = [];
  let [start, first] = [whole.start, 0];
  for (const line of text.slice(whole.start, whole.end).match(LINE) ?? []) {
    const [lineStart, lineEnd] = [start, start + line.length];
    while (start < lineEnd) {
      const row = { start, end: lineEnd - start <= ROW_LENGTH + 2 ? lineEnd : start + ROW_LENGTH };
      while (marks && (marks[first]?.end ?? Infinity) < start) first++;
      let last = first;
      while (marks && (marks[last]?.start ?? Infinity) < row.end) last++;
      const near = marks?.slice(first, last) ?? [];
      const isWhole = !marks && kind !== "same";
      const differs = isWhole || near.length > 0;
      const own = near.filter((mark) => !isEmpty(mark) && overlaps(mark, row));
      rows.push({
        start,
        end: row.end,
        kind,
        marks: own,
        differs,
        isWhole,
        continuesLine: start > lineStart,
      });
      start = row.end;
    }
  }
  return rows;
}

/** A long stretch with as many lines on both sides, as after a renaming, is easier to read line against line. */
function lineByLine(old: string, next: string, lines: Difference): Difference[] {
  const before = old.slice(lines.removed.start, lines.removed.end).match(LINE) ?? [];
  const after: string[] = next.slice(lines.added.start, lines.added.end).match(LINE) ?? [];
  if (before.length !== after.length || before.length < LONG_STRETCH) return [lines];
  let [oldAt, nextAt] = [lines.removed.start, lines.added.start];
  return before.flatMap((line, at) => {
    const removed = { start: oldAt, end: oldAt + line.length };
    const added = { start: nextAt, end: nextAt + (after[at]?.length ?? 0) };
    [oldAt, nextAt] = [removed.end, added.end];
    return line === after[at] ? [] : { removed, added };
  });
}

export function compare(old: string, next: string): DiffRow[] {
  const deadline = Date.now() + COMPARE_MS;
  const origin = { removed: { start: 0, end: 0 }, added: { start: 0, end: 0 } };
  const stretches: DiffRow[][] = [];
  let shown = 0;
  const changed = differences(old.match(LINE) ?? [], next.match(LINE) ?? [], origin, deadline);
  for (const lines of changed.flatMap((stretch) => lineByLine(old, next, stretch))) {
    const { removed, added } = lines;
    const marks = isEmpty(removed) || isEmpty(added) ? undefined : marksIn(old, next, lines, deadline);
    stretches.push(
      rowsOf(next, { start: shown, end: added.start }, "same"),
      rowsOf(
        old,
        removed,
        "removed",
        marks?.map((mark) => mark.removed),
      ),
      rowsOf(
        next,
        added,
        "added",
        marks?.map((mark) => mark.added),
      ),
    );
    shown = added.end;
  }
  return [...stretches.flat(), ...rowsOf(next, { start: shown, end: next.length }, "same")];
}

/** The rows within `context` of a difference, and in place of each run of the others, how many it has. */
export function folded(rows: DiffRow[], context: number): (DiffRow | { start: number; hidden: number })[] {
  const items: ReturnType<typeof folded> = [];
  rows.forEach((row, at) => {
    const last = items.at(-1);
    if (rows.slice(Math.max(0, at - context), at + context + 1).some(({ differs }) => differs))
      items.push(row);
    else if (last && "hidden" in last) last.hidden++;
    else items.push({ start: at, hidden: 1 });
  });
  return items;
}
