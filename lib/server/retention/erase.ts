import type { Part } from "@/lib/core/schema/part";
import { SYSTEM } from "@/lib/server/actors/actor";
import { uncheckedRestore } from "@/lib/server/auth/after-restore";
import type { CallRecord } from "@/lib/server/calls/record";
import type { Prisma } from "@/lib/server/db/generated/client";
import { reviseFamily } from "@/lib/server/sessions/family-step";
import { commit, type Step } from "@/lib/server/store/commit";
import type { Runtime } from "@/lib/server/store/runtime";
import { currentRetention, readRetention } from "./period";

const FAMILIES_A_PASS = 100;
const CALLS_A_STEP = 500;

/** A session's children and calls never outlive it, so nothing in such a family can need its content again. */
function overBy(time: string): Prisma.SessionWhereInput {
  return { parentId: null, erasedAt: null, OR: [{ expiresAt: { lt: time } }, { endedAt: { lt: time } }] };
}

function erasedRecord(json: string): string {
  const { reasons, requirements, waivedBy }: CallRecord = JSON.parse(json);
  const record: CallRecord = {
    reasons: reasons.map(({ code, rule }) => ({ code, rule, message: `${rule ?? code} (details erased)` })),
    requirements,
    waivedBy,
    destinations: [],
    intent: "",
  };
  return JSON.stringify(record);
}

/** Keeps what the audit log says of a part anyway. */
function erasedPart(json: string): string {
  const { ref, id, authority, supplied_by, trusted, turn, classification }: Part = JSON.parse(json);
  const name = supplied_by === "host" ? id : `part-${ref}`;
  const part: Part = {
    ref,
    id: name,
    authority,
    supplied_by,
    trusted,
    turn,
    classification,
    content: "",
    erased: true,
  };
  return JSON.stringify(part);
}

/** Returns whether any calls were left to erase. */
async function eraseSomeCalls({ tx }: Step, sessionIds: string[]): Promise<boolean> {
  const calls = await tx.call.findMany({
    where: { sessionId: { in: sessionIds }, erased: null },
    select: { id: true, recordJson: true, outcomeJson: true },
    take: CALLS_A_STEP,
  });
  if (calls.length === 0) return false;
  const ids = calls.map((call) => call.id);
  const records = calls.map((call) => erasedRecord(call.recordJson));
  const outcomes = calls.map(({ outcomeJson }) =>
    outcomeJson ? JSON.stringify({ ok: JSON.parse(outcomeJson).ok }) : "",
  );
  await tx.$executeRaw`
    UPDATE calls SET erased = true, args_json = '{}', record_json = given.record, outcome_json = nullif(given.outcome, ''),
      analysis_json = NULL, facts_json = NULL, facts_digest = NULL, basis_json = NULL, comment = NULL, idempotency_key = NULL, redemption_key = NULL,
      tool = CASE WHEN effect IS NULL THEN '(erased)' WHEN status = 'redeemed' THEN tool ELSE coalesce(pattern, tool) END
    FROM unnest(${ids}::uuid[], ${records}::text[], ${outcomes}::text[]) AS given(id, record, outcome)
    WHERE calls.id = given.id`;
  // The index writes what is left of them when their family is done.
  await tx.callText.deleteMany({ where: { callId: { in: ids } } });
  await tx.callAlias.deleteMany({ where: { callId: { in: ids } } });
  await tx.vote.updateMany({ where: { callId: { in: ids } }, data: { comment: null } });
  return true;
}

async function eraseSources(step: Step, rootId: string, sessionIds: string[]): Promise<void> {
  const { tx } = step;
  const parts = await tx.part.findMany({ where: { rootId } });
  await tx.$executeRaw`
    UPDATE parts SET part_json = given.json
    FROM unnest(${parts.map((part) => part.ref)}::int[], ${parts.map((part) => erasedPart(part.partJson))}::text[]) AS given(ref, json)
    WHERE root_id = ${rootId}::uuid AND parts.ref = given.ref`;
  await tx.grant.updateMany({ where: { sessionId: { in: sessionIds } }, data: { freeJson: "[]" } });
  await tx.guardedCall.deleteMany({ where: { rootId } });
  await tx.session.updateMany({ where: { rootId }, data: { intentJson: null, erasedAt: step.now } });
  await reviseFamily(step, rootId);
  step.audit({ action: "session.erased", resource: { type: "session", id: rootId }, sessionId: rootId });
}

/** One short step, so that a large family never holds a lock for long. Returns whether there is more to do. */
async function eraseSome(step: Step, rootId: string): Promise<boolean> {
  const { erased_before } = await readRetention(step.tx, step.control.policy);
  if (!erased_before || !(await step.tx.session.count({ where: { id: rootId, ...overBy(erased_before) } })))
    return false;
  const sessionIds = (await step.tx.session.findMany({ where: { rootId }, select: { id: true } })).map(
    ({ id }) => id,
  );
  if (await eraseSomeCalls(step, sessionIds)) return true;
  await eraseSources(step, rootId, sessionIds);
  return false;
}

/** The audit log holds no content, so it is left as it is and still verifies. */
export async function eraseOldContent(runtime: Runtime): Promise<void> {
  while (!runtime.notices.draining) {
    const { erased_before } = await currentRetention(runtime);
    // The period in a restored backup may have been lengthened since.
    if (!erased_before || (await uncheckedRestore(runtime)).backup_made_at) return;
    const due = await runtime.db.prisma.session.findMany({
      where: overBy(erased_before),
      select: { id: true },
      take: FAMILIES_A_PASS,
    });
    for (const { id } of due) {
      while (
        !runtime.notices.draining &&
        (await commit(runtime, { actor: SYSTEM, families: [id] }, (step) => eraseSome(step, id)))
      );
    }
    if (due.length < FAMILIES_A_PASS) return;
  }
}
