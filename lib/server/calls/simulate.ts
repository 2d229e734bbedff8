import { setImmediate as yieldToOthers } from "node:timers/promises";
import { MAX as MAX_UUID, v7 as uuid } from "uuid";
import { fieldError } from "@/lib/core/errors";
import type { CompiledPolicy } from "@/lib/core/gate/compiled-policy";
import { decide } from "@/lib/core/gate/decide";
import type { UsableGrant } from "@/lib/core/gate/grants";
import { isSetAside } from "@/lib/core/gate/observing";
import type { Verdict } from "@/lib/core/gate/types";
import { compilePolicy } from "@/lib/core/policy/compile";
import { overridesDenial } from "@/lib/core/policy/describe-simulation";
import { assertSound } from "@/lib/core/policy/find-problems";
import { findShortages } from "@/lib/core/policy/group-warnings";
import { isPattern, namesTool } from "@/lib/core/policy/tool-patterns";
import type { Decision, Reason } from "@/lib/core/schema/call";
import type { Policy } from "@/lib/core/schema/policy";
import {
  type Answer,
  type Explain,
  type Explanation,
  GateStage,
  type GateStep,
  type ImaginedCall,
  type Preview,
} from "@/lib/core/schema/simulation";
import { type AdminActor, SYSTEM } from "@/lib/server/actors/actor";
import type { Call as CallRow } from "@/lib/server/db/generated/client";
import type { Spender } from "@/lib/server/limits/counted-calls";
import { ImaginedTotals } from "@/lib/server/limits/imagined-totals";
import { reviewerGroups } from "@/lib/server/policy/reviewer-groups";
import { unreachedSessions } from "@/lib/server/policy/unreached-sessions";
import type { Family, Session } from "@/lib/server/sessions/family";
import { isClean } from "@/lib/server/sessions/family";
import { families } from "@/lib/server/sessions/family-cache";
import { intentPart } from "@/lib/server/sessions/intent";
import { stageParts } from "@/lib/server/sessions/stage-parts";
import type { Control } from "@/lib/server/store/control";
import type { Runtime } from "@/lib/server/store/runtime";
import { runTask } from "@/lib/server/tasks/run-task";
import { findCall } from "./find-call";
import { grantsBehind } from "./grants";
import {
  asSubmitted,
  type CallToJudge,
  type Examined,
  examineCall,
  limitsOn,
  traceOf,
  type View,
} from "./judge";
import { isAltered, shownCall } from "./masking";
import { recordOf } from "./record";

/** A preview answers with what it has replayed by then. */
const PREVIEW_MS = 8000;
const MOST_DENIALS = 200;

const MASKED = {
  code: "masked",
  message:
    "Sensitive data in this call was masked when it was refused, so no policy can be shown to allow it.",
};

export function compileDraft(policy: Policy): CompiledPolicy {
  assertSound(policy);
  return compilePolicy(policy, -1);
}

/** A past or imagined call, ready to be put to the gate. */
interface Trial {
  view: View;
  call: CallToJudge & Spender & { id: string };
  grants: UsableGrant[];
  dataReasons?: Reason[];
}

/** A call put to the gate for an admin to look at, with the limits as they stood at its time. */
async function tryOut(
  runtime: Runtime,
  { view, call, grants, dataReasons }: Trial,
  totals: ImaginedTotals,
): Promise<{ examined: Examined; verdict: Verdict; steps: GateStep[] }> {
  const { control, now } = view;
  const examined = await examineCall(runtime, view, call, grants);
  if (dataReasons)
    examined.findings.objections.data = dataReasons.map((reason) => ({ effect: "DENY_DATA", reason }));
  const counts = await totals.ahead(
    limitsOn(control, call.tool),
    { ...call, decidedAt: now },
    examined.findings,
  );
  const history = { grantIds: grants.map(({ id }) => id), counts };
  const steps: GateStep[] = [];
  const verdict = decide({ ...examined, control, history, observe: (step) => steps.push(step) });
  // A call that nobody could review is refused after the last stage has passed it on.
  if (verdict.decision.startsWith("DENY") && steps.every(({ result }) => result !== "deny"))
    steps.splice(-1, 1, { stage: "approval", result: "deny", reasons: verdict.reasons });
  // An earlier check may have refused only because of the mask, such as a schema that wants a number.
  if (dataReasons && verdict.decision !== "DENY_DATA") verdict.reasons.push(MASKED);
  return { examined, verdict, steps };
}

/** As if the call's session had been opened under another policy, unless the host itself withheld the tool. */
export async function familyForReplay(runtime: Runtime, call: CallRow): Promise<Family> {
  const family = await families(runtime).holding(runtime.db.prisma, call);
  const sessions = new Map(family.sessions);
  const session = sessions.get(call.sessionId);
  const wasWithheld = recordOf(call).reasons.some((reason) => reason.code === "tool_not_in_session");
  if (session && !wasWithheld) sessions.set(session.id, { ...session, tools: new Set([call.tool]) });
  return { ...family, sessions };
}

async function recall(runtime: Runtime, control: Control, stored: CallRow): Promise<Trial> {
  const call = await shownCall(runtime, stored);
  const tx = runtime.db.prisma;
  const { reasons, masked } = recordOf(call);
  const view = { control, family: await familyForReplay(runtime, call), now: call.createdAt };
  // The detectors would find nothing in what is left of a masked call.
  const dataReasons = isAltered({ masked })
    ? [...((call.would ?? call.decision) === "DENY_DATA" ? reasons : []), MASKED]
    : undefined;
  return { view, call: asSubmitted(call), grants: await grantsBehind(tx, call), dataReasons };
}

async function imagine(runtime: Runtime, control: Control, call: ImaginedCall): Promise<Trial> {
  const { agent, tool, args, principal, trigger } = call;
  const { policy } = control;
  const [tx, now, id] = [runtime.db.prisma, new Date(), uuid()];
  const spender = {
    rootId: id,
    originId: null,
    agent,
    principalId: principal.id,
    tenant: principal.tenant ?? null,
  };
  const session = {
    ...spender,
    id,
    parentId: null,
    principal,
    tools: new Set([tool]),
    turn: 1,
    trigger,
  } as unknown as Session;
  const empty: Family = { root: session, revision: 0, sessions: new Map([[id, session]]), parts: [] };
  const parts = { intent: intentPart(session, 1, call), inputs: call.provenance, path: "/call/provenance" };
  const { family } = await stageParts({ tx, actor: SYSTEM, policy, family: empty, session, now, ...parts });
  if (call.clean && !isClean(family))
    throw fieldError("/call/clean", "A session with untrusted text or an external trigger is not clean");
  const imagined = {
    ...spender,
    id: MAX_UUID,
    sessionId: id,
    tool,
    args,
    turn: 1,
    trigger,
    partsHeld: family.parts.length,
    facts: call.facts,
    clean: call.clean ?? isClean(family),
    argsJson: JSON.stringify(args),
  };
  return { view: { control, family, now }, call: imagined, grants: [] };
}

/** Set if observing sets this decision aside. That goes by today, also for a past call. */
function observedUntil({ policy }: Control, agent: string, decision: Decision): string | undefined {
  return isSetAside(decision, policy, agent, new Date())
    ? policy.document.agents[agent]?.observe_until
    : undefined;
}

/** One call's way through the gate. Nothing is stored. */
export async function explainCall(runtime: Runtime, actor: AdminActor, input: Explain): Promise<Explanation> {
  const { prisma } = runtime.db;
  const current = await runtime.control.fresh();
  const control = input.policy ? { ...current, policy: compileDraft(input.policy) } : current;
  let trial: Trial;
  if (input.call && !input.call_id) trial = await imagine(runtime, control, input.call);
  else if (input.call_id && !input.call && actor.type === "person")
    trial = await recall(runtime, control, await findCall(prisma, actor, input.call_id));
  else throw fieldError("/call", "Give either `call` or, as a signed-in admin, `call_id`");

  const tried = await tryOut(runtime, trial, new ImaginedTotals(prisma, control, trial.view.now));
  const { decision, reasons, destinations, requirements, waivedBy } = tried.verdict;
  const { subject, question } = tried.examined;
  const isHeld = decision === "REQUIRE_HUMAN_APPROVAL";
  const shortages = isHeld ? findShortages(requirements, await reviewerGroups(runtime)) : [];
  return {
    decision,
    waived_by: waivedBy,
    observed_until: observedUntil(control, trial.call.agent, decision),
    facts: question.facts,
    clean: question.clean,
    waivers: await runTask(runtime, "tryWaivers", subject, {
      question,
      verdict: { decision, reasons, waivedBy },
    }),
    reasons,
    steps: GateStage.options.map(
      (stage) =>
        tried.steps.find((step) => step.stage === stage) ?? { stage, result: "skipped", reasons: [] },
    ),
    destinations,
    requirements,
    shortages: shortages.length > 0 ? shortages : undefined,
    trace: (await traceOf(runtime, tried.examined)).trace,
  };
}

/** A call that is refused either way fares the same, whichever check refuses it. */
function fateOf({ decision, requirements, observed }: Answer): string {
  if (decision === "ALLOW") return decision;
  return JSON.stringify([decision.startsWith("DENY") ? "refused" : requirements, observed]);
}

type Listed = Pick<CallRow, "id" | "createdAt">;

const DENIED_BY_PERSON = { decision: "REQUIRE_HUMAN_APPROVAL", status: "denied" };

/** The denied calls that a new or edited waiver matches. Denials are rare, so they may well be older than the recent calls. */
async function waivedDenials(
  runtime: Runtime,
  current: Control,
  proposed: Control,
  stopAt: number,
): Promise<Listed[]> {
  const { prisma } = runtime.db;
  const saved = new Set(current.policy.document.waivers?.map((waiver) => JSON.stringify(waiver)));
  const tools = (proposed.policy.document.waivers ?? []).flatMap((waiver) =>
    saved.has(JSON.stringify(waiver)) ? [] : waiver.tools,
  );
  if (tools.length === 0) return [];
  const denied = await prisma.call.findMany({
    where: { ...DENIED_BY_PERSON, erased: null, tool: tools.some(isPattern) ? undefined : { in: tools } },
    select: { id: true, tool: true, createdAt: true },
    orderBy: { id: "desc" },
    take: MOST_DENIALS,
  });
  const waived: Listed[] = [];
  for (const listed of denied.filter(({ tool }) => namesTool(tools, tool))) {
    if (performance.now() > stopAt) break;
    const stored = await prisma.call.findUniqueOrThrow({ where: { id: listed.id } });
    const { view, call } = await recall(runtime, proposed, stored);
    if ((await examineCall(runtime, view, call)).findings.waivers.some(({ result }) => result === "applies"))
      waived.push(listed);
    await yieldToOthers();
  }
  return waived;
}

/** Replays recent calls under the draft and under the policy in force, both with no kill switch. */
export async function previewPolicy(runtime: Runtime, draft: Policy, limit: number): Promise<Preview> {
  const current = { ...(await runtime.control.fresh()), killSwitches: [] };
  const proposed = { ...current, policy: compileDraft(draft) };
  const { prisma } = runtime.db;
  const stopAt = performance.now() + PREVIEW_MS;
  const calls = [
    ...(await waivedDenials(runtime, current, proposed, stopAt - PREVIEW_MS / 2)),
    ...(await prisma.call.findMany({
      where: { erased: null },
      select: { id: true, createdAt: true },
      orderBy: { id: "desc" },
      take: limit,
    })),
  ];
  const earliest = new Date(Math.min(Date.now(), ...calls.map(({ createdAt }) => createdAt.getTime())));
  const totals = new ImaginedTotals(prisma, current, earliest);
  const preview: Preview = { replayed: 0, changes: [] };
  for (const id of new Set(calls.map(({ id }) => id))) {
    if (performance.now() > stopAt) break;
    const call = await prisma.call.findUniqueOrThrow({ where: { id } });
    const { agent, tool, createdAt, status } = call;
    const answerUnder = async (control: Control): Promise<Answer> => {
      const { verdict } = await tryOut(runtime, await recall(runtime, control, call), totals);
      const { decision, reasons, requirements, waivedBy } = verdict;
      const observed = observedUntil(control, agent, decision) ? true : undefined;
      return { decision, waived_by: waivedBy, reasons, requirements, observed };
    };
    const [before, after] = [await answerUnder(current), await answerUnder(proposed)];
    preview.replayed++;
    if (fateOf(before) !== fateOf(after)) {
      const denied_by_person =
        call.decision === DENIED_BY_PERSON.decision && status === DENIED_BY_PERSON.status;
      const session = (await families(runtime).holding(prisma, call)).sessions.get(call.sessionId);
      const lacksTool = !after.decision.startsWith("DENY") && session?.tools.has(tool) === false;
      preview.changes.push({
        call_id: id,
        agent,
        tool,
        created_at: createdAt.toISOString(),
        denied_by_person,
        before,
        after,
        ...(lacksTool && { new_sessions_only: true }),
      });
    }
    await yieldToOthers();
  }
  preview.changes.sort((one, other) => Number(overridesDenial(other)) - Number(overridesDenial(one)));
  const unreached = await unreachedSessions(runtime, current.policy, proposed.policy);
  return unreached.length > 0 ? { ...preview, unreached } : preview;
}
