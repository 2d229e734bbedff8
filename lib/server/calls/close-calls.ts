import { isDeepStrictEqual } from "node:util";
import type { CancelCause } from "@/lib/core/schema/call";
import type { KillScope, KillSwitch } from "@/lib/core/schema/kill-switch";
import { SYSTEM } from "@/lib/server/actors/actor";
import { Prisma } from "@/lib/server/db/generated/client";
import { commit, type Step } from "@/lib/server/store/commit";
import type { Control } from "@/lib/server/store/control";
import { callsChanged } from "@/lib/server/store/notices";
import type { Runtime } from "@/lib/server/store/runtime";

/** The calls that one statement closes, which keeps it far from its time-out. */
const BATCH = 2000;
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

/** What `callEvent` gives for a closed call. */
const DETAILS = Prisma.sql`concat(
  '{"agent":', to_json(agent), ',"tool":', CASE WHEN effect IS NULL THEN 'null' ELSE to_json(tool)::text END,
  ',"sensitive_bytes":' || sensitive_bytes, ',"decision":', to_json(decision), '}')`;

/** Closes up to a batch of open calls. A background job skips those that another step holds. */
async function close(
  step: Step,
  cause: CancelCause | null,
  where: Prisma.Sql,
  asJob = false,
): Promise<number> {
  const status = cause ? "cancelled" : "expired";
  const lock = asJob ? Prisma.sql`FOR UPDATE SKIP LOCKED` : Prisma.sql`FOR UPDATE`;
  const [closed] = await step.tx.$queryRaw<{ count: number; ids: string; held: string[] | null }[]>`
    WITH closed AS (
      UPDATE calls SET status = ${status}, cancel_cause = ${cause}
      WHERE id = ANY(ARRAY(SELECT id FROM calls WHERE ${OPEN} AND ${where} LIMIT ${BATCH} ${lock}))
      RETURNING id, decision
    )
    SELECT count(*)::int AS count, array_agg(id)::text AS ids, array_agg(id::text) FILTER (WHERE decision <> 'ALLOW') AS held
    FROM closed`;
  if (!closed?.count) return 0;
  step.auditEach(Prisma.sql`
    SELECT ${`call.${status}`}::text, 'call', id::text, ${cause ?? status}::text, session_id, ${DETAILS}
    FROM calls WHERE id = ANY(${closed.ids}::text::uuid[])`);
  if (closed.held) step.announce(callsChanged(closed.held));
  return closed.count;
}

/** Cancels the pending and approved calls that match every given field, and returns how many there were. */
export async function cancelCalls(step: Step, cause: CancelCause, which: Selection): Promise<number> {
  for (let total = 0; ; total += BATCH) {
    const count = await close(step, cause, unexpired(step, which));
    if (count < BATCH) return total + count;
  }
}

/**
 * Cancels a batch of held calls and a batch of any, so that a stop takes the same time however many are open.
 * The engaged switch itself refuses the rest until `sweepKilledCalls` has reached them.
 */
export async function startKilling(step: Step, scope: KillScope): Promise<void> {
  await close(step, "killed", Prisma.sql`decision <> 'ALLOW' AND ${unexpired(step, scope)}`);
  await close(step, "killed", unexpired(step, scope));
}

/** How many calls `cancelCalls` would cancel. */
export async function countOpenCalls(at: Moment & Pick<Step, "tx">, which: Selection): Promise<number> {
  const [row] = await at.tx.$queryRaw<{ count: number }[]>`
    SELECT count(*)::int AS count FROM calls WHERE ${OPEN} AND ${unexpired(at, which)}`;
  return row?.count ?? 0;
}

async function closeInSteps(runtime: Runtime, closeBatch: (step: Step) => Promise<number>): Promise<void> {
  while ((await commit(runtime, { actor: SYSTEM }, closeBatch)) === BATCH && !runtime.notices.draining);
}

/** No call opens under an engaged switch, so a state of control that was found clean stays clean. */
const swept = new WeakSet<Control>();

/** Cancels what was open when each engaged switch was thrown, in short steps that hold up nobody. */
export async function sweepKilledCalls(runtime: Runtime): Promise<void> {
  const control = await runtime.control.fresh();
  if (swept.has(control)) return;
  const since = ({ engaged_at }: KillSwitch): Date => new Date(engaged_at);
  let left = 0;
  for (const engaged of control.killSwitches) {
    const at = { tx: runtime.db.prisma, control, now: since(engaged) };
    if ((await countOpenCalls(at, engaged.scope)) === 0) continue;
    left++;
    await closeInSteps(runtime, async (step) => {
      const still = step.control.killSwitches.find(({ scope }) => isDeepStrictEqual(scope, engaged.scope));
      return still ? close(step, "killed", unexpired({ ...step, now: since(still) }, still.scope), true) : 0;
    });
  }
  if (left === 0) swept.add(control);
}

export async function expireCalls(runtime: Runtime): Promise<void> {
  // First, so that a call which a switch stopped is recorded as killed.
  await sweepKilledCalls(runtime);
  const due = await runtime.db.prisma.$queryRaw<unknown[]>`
    SELECT 1 AS due FROM calls WHERE ${OPEN} AND expires_at <= ${new Date()} LIMIT 1`;
  if (due.length === 0) return;
  // A backlog gives way to a switch that is thrown meanwhile.
  await closeInSteps(runtime, async (step) =>
    step.control.killSwitches.length > 0 && !swept.has(step.control)
      ? 0
      : close(step, null, Prisma.sql`expires_at <= ${step.now}`, true),
  );
}
