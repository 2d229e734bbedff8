import { setTimeout as sleep } from "node:timers/promises";

/** Text up to this length is parsed or encoded in a few milliseconds. */
const LARGE_TEXT = 512 * 1024;
/** The pause is about as long as a pass: one turn of the event loop would move a request on by only one round trip. */
const CHARACTERS_A_MILLISECOND = 200_000;

/** Lets other requests finish between two passes over a large text, neither of which can be interrupted. */
export function giveWay(length: number): Promise<void> | undefined {
  return length > LARGE_TEXT ? sleep(length / CHARACTERS_A_MILLISECOND) : undefined;
}
