/**
 * Brings the rows on screen up to date without moving any: each keeps its index, also when it has left `live`.
 * If the list had further pages, what follows the last known row is their start, and joins at the end.
 */
export function keepPlaces<Row extends { id: string }>(shown: Row[], live: Row[], hadMore: boolean): Row[] {
  if (shown.length === 0) return live;
  const latest = new Map(live.map((row) => [row.id, row]));
  const known = new Set(shown.map(({ id }) => id));
  const lastKnown = live.findLastIndex(({ id }) => known.has(id));
  const tail = hadMore && lastKnown >= 0 ? live.slice(lastKnown + 1) : [];
  return [...shown.map((row) => latest.get(row.id) ?? row), ...tail];
}
