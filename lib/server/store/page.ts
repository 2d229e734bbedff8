import type { Page } from "@/lib/core/schema/common";

/** `items` were fetched with one to spare, which shows whether another page follows. */
export function toPage<Item extends { id: string }>(items: Item[], limit: number): Page<Item> {
  const data = items.slice(0, limit);
  return { data, next_cursor: items.length > limit ? (data.at(-1)?.id ?? null) : null };
}

export function wholePage<Item>(data: Item[]): Page<Item> {
  return { data, next_cursor: null };
}
