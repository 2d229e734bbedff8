import { v7 as uuid } from "uuid";
import { fieldError, notFound } from "@/lib/core/errors";
import { pinOf, type UsableGrant, whyNotFree } from "@/lib/core/gate/grants";
import { needsEachReview } from "@/lib/core/gate/requirements";
import type { Verdict } from "@/lib/core/gate/types";
import type { Page } from "@/lib/core/schema/common";
import type { Grant, GrantsQuery, Remember } from "@/lib/core/schema/grant";
import type { AdminActor, PersonActor } from "@/lib/server/actors/actor";
import type { Tx } from "@/lib/server/db/database";
import type { Call as CallRow, Grant as GrantRow, User } from "@/lib/server/db/generated/client";
import type { Session } from "@/lib/server/sessions/family";
import { familyStep, reviseFamily } from "@/lib/server/sessions/family-step";
import type { Step } from "@/lib/server/store/commit";
import { callsChanged } from "@/lib/server/store/notices";
import { toPage } from "@/lib/server/store/page";
import type { Runtime } from "@/lib/server/store/runtime";
import { cancelCalls } from "./close-calls";
import { readableWhere } from "./need-to-know";
import { callEvent, deadline, factsOf, recordOf } from "./record";

interface Approval {
  person: PersonActor;
  session: Session;
  call: CallRow;
}

/** Whether “approve and remember” could stand in for this pending call's review next time. */
export function canRemember(call: CallRow, verdict: Verdict): boolean {
  // Later calls have not waited, so the group that this one escalated to has no say in them.
  const isSingular = recordOf(call).requirements.some((one) => needsEachReview(one) || one.escalated);
  return verdict.rememberable === true && !isSingular;
}

export async function createGrant(step: Step, approval: Approval, remember: Remember): Promise<void> {
  const { person, session, call } = approval;
  const tool = step.control.policy.tools.get(call.tool);
  if (!tool) throw notFound("tool");
  const pinned = {
    args: JSON.parse(call.argsJson),
    facts: factsOf(call),
    destinations: recordOf(call).destinations,
  };
  remember.free.forEach((pointer, index) => {
    const problem = whyNotFree(pointer, tool, pinned);
    if (problem) throw fieldError(`/remember/free/${index}`, problem);
  });
  const grant = await step.tx.grant.create({
    data: {
      id: uuid(),
      sessionId: session.id,
      callId: call.id,
      tool: call.tool,
      freeJson: JSON.stringify(remember.free),
      pin: pinOf({ ...pinned, requirement: tool.requirement }, remember.free),
      maxUses: remember.max_uses,
      usesLeft: remember.max_uses,
      userId: person.id,
      createdAt: step.now,
      expiresAt: deadline(step.now, remember.ttl_seconds, session),
    },
  });
  await step.tx.session.updateMany({ where: { id: session.id }, data: { hasGrants: true } });
  await reviseFamily(step, session.rootId);
  const terms = {
    max_uses: grant.maxUses,
    expires_at: grant.expiresAt.toISOString(),
    freed: remember.free.length,
  };
  step.audit(callEvent(call, "grant.created", "ok", { grant_id: grant.id, ...terms }));
}

/** A grant rests on the word of the person who gave it, so it lapses when they can no longer review. */
const STANDING = { revokedAt: null, user: { disabledAt: null, role: { not: "auditor" } } };

function toUsable({ id, freeJson, pin }: GrantRow): UsableGrant {
  return { id, free: JSON.parse(freeJson), pin };
}

export async function usableGrants(
  step: Pick<Step, "tx" | "now">,
  { sessionId, tool }: { sessionId: string; tool: string },
): Promise<UsableGrant[]> {
  const where = { sessionId, tool, usesLeft: { gt: 0 }, expiresAt: { gt: step.now }, ...STANDING };
  return (await step.tx.grant.findMany({ where, orderBy: { id: "asc" } })).map(toUsable);
}

/** The grant that allowed a call, if it still stands, for judging that call again. */
export async function grantsBehind(tx: Tx, call: Pick<CallRow, "grantId">): Promise<UsableGrant[]> {
  if (!call.grantId) return [];
  return (await tx.grant.findMany({ where: { id: call.grantId, ...STANDING } })).map(toUsable);
}

export async function spendGrant(step: Step, id: string, call: CallRow): Promise<void> {
  await step.tx.grant.updateMany({ where: { id }, data: { usesLeft: { decrement: 1 } } });
  step.audit(callEvent(call, "grant.used", "ok", { grant_id: id }));
}

function statusOf(grant: GrantRow & { session: { endedAt: Date | null }; user: User }): Grant["status"] {
  if (grant.revokedAt || grant.user.disabledAt || grant.user.role === "auditor") return "revoked";
  if (grant.usesLeft === 0) return "used_up";
  return grant.session.endedAt || grant.expiresAt <= new Date() ? "expired" : "active";
}

export async function listGrants(
  runtime: Runtime,
  actor: AdminActor,
  query: GrantsQuery & { id?: string },
): Promise<Page<Grant>> {
  const active = {
    ...STANDING,
    usesLeft: { gt: 0 },
    expiresAt: { gt: new Date() },
    session: { endedAt: null },
  };
  const rows = await runtime.db.prisma.grant.findMany({
    where: {
      id: query.id ?? { lt: query.cursor },
      sessionId: query.session_id,
      call: readableWhere(actor),
      ...(query.active && active),
    },
    include: { session: true, user: true, call: { select: { argsJson: true } } },
    orderBy: { id: "desc" },
    take: query.limit + 1,
  });
  const grants = rows.map((row) => ({
    id: row.id,
    session_id: row.sessionId,
    call_id: row.callId,
    agent: row.session.agent,
    principal_id: row.session.principalId,
    tool: row.tool,
    args: JSON.parse(row.call.argsJson),
    free: JSON.parse(row.freeJson),
    uses: row.maxUses - row.usesLeft,
    max_uses: row.maxUses,
    status: statusOf(row),
    granted_by: row.user.email,
    created_at: row.createdAt.toISOString(),
    expires_at: row.expiresAt.toISOString(),
  }));
  return toPage(grants, query.limit);
}

async function findGrant(runtime: Runtime, actor: AdminActor, id: string): Promise<Grant> {
  const [grant] = (await listGrants(runtime, actor, { id, limit: 1 })).data;
  if (!grant) throw notFound("grant");
  return grant;
}

/** Also cancels the calls that the grant allowed and that have not run yet. The step holds its family. */
export async function endGrant(
  step: Step,
  { id, sessionId, callId }: Pick<GrantRow, "id" | "sessionId" | "callId">,
): Promise<void> {
  const { count } = await step.tx.grant.updateMany({
    where: { id, revokedAt: null },
    data: { revokedAt: step.now },
  });
  if (count === 0) return;
  step.audit({ action: "grant.revoked", resource: { type: "grant", id }, sessionId });
  step.announce(callsChanged([callId]));
  await cancelCalls(step, "grant_revoked", { sessionIds: [sessionId], grantId: id });
}

export async function revokeGrant(runtime: Runtime, actor: AdminActor, id: string): Promise<Grant> {
  const { session_id: sessionId, call_id: callId } = await findGrant(runtime, actor, id);
  await familyStep(runtime, { actor, sessionId }, (step) => endGrant(step, { id, sessionId, callId }));
  return findGrant(runtime, actor, id);
}
