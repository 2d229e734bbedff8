import type { PersonActor } from "@/lib/auth/actor";
import type { Call as CallRow } from "@/lib/db/generated/client";
import { distinctRequirements, whyBarred } from "@/lib/gate/requirements";
import type { Runtime } from "@/lib/runtime";
import type { CallContext, Requirement, Review } from "@/lib/schema/call";
import type { Trigger } from "@/lib/schema/session";
import { type Family, partsSeen } from "@/lib/sessions/family";
import type { Control } from "@/lib/store/control";
import { findCall } from "./find-call";
import { judgeStored } from "./judge";
import { presentWithTrace } from "./present";
import { recordOf } from "./record";
import { listVotes } from "./votes";

/** A policy saved while a call waits can add to the approvals that it needs, and never takes any away. */
export function requirementsNow(
  at: { control: Control; now: Date },
  family: Family,
  call: CallRow,
): Requirement[] {
  const { requirements } = recordOf(call);
  if (call.status !== "pending" || call.policyVersion === at.control.policy.version) return requirements;
  return distinctRequirements([...requirements, ...judgeStored(at, family, call).verdict.requirements]);
}

export function canRemember(at: { control: Control; now: Date }, family: Family, call: CallRow): boolean {
  const needsOnePerson = recordOf(call).requirements.every(({ quorum }) => quorum === 1);
  return needsOnePerson && judgeStored(at, family, call).verdict.waivable === true;
}

async function load(runtime: Runtime, actor: PersonActor, id: string): Promise<[CallRow, Family, Control]> {
  const call = await findCall(runtime.db.prisma, actor, id);
  return Promise.all([call, runtime.families.load(runtime.db.prisma, call.rootId), runtime.control.fresh()]);
}

export async function reviewCall(runtime: Runtime, actor: PersonActor, id: string): Promise<Review> {
  const [call, family, control] = await load(runtime, actor, id);
  const at = { control, now: new Date() };
  const requirements = requirementsNow(at, family, call);
  const record = recordOf(call);
  return {
    call: await presentWithTrace(runtime, actor, call),
    destinations: record.destinations,
    requirements,
    votes: await listVotes(runtime.db.prisma, call),
    barred: whyBarred(actor, requirements, family.root.principal),
    can_remember: call.status === "pending" && canRemember(at, family, call),
    submitted_args: record.submittedArgs ?? null,
  };
}

export async function callContext(runtime: Runtime, actor: PersonActor, id: string): Promise<CallContext> {
  const [call, family, control] = await load(runtime, actor, id);
  return {
    principal: family.root.principal,
    turn: call.turn,
    trigger: call.trigger as Trigger,
    tool_description: control.policy.tools.get(call.tool)?.description ?? null,
    parts: partsSeen(family, call.sessionId, call.partsHeld).map((prepared) => prepared.part),
  };
}
