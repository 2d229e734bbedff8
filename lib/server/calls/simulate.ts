import { setImmediate as yieldToOthers } from "node:timers/promises";
import { MAX as MAX_UUID, v7 as uuid } from "uuid";
import { fieldError } from "@/lib/core/errors";
import type { CompiledPolicy } from "@/lib/core/gate/compiled-policy";
import { decide } from "@/lib/core/gate/decide";
import type { UsableGrant } from "@/lib/core/gate/grants";
import type { Verdict } from "@/lib/core/gate/types";
import { compilePolicy } from "@/lib/core/policy/compile";
import { assertSound } from "@/lib/core/policy/find-problems";
import type { Reason } from "@/lib/core/schema/call";
import type { Policy } from "@/lib/core/schema/policy";
import {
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
import type { Family, Session } from "@/lib/server/sessions/family";
import { isClean } from "@/lib/server/sessions/family";
import { families } from "@/lib/server/sessions/family-cache";
import { intentPart } from "@/lib/server/sessions/intent";
import { stageParts } from "@/lib/server/sessions/stage-parts";
import type { Control } from "@/lib/server/store/control";
import type { Runtime } from "@/lib/server/store/runtime";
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

const MASKED = {
  code: "masked",
  message:
    "Sensitive data in this call was masked when it was refused, so no policy can be shown to allow it.",
};

export function compileDraft(policy: Policy): CompiledPolicy {
  assertSound(policy);
  return compilePolicy(policy, -1);
}

/** A call put to the gate for an admin to look at, with the limits as they stood at `decidedAt`. */
async function tryOut(
  runtime: Runtime,
  view: View,
  totals: ImaginedTotals,
  call: CallToJudge & Spender & { id: string },
  { grants, dataReasons }: { grants: UsableGrant[]; dataReasons?: Reason[] },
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

async function replay(
  runtime: Runtime,
  control: Control,
  totals: ImaginedTotals,
  stored: CallRow,
): ReturnType<typeof tryOut> {
  const call = await shownCall(runtime, stored);
  const tx = runtime.db.prisma;
  const { reasons, masked } = recordOf(call);
  const view = { control, family: await familyForReplay(runtime, call), now: call.createdAt };
  // The detectors would find nothing in what is left of a masked call.
  const dataReasons = isAltered({ masked })
    ? [...((call.would ?? call.decision) === "DENY_DATA" ? reasons : []), MASKED]
    : undefined;
  const past = { grants: await grantsBehind(tx, call), dataReasons };
  return tryOut(runtime, view, totals, asSubmitted(call), past);
}

async function imagine(runtime: Runtime, control: Control, call: ImaginedCall): ReturnType<typeof tryOut> {
  const { agent, tool, args, principal, trigger } = call;
  const { policy } = control;
  const [tx, now, id] = [runtime.db.prisma, new Date(), uuid()];
  const spender = { rootId: id, agent, principalId: principal.id, tenant: principal.tenant ?? null };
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
    clean: isClean(family),
  };
  const totals = new ImaginedTotals(tx, control, now);
  const past = { grants: [] };
  return tryOut(
    runtime,
    { control, family, now },
    totals,
    { ...imagined, argsJson: JSON.stringify(args) },
    past,
  );
}

/** One call's way through the gate. Nothing is stored. */
export async function explainCall(runtime: Runtime, actor: AdminActor, input: Explain): Promise<Explanation> {
  const { prisma } = runtime.db;
  const current = await runtime.control.fresh();
  const control = input.policy ? { ...current, policy: compileDraft(input.policy) } : current;
  let tried: Awaited<ReturnType<typeof tryOut>>;
  if (input.call && !input.call_id) tried = await imagine(runtime, control, input.call);
  else if (input.call_id && !input.call && actor.type === "person") {
    const call = await findCall(prisma, actor, input.call_id);
    tried = await replay(runtime, control, new ImaginedTotals(prisma, control, call.createdAt), call);
  } else throw fieldError("/call", "Give either `call` or, as a signed-in admin, `call_id`");

  const { decision, reasons, destinations, requirements, waivedBy } = tried.verdict;
  const steps = GateStage.options.map(
    (stage) =>
      tried.steps.find((step) => step.stage === stage) ?? { stage, result: "skipped" as const, reasons: [] },
  );
  const { trace } = await traceOf(runtime, tried.examined);
  const { waivers } = tried.examined.findings;
  return { decision, waived_by: waivedBy, waivers, reasons, steps, destinations, requirements, trace };
}

/** A call that is refused either way fares the same, whichever check refuses it. */
function fateOf({ decision, requirements }: Preview["changes"][number]["after"]): string {
  return decision.startsWith("DENY") ? "refused" : JSON.stringify([decision, requirements]);
}

/** Replays recent calls under the draft and under the policy in force, both with no kill switch. */
export async function previewPolicy(runtime: Runtime, draft: Policy, limit: number): Promise<Preview> {
  const current = { ...(await runtime.control.fresh()), killSwitches: [] };
  const proposed = { ...current, policy: compileDraft(draft) };
  const { prisma } = runtime.db;
  const recent = await prisma.call.findMany({
    where: { erased: null },
    select: { id: true, createdAt: true },
    orderBy: { id: "desc" },
    take: limit,
  });
  const earliest = new Date(Math.min(Date.now(), ...recent.map(({ createdAt }) => createdAt.getTime())));
  const totals = new ImaginedTotals(prisma, current, earliest);
  const stopAt = performance.now() + PREVIEW_MS;
  const preview: Preview = { replayed: 0, changes: [] };
  for (const { id } of recent) {
    if (performance.now() > stopAt) break;
    const call = await prisma.call.findUniqueOrThrow({ where: { id } });
    const answerUnder = async (control: Control): Promise<Preview["changes"][number]["after"]> => {
      const { decision, reasons, requirements } = (await replay(runtime, control, totals, call)).verdict;
      return { decision, reasons, requirements };
    };
    const [before, after] = [await answerUnder(current), await answerUnder(proposed)];
    preview.replayed++;
    if (fateOf(before) !== fateOf(after)) {
      const { agent, tool, createdAt } = call;
      preview.changes.push({ call_id: id, agent, tool, created_at: createdAt.toISOString(), before, after });
    }
    await yieldToOthers();
  }
  return preview;
}
