/** The id, or the first of `id-2`, `id-3` and so on that none of the items has. */
export function freeId(items: { id: string }[], id: string): string {
  const taken = new Set(items.map((item) => item.id));
  let free = id;
  for (let count = 2; taken.has(free); count++) free = `${id}-${count}`;
  return free;
}
