import { domainsIn } from "./advice/look-alike";
import { indexOf } from "./advice/part-index";
import { searchedLists } from "./find-sources";
import type { PreparedPart } from "./prepare-part";
import { indexing, isQuickToIndex } from "./text-index";

/** Work that fills the caches of some parts. It yields wherever it can be paused. */
export type WarmUp = Iterable<void>;

/** What tracing against these parts would first have to do, if that is more than a moment's work. */
export function warmUpForTrace(parts: readonly PreparedPart[], turn: number): WarmUp | undefined {
  const lists = searchedLists(parts, turn);
  return lists.every(isQuickToIndex) ? undefined : warmUp(parts, lists);
}

function* warmUp(parts: readonly PreparedPart[], lists: PreparedPart[][]): WarmUp {
  for (const prepared of parts) {
    if (!prepared.part.trusted) indexOf(prepared);
    domainsIn(prepared);
    yield;
  }
  for (const list of lists) yield* indexing(list);
}
