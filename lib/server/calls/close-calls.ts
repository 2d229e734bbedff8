import { isDeepStrictEqual } from "node:util";
import { MOVES } from "@/lib/core/calls/life-cycle";
import type { CancelCause } from "@/lib/core/schema/call";
import type { KillScope, KillSwitch } from "@/lib/core/schema/kill-switch";
import { SYSTEM } from "@/lib/server/actors/actor";
import { Prisma } from "@/lib/server/db/generated/client";
import { releaseEntries } from "@/lib/server/limits/tallies";
import { commit, type Step } from "@/lib/server/store/commit";
import type { Control, Moment } from "@/lib/server/store/control";
import type { NewEvent } from "@/lib/server/store/event";
import { callsChanged } from "@/lib/server/store/notices";
import type { Runtime } from "@/lib/server/store/runtime";
import { scopeSql } from "./kill-scope-sql";
import { canMoveSql, moveSql } from "./move-calls";
import { type AuditedCall, callEvent } from "./record";

/** The calls that one statement closes. A kill switch may have to wait for so many. */
const BATCH = 200;
/** A kill switch's own step cancels so many held calls, whose agents and reviewers are waiting. */
const HELD_AT_ONCE = 2000;

interface Selection {
  id?: string;
  sessionIds?: string[];
  grantId?: string;
  scope?: KillScope;
  among?: Prisma.Sql;
}

function unexpired(
  { control, now }: Moment,
  { id, sessionIds, grantId, scope = {}, among }: Selection,
): Prisma.Sql {
  const conditions = [
    Prisma.sql`expires_at > ${now}`,
    id && Prisma.sql`id = ${id}::uuid`,
    sessionIds && Prisma.sql`session_id = ANY(${sessionIds}::uuid[])`,
    grantId && Prisma.sql`grant_id = ${grantId}::uuid`,
    scopeSql(scope, control.policy),
    among,
  ];
  return Prisma.join(conditions.filter(Boolean), " AND ");
}

export type ClosedCall = AuditedCall & { decision: string };

/** Without a cause, the calls expire. */
export interface Closing {
  cause: CancelCause | null;
  where: Prisma.Sql;
  most?: number;
  /** A background job passes over the calls that another step holds. */
  asJob?: boolean;
}

/** The statement that closes a batch of open calls, and returns each as a `ClosedCall`. */
export function closeSql({ cause, where, most = BATCH, asJob }: Closing): Prisma.Sql {
  const move = cause ? "cancel" : "expire";
  const chosen = Prisma.sql`
    SELECT id FROM calls WHERE ${canMoveSql(move)} AND ${where} LIMIT ${most}
    FOR UPDATE ${asJob ? Prisma.sql`SKIP LOCKED` : Prisma.empty}`;
  return Prisma.sql`
    ${moveSql(move, { set: Prisma.sql`cancel_cause = ${cause}`, where: Prisma.sql`id = ANY(ARRAY(${chosen}))` })}
    RETURNING id, session_id AS "sessionId", agent, tool, pattern, effect, decision, would, sensitive_bytes AS "sensitiveBytes"`;
}

export function closedEvent(call: ClosedCall, cause: CancelCause | null): NewEvent {
  const status = MOVES[cause ? "cancel" : "expire"].to;
  return callEvent(call, `call.${status}`, cause ?? status, { decision: call.decision });
}

async function close(step: Step, closing: Closing): Promise<number> {
  const closed = await step.tx.$queryRaw<ClosedCall[]>(closeSql(closing));
  for (const call of closed) step.audit(closedEvent(call, closing.cause));
  releaseEntries(
    step,
    closed.map(({ id }) => id),
  );
  const held = closed.flatMap(({ id, decision }) => (decision === "ALLOW" ? [] : [id]));
  if (held.length > 0) step.announce(callsChanged(held));
  return closed.length;
}

/** Cancels the pending and approved calls that match every given field, and returns how many there were. */
export async function cancelCalls(step: Step, cause: CancelCause, which: Selection): Promise<number> {
  const most = 10 * BATCH;
  for (let total = 0; ; total += most) {
    const count = await close(step, { cause, where: unexpired(step, which), most });
    if (count < most) return total + count;
  }
}

/**
 * Cancels held calls and a batch of any, so that a stop takes the same time however many are open. The engaged
 * switch itself refuses the rest until `sweepKilledCalls` has reached them.
 */
export async function startKilling(step: Step, scope: KillScope): Promise<void> {
  const where = unexpired(step, { scope });
  await close(step, {
    cause: "killed",
    where: Prisma.sql`status = 'pending' AND ${where}`,
    most: HELD_AT_ONCE,
  });
  await close(step, { cause: "killed", where });
}

/** How many calls `cancelCalls` would cancel. */
export async function countOpenCalls(
  at: Moment & Pick<Step, "tx">,
  which: Selection,
  most?: number,
): Promise<number> {
  const [row] = await at.tx.$queryRaw<{ count: number }[]>`
    SELECT count(*)::int AS count
    FROM (SELECT FROM calls WHERE ${canMoveSql("cancel")} AND ${unexpired(at, which)} LIMIT ${most ?? null}::int) AS open`;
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
    if ((await countOpenCalls(at, engaged, 1)) === 0) continue;
    left++;
    await closeInSteps(runtime, async (step) => {
      const still = step.control.killSwitches.find(({ scope }) => isDeepStrictEqual(scope, engaged.scope));
      if (!still) return 0;
      return close(step, {
        cause: "killed",
        where: unexpired({ ...step, now: since(still) }, still),
        asJob: true,
      });
    });
  }
  if (left === 0) swept.add(control);
}

/** A backlog gives way to a switch that is thrown meanwhile, so that a call which it stopped is recorded as killed. */
async function expireBatch(step: Step): Promise<number> {
  if (step.control.killSwitches.length > 0 && !swept.has(step.control)) return 0;
  return close(step, { cause: null, where: Prisma.sql`expires_at <= ${step.now}`, asJob: true });
}

async function isAnyDue({ db }: Runtime): Promise<boolean> {
  const due = await db.prisma.$queryRaw<unknown[]>`
    SELECT 1 AS due FROM calls WHERE ${canMoveSql("expire")} AND expires_at <= ${new Date()} LIMIT 1`;
  return due.length > 0;
}

/** A call counts towards a limit until it is stored as expired. This does so ahead of the job, for one batch. */
export async function expireSomeCalls(runtime: Runtime): Promise<void> {
  if (await isAnyDue(runtime)) await commit(runtime, { actor: SYSTEM }, expireBatch);
}

export async function expireCalls(runtime: Runtime): Promise<void> {
  await sweepKilledCalls(runtime);
  if (await isAnyDue(runtime)) await closeInSteps(runtime, expireBatch);
}
