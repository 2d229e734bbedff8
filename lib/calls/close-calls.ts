import { SYSTEM } from "@/lib/auth/actor";
import { Prisma } from "@/lib/db/generated/client";
import type { Runtime } from "@/lib/runtime";
import type { CancelCause } from "@/lib/schema/call";
import type { KillScope } from "@/lib/schema/kill-switch";
import { commit, type Step } from "@/lib/store/commit";
import type { Control } from "@/lib/store/control";
import { callsChanged } from "@/lib/store/notices";
import { type AuditedCall, callEvent } from "./record";

const EXPIRY_BATCH = 500;
const OPEN = Prisma.sql`status IN ('pending', 'approved')`;
/** What `trim` takes off a name, so that a scope selects here what it matches in the gate. */
export const SPACES =
  " \u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u2028\u2029\u202f\u205f\u3000\ufeff";

type Selection = KillScope & { id?: string; sessionIds?: string[]; grantId?: string };

export function toolsWithEffect({ policy }: Control, effect: string): string[] {
  return [...policy.tools.values()].flatMap((tool) => (tool.effect === effect ? [tool.name] : []));
}

function conditions(control: Control, which: Selection): Prisma.Sql[] {
  const { id, sessionIds, grantId, agent, tool, effect, tenant, principal } = which;
  // A tool's effect may have been changed since the call was submitted, so both count.
  return [
    id && Prisma.sql`id = ${id}::uuid`,
    sessionIds && Prisma.sql`session_id = ANY(${sessionIds}::uuid[])`,
    grantId && Prisma.sql`grant_id = ${grantId}::uuid`,
    agent && Prisma.sql`agent = ${agent}`,
    tool && Prisma.sql`btrim(tool, ${SPACES}) = ${tool}`,
    effect && Prisma.sql`(effect = ${effect} OR tool = ANY(${toolsWithEffect(control, effect)}::text[]))`,
    tenant && Prisma.sql`btrim(tenant, ${SPACES}) = ${tenant}`,
    principal && Prisma.sql`btrim(principal_id, ${SPACES}) = ${principal}`,
  ].filter((condition): condition is Prisma.Sql => Boolean(condition));
}

type Moment = Pick<Step, "control" | "now">;

function unexpired({ control, now }: Moment, which: Selection): Prisma.Sql {
  return Prisma.join([Prisma.sql`expires_at > ${now}`, ...conditions(control, which)], " AND ");
}

async function close(step: Step, cause: CancelCause | null, where: Prisma.Sql): Promise<number> {
  const status = cause ? "cancelled" : "expired";
  const closed = await step.tx.$queryRaw<(AuditedCall & { decision: string })[]>`
    UPDATE calls SET status = ${status}, cancel_cause = ${cause} WHERE ${OPEN} AND ${where}
    RETURNING id, session_id AS "sessionId", agent, tool, effect, decision, sensitive_bytes AS "sensitiveBytes"`;
  for (const call of closed) {
    step.audit(callEvent(call, `call.${status}`, cause ?? status, { decision: call.decision }));
  }
  const held = closed.flatMap((call) => (call.decision === "ALLOW" ? [] : [call.id]));
  if (held.length > 0) step.announce(callsChanged(held));
  return closed.length;
}

/** Cancels the pending and approved calls that match every given field, and returns how many there were. */
export function cancelCalls(step: Step, cause: CancelCause, which: Selection): Promise<number> {
  return close(step, cause, unexpired(step, which));
}

/** How many calls `cancelCalls` would cancel. */
export async function countOpenCalls(at: Moment & Pick<Step, "tx">, which: Selection): Promise<number> {
  const [row] = await at.tx.$queryRaw<{ count: number }[]>`
    SELECT count(*)::int AS count FROM calls WHERE ${OPEN} AND ${unexpired(at, which)}`;
  return row?.count ?? 0;
}

export async function expireCalls(runtime: Runtime): Promise<void> {
  const due = (): Prisma.Sql =>
    Prisma.sql`SELECT id FROM calls WHERE ${OPEN} AND expires_at <= ${new Date()}`;
  if ((await runtime.db.prisma.$queryRaw<unknown[]>`${due()} LIMIT 1`).length === 0) return;
  const expireBatch = (step: Step): Promise<number> =>
    close(step, null, Prisma.sql`id = ANY(ARRAY(${due()} LIMIT ${EXPIRY_BATCH} FOR UPDATE SKIP LOCKED))`);
  while (
    (await commit(runtime, { actor: SYSTEM }, expireBatch)) === EXPIRY_BATCH &&
    !runtime.notices.draining
  );
}
