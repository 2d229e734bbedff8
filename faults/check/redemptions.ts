import { isDeepStrictEqual } from "node:util";
import type { JsonObject } from "@/lib/core/schema/common";
import { type History, isAcknowledged, isInDoubt, only, type Span } from "../history";

/** An answer on which an executor would run the tool. Answers with one `key` are one side effect. */
export interface Redeemed extends Span {
  callId: string;
  key: string;
  tool: string;
  args: JsonObject;
}

export function redemptionsOf(history: History): Redeemed[] {
  return only(history, "redeem", "submit")
    .filter((one) => isAcknowledged(one) && (one.op === "redeem" || one.reply.redemption))
    .map((one) => ({ ...one, callId: one.op === "redeem" ? one.callId : String(one.reply.id) }));
}

export function* redeemedTwice(history: History): Iterable<string> {
  for (const [id, answers] of Map.groupBy(redemptionsOf(history), ({ callId }) => callId)) {
    const { size } = new Set(answers.map(({ key }) => key));
    if (size > 1) yield `${size} executors were told to run ${id}.`;
  }
  const events = history.events.filter(({ action }) => action === "confirmation.redeemed");
  for (const [id, same] of Map.groupBy(events, ({ resource }) => String(resource.id))) {
    if (same.length > 1) yield `The log has ${same.length} redemptions of ${id}.`;
  }
}

/** Each redemption, with the arguments that may have been approved before it was answered. */
function withApprovals(history: History): (Redeemed & { approved: JsonObject[] })[] {
  const votes = Map.groupBy(only(history, "decide"), ({ callId }) => callId);
  const submits = Map.groupBy(only(history, "submit").filter(isAcknowledged), ({ reply }) =>
    String(reply.id),
  );
  return redemptionsOf(history).map((redeemed) => {
    if (history.unattended.includes(redeemed.tool)) {
      const allowed = submits.get(redeemed.callId)?.filter(({ reply }) => reply.decision === "ALLOW") ?? [];
      return { ...redeemed, approved: allowed.map(({ args }) => args) };
    }
    const cast = votes.get(redeemed.callId) ?? [];
    // One vote settles a call, so an acknowledged one rules out those in doubt.
    const standing = cast.filter(cast.some(isAcknowledged) ? isAcknowledged : isInDoubt);
    const approvals = standing.filter(({ approve, from }) => approve && from < redeemed.to);
    return { ...redeemed, approved: approvals.map(({ args }) => args) };
  });
}

export function* redeemedUnapproved(history: History): Iterable<string> {
  for (const { callId, approved } of withApprovals(history)) {
    if (approved.length === 0) yield `Call ${callId} was redeemed, and nobody had approved it.`;
  }
  const approved = new Set<string | null>();
  for (const { action, resource, details } of history.events) {
    if (action === "call.approved") approved.add(resource.id);
    if (action !== "confirmation.redeemed" || history.unattended.includes(String(details.tool))) continue;
    if (!approved.has(resource.id)) yield `The log has no approval of ${resource.id} before its redemption.`;
  }
}

export function* redeemedWithOtherArgs(history: History): Iterable<string> {
  for (const { callId, args, approved } of withApprovals(history)) {
    if (approved.length > 0 && !approved.some((seen) => isDeepStrictEqual(seen, args))) {
      yield `Call ${callId} was redeemed with ${JSON.stringify(args)}, which nobody approved.`;
    }
  }
}
