/** The first index in `low..high` of an ascending list whose item is above `value`. */
export function indexAbove(items: ArrayLike<number>, value: number, low = 0, high = items.length): number {
  let [from, to] = [low, high];
  while (from < to) {
    const middle = (from + to) >>> 1;
    if ((items[middle] as number) > value) to = middle;
    else from = middle + 1;
  }
  return from;
}

/** Takes from each group in turn, and always from both ends inwards, so that no early flood hides a late item. */
export function takeFairly(bounds: number[], take: (index: number) => boolean): void {
  let groups = Array.from({ length: bounds.length - 1 }, (_, turn) => fromEnds(turn, 0, bounds.length - 1));
  for (let round = 0; groups.length > 0; round++) {
    groups = groups.filter((group) => (bounds[group] as number) + round < (bounds[group + 1] as number));
    for (const group of groups) {
      if (!take(fromEnds(round, bounds[group] as number, bounds[group + 1] as number))) return;
    }
  }
}

/** The last, the first, the last but one, and so on. */
export function fromEnds(turn: number, low: number, high: number): number {
  return turn % 2 === 0 ? high - 1 - turn / 2 : low + (turn - 1) / 2;
}
