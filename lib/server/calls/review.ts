import { isOpen, statusAt } from "@/lib/core/calls/life-cycle";
import { mayProceed } from "@/lib/core/calls/may-proceed";
import { changeOf } from "@/lib/core/gate/changed-definition";
import { isObserved } from "@/lib/core/gate/observing";
import { binding, whyBarred, whyNotNeeded } from "@/lib/core/gate/requirements";
import { type CallContext, type DefinitionChange, decisionsOf, type Review } from "@/lib/core/schema/call";
import type { Part } from "@/lib/core/schema/part";
import type { Trigger } from "@/lib/core/schema/session";
import type { PersonActor } from "@/lib/server/actors/actor";
import type { Call as CallRow } from "@/lib/server/db/generated/client";
import { policyVersion } from "@/lib/server/policy/versions";
import { heldBy } from "@/lib/server/sessions/family";
import type { Runtime } from "@/lib/server/store/runtime";
import { maskSources } from "@/lib/server/tasks/mask-sources";
import { findCall } from "./find-call";
import { followRequirements } from "./follow-requirements";
import { canRemember } from "./grants";
import { examineStored, freshView, untilCurrent, type View, verdictOn } from "./judge";
import { shownCall } from "./masking";
import { headlineOf, presentWithTrace } from "./present";
import { recordOf } from "./record";
import { sourceCalls, withoutSiblings } from "./source-calls";
import { approversOf, listVotes } from "./votes";

type Standing = Omit<Review, "call" | "destinations" | "votes" | "submitted_args" | "edits">;

/** What approving or redeeming the call would come to now, by the same functions that those use. */
async function standingOf(
  runtime: Runtime,
  view: View,
  person: PersonActor,
  call: CallRow,
): Promise<Standing> {
  const { principal } = view.family.root;
  const { requirements: recorded } = recordOf(call);
  const settled = {
    requirements: recorded,
    still_needed: [],
    refusals: [],
    barred: whyBarred(person, binding(recorded), principal),
    can_approve: false,
    can_deny: false,
    can_remember: false,
  };
  const runsUngated = call.would && isObserved(view.control.policy, call.agent, view.now);
  if (runsUngated || !isOpen(statusAt(call, view.now))) return settled;

  const tx = runtime.db.prisma;
  const examined = await examineStored(runtime, view, call);
  const verdict = await verdictOn({ ...view, tx, control: runtime.control.cached }, call, examined);
  const approvers = await approversOf(tx, call);
  const isPending = call.status === "pending";
  const { answer, requirements, missing } = mayProceed(verdict, {
    asked: isPending ? recorded : recorded.filter(({ passkey }) => passkey),
    stored: recorded,
    approvers,
    principal,
  });
  if (!isPending) return { ...settled, refusals: answer === "yes" ? [] : verdict.reasons };
  // The clock or a limit's total may have brought in another group.
  await followRequirements(runtime, view, call, verdict);
  const barred = whyBarred(person, binding(requirements), principal);
  const canApprove = !barred && answer !== "refused" && !whyNotNeeded(person, missing, approvers, principal);
  return {
    requirements,
    still_needed: missing,
    refusals: answer === "refused" ? verdict.reasons : [],
    barred,
    can_approve: canApprove,
    can_deny: !whyBarred(person, requirements, principal),
    can_remember: canRemember(call, verdict),
  };
}

export async function reviewCall(runtime: Runtime, actor: PersonActor, id: string): Promise<Review> {
  const call = await shownCall(runtime, await findCall(runtime.db.prisma, actor, id));
  const record = recordOf(call);
  return {
    ...(await untilCurrent(runtime, call.sessionId, (view) => standingOf(runtime, view, actor, call))),
    call: await presentWithTrace(runtime, actor, call),
    destinations: record.destinations,
    headline: headlineOf(runtime, call),
    votes: await listVotes(runtime.db.prisma, call),
    submitted_args: record.submittedArgs ?? null,
    edits: record.edits ?? [],
  };
}

/** Against the policy under which the call was held, so that it reads the same after an admin has accepted it. */
async function definitionChange(
  runtime: Runtime,
  call: CallRow,
  parts: Part[],
): Promise<DefinitionChange | undefined> {
  const { definition, reasons } = recordOf(call);
  if (!definition || !reasons.some(({ code }) => code === "definition_changed")) return undefined;
  const { policy } = await policyVersion(runtime, call.policyVersion);
  return changeOf(call.tool, policy.tools[call.pattern ?? call.tool] ?? {}, definition, parts);
}

export async function callContext(runtime: Runtime, actor: PersonActor, id: string): Promise<CallContext> {
  const call = await findCall(runtime.db.prisma, actor, id);
  const { family, control } = await freshView(runtime, call.sessionId);
  // A reviewer may need to compare a card number, but a source must not give away one that was refused.
  const refusal = await runtime.db.prisma.call.findFirst({
    where: {
      sessionId: { in: [...family.sessions.keys()] },
      OR: [{ decision: { in: decisionsOf("deny") } }, { would: { in: decisionsOf("deny") } }],
      sensitiveBytes: { not: null },
    },
    select: { id: true },
  });
  const held = heldBy(family, call.sessionId, call.partsHeld).map(({ prepared }) => prepared.part);
  const stored = await withoutSiblings(runtime.db.prisma, actor, held);
  const masking = refusal ? "numbers" : "credentials";
  const parts = await maskSources(runtime, stored, masking);
  return {
    principal: family.root.principal,
    turn: call.turn,
    trigger: call.trigger as Trigger,
    tool_description: control.policy.tools.get(call.tool)?.description ?? null,
    tool_described_by: control.policy.tools.get(call.tool)?.described_by,
    definition_change: await definitionChange(runtime, call, parts),
    parts,
    source_calls: await sourceCalls(runtime, call.rootId, stored, masking),
    masked: parts.some((part, index) => part !== stored[index]),
  };
}
