import { setTimeout as sleep } from "node:timers/promises";

/** Text up to this length is parsed or encoded in a few milliseconds. */
const LARGE_TEXT = 512 * 1024;
/** One turn of the event loop would move another request on by only one of its several round trips. */
const PAUSE_MS = 20;

/** Lets other requests finish between two passes over a large text, neither of which can be interrupted. */
export function giveWay(length: number): Promise<void> | undefined {
  return length > LARGE_TEXT ? sleep(PAUSE_MS) : undefined;
}
