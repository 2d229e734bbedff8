export interface Range {
  start: number;
  end: number;
}

export interface Stretch extends Range {
  covered: boolean;
}

export function overlaps(one: Range, other: Range): boolean {
  return one.start < other.end && one.end > other.start;
}

/** Cuts `whole` into stretches that `ranges` do and do not cover. Ranges may overlap, and come in any order. */
export function splitHighlights(whole: Range, ranges: Range[]): Stretch[] {
  const stretches: Stretch[] = [];
  let position = whole.start;
  for (const range of ranges.toSorted((first, second) => first.start - second.start)) {
    const start = Math.max(range.start, position);
    const end = Math.min(range.end, whole.end);
    if (start >= end) continue;
    if (start > position) stretches.push({ start: position, end: start, covered: false });
    const last = stretches.at(-1);
    if (last?.covered) last.end = end;
    else stretches.push({ start, end, covered: true });
    position = end;
  }
  if (position < whole.end) stretches.push({ start: position, end: whole.end, covered: false });
  return stretches;
}
