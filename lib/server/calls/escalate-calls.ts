import {
  afterWaiting,
  escalationsMade,
  nextEscalation,
  underPolicy,
  withEscalations,
} from "@/lib/core/gate/escalation";
import { distinctRequirements, isSameGroup } from "@/lib/core/gate/requirements";
import { SYSTEM } from "@/lib/server/actors/actor";
import { type Call as CallRow, Prisma } from "@/lib/server/db/generated/client";
import { commit, type Step } from "@/lib/server/store/commit";
import { callsChanged } from "@/lib/server/store/notices";
import type { Runtime } from "@/lib/server/store/runtime";
import { recordReaders } from "./need-to-know";
import { askedNow, callEvent, recordOf } from "./record";

/** A kill switch may have to wait for so many. */
const BATCH = 50;

function dueAt(now: Date): Prisma.Sql {
  return Prisma.sql`SELECT id FROM calls WHERE status = 'pending' AND escalates_at <= ${now} AND expires_at > ${now}`;
}

async function escalate(step: Step, call: Omit<CallRow, "argsJson" | "analysisJson">): Promise<void> {
  const record = recordOf(call);
  const waitedMs = step.now.getTime() - call.createdAt.getTime();
  const tool = step.control.policy.tools.get(call.tool);
  const own = underPolicy(record.requirements, tool);
  const made = escalationsMade(afterWaiting(askedNow({ ...record, requirements: own }), waitedMs));
  // What a newer policy asks is kept for good once it has escalated, since only these requirements remember that.
  const added = withEscalations(record.alsoAsked ?? [], made).filter(({ escalated }) => escalated);
  const requirements = distinctRequirements([...withEscalations(own, made), ...added]);
  const asked = askedNow({ ...record, requirements });
  const data = {
    recordJson: JSON.stringify({ ...record, requirements }),
    escalatesAt: nextEscalation(asked, call.createdAt),
  };
  await step.tx.call.updateMany({ where: { id: call.id }, data });
  await recordReaders(step, call, asked);
  const told = escalationsMade(record.requirements).map(({ group }) => group);
  for (const { group, after } of escalationsMade(requirements)) {
    if (told.some((other) => isSameGroup(other, group))) continue;
    told.push(group);
    step.audit(callEvent(call, "call.escalated", "ok", { group, after }));
  }
}

/** A call's row is locked while its time is moved on, so each escalation happens once, on whichever replica. */
async function escalateBatch(step: Step): Promise<number> {
  const due = await step.tx.$queryRaw<
    { id: string }[]
  >`${dueAt(step.now)} LIMIT ${BATCH} FOR UPDATE SKIP LOCKED`;
  const ids = due.map(({ id }) => id);
  const calls = await step.tx.call.findMany({
    where: { id: { in: ids } },
    omit: { argsJson: true, analysisJson: true },
  });
  for (const call of calls) await escalate(step, call);
  if (ids.length > 0) step.announce(callsChanged(ids));
  return ids.length;
}

export async function escalateCalls(runtime: Runtime): Promise<void> {
  const due = await runtime.db.prisma.$queryRaw<unknown[]>`${dueAt(new Date())} LIMIT 1`;
  if (due.length === 0) return;
  while ((await commit(runtime, { actor: SYSTEM }, escalateBatch)) === BATCH && !runtime.notices.draining);
}
