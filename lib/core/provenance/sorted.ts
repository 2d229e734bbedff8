/** The first index in `low..high` of an ascending list whose item is above `value`. */
export function indexAbove(items: ArrayLike<number>, value: number, low = 0, high = items.length): number {
  let from = low;
  let to = high;
  while (from < to) {
    const middle = (from + to) >>> 1;
    if ((items[middle] as number) > value) to = middle;
    else from = middle + 1;
  }
  return from;
}

/** Takes from each group in turn, and always from both ends inwards, so that no early flood hides a late item. */
export function takeFairly(bounds: number[], take: (index: number) => boolean): void {
  const groups: number[] = [];
  for (let turn = 0; turn < bounds.length - 1; turn++) groups.push(fromEnds(turn, 0, bounds.length - 1));
  for (let round = 0, open = groups.length; open > 0; round++) {
    let kept = 0;
    for (let at = 0; at < open; at++) {
      const group = groups[at] as number;
      const low = bounds[group] as number;
      const high = bounds[group + 1] as number;
      if (low + round >= high) continue;
      if (!take(fromEnds(round, low, high))) return;
      groups[kept++] = group;
    }
    open = kept;
  }
}

/** The last, the first, the last but one, and so on. */
export function fromEnds(turn: number, low: number, high: number): number {
  return turn & 1 ? low + (turn >> 1) : high - 1 - (turn >> 1);
}
