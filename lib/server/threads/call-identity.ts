// Which stored call a model's tool call is, when a worker is resumed or retried.
import { isOpen, statusAt } from "@/lib/core/calls/life-cycle";
import type { ThreadCall } from "@/lib/core/schema/thread";
import type { AppActor } from "@/lib/server/actors/actor";
import { recordOf, wasRefused } from "@/lib/server/calls/record";
import { isSpentRead, OWN_KEY, type Submitted } from "@/lib/server/calls/submit-call";
import type { Tx } from "@/lib/server/db/database";
import type { Call as CallRow } from "@/lib/server/db/generated/client";
import type { Cursor } from "./cursor";
import { sessionsOfSql } from "./join-thread";
import { digest } from "./pieces";
import { kindOf, placeOf } from "./turns";

/** A shorter id may be a counter, which the next run starts again. */
const RANDOM_ID_LENGTH = 16;

export interface Identity {
  /** The idempotency key. A write's does not depend on the id that the model gave it. */
  key: string;
  /** A digest of that id. */
  toolCall: string;
  /** The alias of this very tool call, and that of any run's call for the same words and arguments. */
  own: string;
  shared: string;
}

export function identityOf(actor: AppActor, input: ThreadCall, cursor: Cursor, isRead: boolean): Identity {
  const { principal, thread, run, call } = input;
  const kind = kindOf(call);
  const place = placeOf(call, kind, cursor);
  const whose = [actor.agent, principal.id, principal.tenant, thread, input.trigger];
  const scope = thread || (call.id?.length ?? 0) >= RANDOM_ID_LENGTH ? undefined : run;
  return {
    key: OWN_KEY + digest(cursor.turn, kind, call.attempt, isRead ? [cursor.answers, call.id] : place),
    toolCall: digest(call.id),
    own: digest(whose, scope, cursor.turn, kind, call.attempt, place, call.id),
    shared: digest(whose, cursor.words, kind, call.attempt, place),
  };
}

/** Whether a call that was found stands in the way of nothing, so that a new one takes its place. */
export function isSuperseded(found: Submitted, { toolCall }: Identity, redeem: string): boolean {
  const { call, replayed } = found;
  if (!replayed) return false;
  if (isSpentRead(found, redeem)) return true;
  if (call.decision === "ALLOW" && statusAt(call, new Date()) === "expired") return true;
  // What people said, or left unsaid, holds for a new run too.
  const wasDropped = wasRefused(call) || ["withdrawn", "stale", "killed"].includes(call.cancelCause ?? "");
  return wasDropped && recordOf(call).toolCall !== toolCall;
}

/** The held call that this one repeats, if any. Otherwise the call `id` is about to be held, and gets the aliases. */
export async function findHeld(tx: Tx, { own, shared }: Identity, id: string): Promise<CallRow | undefined> {
  await tx.$executeRaw`SELECT pg_advisory_xact_lock(105, hashtext(${shared}))`;
  const aliases = await tx.callAlias.findMany({ where: { alias: { in: [own, shared] } } });
  const calls =
    aliases.length === 0
      ? []
      : await tx.call.findMany({ where: { id: { in: aliases.map(({ callId }) => callId) } } });
  const [same, equal] = [own, shared].map((name) =>
    calls.find((call) => aliases.some(({ alias, callId }) => alias === name && callId === call.id)),
  );
  if (same && !(same.effect === "read" && same.status === "redeemed")) return same;
  const found = equal && isOpen(statusAt(equal, new Date())) ? equal : undefined;
  await tx.$executeRaw`
    INSERT INTO call_aliases (alias, call_id) SELECT unnest(${[own, shared]}::text[]), ${found?.id ?? id}::uuid
    ON CONFLICT (alias) DO UPDATE SET call_id = excluded.call_id`;
  return found;
}

/** This very tool call as an earlier session of its thread has it, or under the key that version 0.1 of the SDK gave it. */
export async function findEarlier(
  tx: Tx,
  actor: AppActor,
  input: ThreadCall,
  cursor: Cursor,
  identity: Identity,
): Promise<CallRow | undefined> {
  const { id, tool, args, attempt } = input.call;
  const sdkKey = digest(cursor.sdkTurn ?? cursor.turn, cursor.answers, id, tool, args, attempt);
  const found = await tx.$queryRaw<{ id: string }[]>`
    SELECT id FROM calls WHERE session_id = ANY(ARRAY(${sessionsOfSql(actor, input)}))
      AND (idempotency_key = ${sdkKey} OR (idempotency_key = ${identity.key} AND session_id <> ${cursor.session}::uuid))`;
  if (found.length === 0) return undefined;
  const calls = await tx.call.findMany({
    where: { id: { in: found.map((row) => row.id) } },
    orderBy: { id: "desc" },
  });
  return calls.find(
    (call) => call.idempotencyKey === sdkKey || recordOf(call).toolCall === identity.toolCall,
  );
}
