// A call's id is a version 7 UUID, which starts with the time of its submit.
import { randomInt, randomUUID } from "node:crypto";
import { parse, v7 } from "uuid";

const last = { msecs: 0, seq: 0 };

/** Rises within a process. Left to itself, `v7` would draw unbuffered random bytes, at a twentieth of a submit's cost. */
export function newCallId(): string {
  const now = Date.now();
  last.seq = now > last.msecs ? randomInt(2 ** 31) : last.seq + 1;
  last.msecs = Math.max(now, last.msecs);
  return v7({ msecs: last.msecs, seq: last.seq, random: parse(randomUUID()) });
}

/** The lowest id of that moment. */
export function firstIdAt(time: string | number): string {
  const hex = Math.max(0, new Date(time).getTime()).toString(16).padStart(12, "0");
  return `${hex.slice(0, 8)}-${hex.slice(8)}-0000-0000-000000000000`;
}

export function timeOfId(id: string): Date {
  return new Date(Number.parseInt(id.slice(0, 8) + id.slice(9, 13), 16));
}
