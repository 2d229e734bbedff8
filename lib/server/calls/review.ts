import { whyBarred } from "@/lib/core/gate/requirements";
import type { CallContext, Review } from "@/lib/core/schema/call";
import type { Trigger } from "@/lib/core/schema/session";
import type { PersonActor } from "@/lib/server/actors/actor";
import type { Call as CallRow } from "@/lib/server/db/generated/client";
import { type Family, families, partsSeen } from "@/lib/server/sessions/family";
import type { Control } from "@/lib/server/store/control";
import type { Runtime } from "@/lib/server/store/runtime";
import { whenWarm } from "@/lib/server/store/when-warm";
import { findCall } from "./find-call";
import { presentWithTrace } from "./present";
import { recordOf } from "./record";
import { canRemember, rejudge, requirementsNow } from "./rejudge";
import { listVotes } from "./votes";

async function load(runtime: Runtime, actor: PersonActor, id: string): Promise<[CallRow, Family, Control]> {
  const call = await findCall(runtime.db.prisma, actor, id);
  return Promise.all([call, families(runtime).load(runtime.db.prisma, call.rootId), runtime.control.fresh()]);
}

export async function reviewCall(runtime: Runtime, actor: PersonActor, id: string): Promise<Review> {
  const [call, family, control] = await load(runtime, actor, id);
  const judged = await whenWarm(() =>
    rejudge({ tx: runtime.db.prisma, control, now: new Date() }, family, call),
  );
  const requirements = requirementsNow(call, judged);
  const record = recordOf(call);
  return {
    call: await presentWithTrace(runtime, actor, call),
    destinations: record.destinations,
    requirements,
    votes: await listVotes(runtime.db.prisma, call),
    barred: whyBarred(actor, requirements, family.root.principal),
    can_remember: canRemember(call, judged),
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
