// Where the person was in a list of calls, so that Back returns there. Rows hold arguments, so they stay in memory.
import type { ListedCall } from "@/lib/core/schema/call";

export interface Position {
  rows: ListedCall[];
  /** How many calls its pages held. */
  loaded: number;
  ticked: ReadonlySet<string>;
  cursor: string | undefined;
  scrollTop: number;
}

const QUERY_KEY = "countersign:inbox";
const MOST_LISTS = 8;

const positions = new Map<string, Position>();
let cameBack = false;

if (typeof window !== "undefined") {
  addEventListener("popstate", () => {
    cameBack = true;
  });
  // Anything that the person does afterwards leads to a fresh list.
  for (const type of ["click", "keydown"]) {
    addEventListener(
      type,
      () => {
        cameBack = false;
      },
      { capture: true },
    );
  }
}

export function savePosition(list: string, position: Position): void {
  positions.delete(list);
  positions.set(list, position);
  for (const old of [...positions.keys()].slice(0, -MOST_LISTS)) positions.delete(old);
}

/** Only after the browser's Back or Forward. */
export function savedPosition(list: string): Position | undefined {
  return cameBack ? positions.get(list) : undefined;
}

export function saveInboxQuery(query: string): void {
  sessionStorage.setItem(QUERY_KEY, query);
}

/** The filters that the inbox last had in this tab, as in its address. */
export function lastInboxQuery(): string {
  return sessionStorage.getItem(QUERY_KEY) ?? "";
}
