import {
  contains,
  type Exchange,
  type History,
  isAcknowledged,
  only,
  type Span,
  summarize,
} from "../history";
import { redemptionsOf } from "./redemptions";

/** From a stop's acknowledgement until its lifting was first sent: the time in which it certainly held. */
export interface Stop extends Span {
  sentAt: number;
  tools: string[];
}

export function stopsOf(history: History, op: "kill" | "policy"): Stop[] {
  const flips = only(history, op).toSorted((a, b) => a.from - b.from);
  return flips
    .filter((flip) => flip.stop && isAcknowledged(flip))
    .map(({ from, to, tools }) => ({
      sentAt: from,
      tools,
      from: to,
      to: flips.find((next) => !next.stop && next.from > from)?.from ?? Infinity,
    }));
}

export function isUnder(stops: Stop[], request: Span & { tool: string }): boolean {
  return stops.some((stop) => stop.tools.includes(request.tool) && contains(stop, request));
}

export function isLetIn({ reply }: Exchange): boolean {
  return reply.status === "approved" || reply.status === "pending" || reply.redemption !== undefined;
}

function* passedDuring(history: History, op: "kill" | "policy"): Iterable<string> {
  const stops = stopsOf(history, op);
  for (const one of only(history, "submit").filter((submit) => isUnder(stops, submit))) {
    // A retry may show an older call that a policy leaves open, until its redemption is refused.
    const counts = op === "kill" ? isAcknowledged(one) : one.status === 201;
    if (counts && isLetIn(one)) {
      yield `Call ${one.reply.id} was let in: ${summarize(one)}.`;
    }
  }
  for (const one of redemptionsOf(history)) {
    if (isUnder(stops, one)) yield `Call ${one.callId} was redeemed at ${Math.round(one.to)} ms.`;
  }
}

export function passedTighterPolicy(history: History): Iterable<string> {
  return passedDuring(history, "policy");
}

/** A call that was open at a kill stays dead after the release, to all but an executor that had already asked. */
function* revived(history: History): Iterable<string> {
  const kills = stopsOf(history, "kill");
  const submits = Map.groupBy(only(history, "submit").filter(isAcknowledged), ({ reply }) =>
    String(reply.id),
  );
  const tries = Map.groupBy(only(history, "redeem", "submit"), ({ key }) => key);
  for (const { callId, key, tool } of redemptionsOf(history)) {
    const knownAt = Math.min(...(submits.get(callId) ?? []).map(({ to }) => to));
    const askedAt = Math.min(...(tries.get(key) ?? []).map(({ from }) => from));
    if (kills.some((kill) => kill.tools.includes(tool) && knownAt < kill.sentAt && kill.from < askedAt)) {
      yield `Call ${callId} was open at a kill, and was redeemed afterwards.`;
    }
  }
}

/** The log's order also covers requests whose answers were lost. */
function* loggedDuringKill({ events }: History): Iterable<string> {
  const engaged = new Set<unknown>();
  for (const { id, action, result, details } of events) {
    const scope = (details.scope as { tool?: string } | undefined)?.tool ?? "*";
    if (action === "kill_switch.engaged") engaged.add(scope);
    if (action === "kill_switch.released") engaged.delete(scope);
    const passed =
      action === "confirmation.redeemed" || (action === "call.submitted" && !result.startsWith("DENY"));
    if (passed && (engaged.has("*") || engaged.has(details.tool))) {
      yield `Event ${id} is a ${action} (${result}) under a kill switch.`;
    }
  }
}

export function passedKill(history: History): Iterable<string> {
  return [...passedDuring(history, "kill"), ...revived(history), ...loggedDuringKill(history)];
}
