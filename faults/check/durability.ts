import type { AuditEvent } from "@/lib/core/schema/audit";
import { type Exchange, type History, isAcknowledged, only, summarize } from "../history";
import { redemptionsOf } from "./redemptions";

export function* lostCalls(history: History): Iterable<string> {
  const stored = new Map(history.calls.map((call) => [call.id, call]));
  for (const { reply, tool } of only(history, "submit").filter(isAcknowledged)) {
    const call = stored.get(reply.id ?? "");
    if (!call) yield `Call ${reply.id} was acknowledged and is not stored.`;
    else if (call.decision !== reply.decision || call.tool !== tool) yield `Call ${call.id} has changed.`;
  }
  for (const { callId, approve } of only(history, "decide").filter(isAcknowledged)) {
    const status = stored.get(callId)?.status;
    if (status === "pending" || (status === "denied") === approve) yield `The vote on ${callId} is lost.`;
  }
  for (const { callId } of redemptionsOf(history)) {
    if (stored.get(callId)?.status !== "redeemed") yield `The redemption of ${callId} is not stored.`;
  }
  for (const { callId } of only(history, "outcome").filter(isAcknowledged)) {
    if (!stored.get(callId)?.outcome) yield `The outcome of ${callId} is not stored.`;
  }
}

/** The workload puts each submit's idempotency key in its arguments. */
export function* duplicatedCalls({ calls }: History): Iterable<string> {
  for (const [key, same] of Map.groupBy(calls, ({ args }) => String(args.key))) {
    if (same.length > 1) yield `The submit with key ${key} is stored ${same.length} times.`;
  }
}

function nameOf({ action, resource }: AuditEvent): string {
  return `${action} ${resource.id}`;
}

/** The event that must have been committed before this answer, and is no other answer's. */
function ownEvent(one: Exchange): string | undefined {
  if (one.op === "redeem" && one.status === 403) return `confirmation.refused ${one.callId}`;
  if (!isAcknowledged(one)) return undefined;
  if (one.op === "open") return `session.opened ${one.reply.id}`;
  if (one.op === "demote") return `session.resumed ${one.reply.id}`;
  if (one.op === "decide") return `call.${one.approve ? "approved" : "denied"} ${one.callId}`;
  if (one.op === "outcome") return `call.completed ${one.callId}`;
  if (one.op === "kill") return `kill_switch.${one.stop ? "engaged" : "released"} null`;
  if (one.op === "policy") return `policy.saved ${one.reply.version}`;
}

export function* lostEvents(history: History): Iterable<string> {
  const logged = Map.groupBy(history.events, nameOf);
  for (const [name, answers] of Map.groupBy(history.exchanges, (one) => ownEvent(one) ?? "")) {
    const count = logged.get(name)?.length ?? 0;
    if (name && count < answers.length) {
      yield `${count} of ${answers.length} "${name}" are in the log; first ${summarize(answers[0] as Exchange)}.`;
    }
  }
  // Retries share these events, and a change that nobody heard of must have its event too.
  const submits = only(history, "submit").filter(isAcknowledged);
  const redeemed = history.calls.filter(({ status }) => status === "redeemed");
  const shared = new Set([
    ...[...submits.map(({ reply }) => reply), ...history.calls].map(({ id }) => `call.submitted ${id}`),
    ...redemptionsOf(history).map(({ callId }) => `confirmation.redeemed ${callId}`),
    ...redeemed.map(({ id }) => `confirmation.redeemed ${id}`),
    ...only(history, "revoke")
      .filter(isAcknowledged)
      .map(({ keyId }) => `key.revoked ${keyId}`),
  ]);
  for (const name of shared) if (!logged.has(name)) yield `"${name}" is not in the log.`;
}
