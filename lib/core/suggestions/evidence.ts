import type { Findings } from "@/lib/core/gate/types";
import type { CheckedDestination } from "@/lib/core/schema/call";
import type { JsonObject } from "@/lib/core/schema/common";
import type { Principal } from "@/lib/core/schema/session";
import type { Standing } from "@/lib/core/schema/suggestion";
import type { Origin } from "@/lib/core/schema/trace";

/** A stored call whose arguments are whole. */
export interface PastCall {
  id: string;
  createdAt: Date;
  agent: string;
  /** The root session's id, so that child sessions count as one. */
  session: string;
  principal: Principal;
  args: JsonObject;
  facts?: JsonObject;
  clean: boolean;
  standing: Standing;
  /** By path, as traced at submit. */
  origins: ReadonlyMap<string, Origin>;
  /** How many calls to its tool its session had run in the day before. */
  ahead: number;
  isHighRisk: boolean;
  /** Its session also made a call that was denied, or a high-risk one that nobody approved. */
  isSuspect: boolean;
}

/** A call that speaks for letting others like it run. */
export interface Evidence extends PastCall {
  destinations: CheckedDestination[];
}

/** A session adds 2 to `support` if a person approved its call, and 1 if it was only observed. */
export const ENOUGH = {
  /** For a value, a destination, or a tool that would run unasked: two approved sessions, or three observed. */
  value: 3,
  /** Three approved sessions, or five observed. */
  waiver: 5,
};

export function support(calls: PastCall[]): number {
  const weights = new Map<string, number>();
  for (const { session, standing } of calls)
    weights.set(session, Math.max(weights.get(session) ?? 0, standing === "approved" ? 2 : 1));
  return [...weights.values()].reduce((sum, weight) => sum + weight, 0);
}

/** An attacker's calls are observed like any others, so one that nobody looked at counts only if nothing is amiss. */
export function isEvidence({ standing, isHighRisk, isSuspect }: PastCall): boolean {
  return standing === "approved" || (standing === "observed" && !isHighRisk && !isSuspect);
}

/** For an address or a target, which a planted text may spell so that tracing misses it. */
export const NAMED: Origin[] = ["trusted", "host"];
export const NOT_PLANTED: Origin[] = [...NAMED, "model"];

/** One planted text can reach many sessions, so an observed value counts only if it has one of these origins. */
export function vouchesFor(call: PastCall, path: string, origins: Origin[]): boolean {
  const origin = call.origins.get(path);
  return call.standing === "approved" || call.clean || (origin !== undefined && origins.includes(origin));
}

/** The groups of items that share a key, the largest first. */
export function largestFirst<Item>(items: Item[], keyOf: (item: Item) => string): [Item, ...Item[]][] {
  const groups = [...Map.groupBy(items, keyOf).values()] as [Item, ...Item[]][];
  return groups.sort((a, b) => b.length - a.length);
}

const LIFTABLE = new Set(["unlisted_destination", "approval_required", "ungrounded", "repeat"]);
/** More than so many destinations make a call no evidence, which bounds the work. */
const MOST_DESTINATIONS = 50;

/** The call as evidence, unless the gate has more against it than the tool's approval and the allowlist. */
export function asEvidence(call: PastCall, { objections, sensitive, destinations }: Findings): Evidence[] {
  const isObjectedTo = Object.values(objections)
    .flat()
    .some(({ reason }) => !LIFTABLE.has(reason.code));
  return isEvidence(call) && !isObjectedTo && !sensitive && destinations.length <= MOST_DESTINATIONS
    ? [{ ...call, destinations }]
    : [];
}
