// A call's id is a version 7 UUID, which starts with the time of its submit.
import { randomInt, randomUUID } from "node:crypto";
import { parse, v7 } from "uuid";

const last = { msecs: 0, seq: 0 };

/**
 * Holds `createdAt` exactly, also after the clock has stepped back, and rises within a millisecond.
 * Left to itself, `v7` would draw unbuffered random bytes, at a twentieth of a submit's cost.
 */
export function newCallId(createdAt: Date): string {
  const msecs = createdAt.getTime();
  last.seq = msecs === last.msecs ? last.seq + 1 : randomInt(2 ** 31);
  last.msecs = msecs;
  return v7({ msecs, seq: last.seq, random: parse(randomUUID()) });
}

/** The lowest id of that moment. */
export function firstIdAt(time: string | number): string {
  const hex = Math.max(0, new Date(time).getTime()).toString(16).padStart(12, "0");
  return `${hex.slice(0, 8)}-${hex.slice(8)}-0000-0000-000000000000`;
}

export function timeOfId(id: string): Date {
  return new Date(Number.parseInt(id.slice(0, 8) + id.slice(9, 13), 16));
}
