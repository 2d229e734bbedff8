import { setImmediate as yieldToOthers } from "node:timers/promises";
import { v7 as uuid } from "uuid";
import { fieldError } from "@/lib/core/errors";
import type { CompiledPolicy } from "@/lib/core/gate/compiled-policy";
import { NO_HISTORY } from "@/lib/core/gate/types";
import { compilePolicy } from "@/lib/core/policy/compile";
import { assertSound } from "@/lib/core/policy/find-problems";
import type { Policy } from "@/lib/core/schema/policy";
import {
  type Explain,
  type Explanation,
  GateStage,
  type ImaginedCall,
  type Preview,
} from "@/lib/core/schema/simulation";
import { type AdminActor, SYSTEM } from "@/lib/server/actors/actor";
import type { Call as CallRow } from "@/lib/server/db/generated/client";
import type { Family, Session } from "@/lib/server/sessions/family";
import { families } from "@/lib/server/sessions/family";
import { intentPart } from "@/lib/server/sessions/intent";
import { stageParts } from "@/lib/server/sessions/stage-parts";
import type { Control } from "@/lib/server/store/control";
import type { Runtime } from "@/lib/server/store/runtime";
import { whenWarm } from "@/lib/server/store/when-warm";
import { findCall } from "./find-call";
import { type Judgement, judge } from "./judge";
import { limitTotals } from "./limit-totals";
import { recordOf } from "./record";
import { rejudge } from "./rejudge";

/** A preview answers with what it has replayed by then. */
const PREVIEW_MS = 8000;

function compileDraft(policy: Policy): CompiledPolicy {
  assertSound(policy);
  return compilePolicy(policy, -1);
}

/** As if the call's session had been opened under this policy, unless the host itself withheld the tool. */
async function replay(runtime: Runtime, control: Control, call: CallRow): Promise<Judgement> {
  const tx = runtime.db.prisma;
  const family = await families(runtime).holding(tx, call);
  const sessions = new Map(family.sessions);
  const session = sessions.get(call.sessionId);
  const wasWithheld = recordOf(call).reasons.some((reason) => reason.code === "tool_not_in_session");
  if (session && !wasWithheld) sessions.set(session.id, { ...session, tools: new Set([call.tool]) });
  return whenWarm(() =>
    rejudge(
      { tx, control, now: call.createdAt },
      { ...family, sessions },
      { ...call, decidedAt: call.createdAt },
    ),
  );
}

async function imagine(runtime: Runtime, control: Control, call: ImaginedCall): Promise<Judgement> {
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
  const totals = await limitTotals(tx, policy.tools.get(tool)?.limits() ?? [], spender, { now });
  const subject = { sessionId: id, tool, args, turn: 1, trigger, partsHeld: family.parts.length };
  return whenWarm(() => judge({ control, now }, family, subject, { ...NO_HISTORY, totals }));
}

/** One call's way through the gate. Nothing is stored. */
export async function explainCall(runtime: Runtime, actor: AdminActor, input: Explain): Promise<Explanation> {
  const current = await runtime.control.fresh();
  const control = input.policy ? { ...current, policy: compileDraft(input.policy) } : current;
  let judged: Judgement;
  if (input.call && !input.call_id) judged = await imagine(runtime, control, input.call);
  else if (input.call_id && !input.call && actor.type === "person") {
    judged = await replay(runtime, control, await findCall(runtime.db.prisma, actor, input.call_id));
  } else throw fieldError("/call", "Give either `call` or, as a signed-in admin, `call_id`");

  const { decision, reasons, destinations, requirements } = judged.verdict;
  const steps = GateStage.options.map(
    (stage) =>
      judged.steps.find((step) => step.stage === stage) ?? { stage, result: "skipped" as const, reasons: [] },
  );
  const { trace } = await whenWarm(judged.analyze);
  return { decision, reasons, steps, destinations, requirements, trace };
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
    select: { id: true },
    orderBy: { id: "desc" },
    take: limit,
  });
  const stopAt = Date.now() + PREVIEW_MS;
  const preview: Preview = { replayed: 0, changes: [] };
  for (const where of recent) {
    if (Date.now() > stopAt) break;
    const call = await prisma.call.findUniqueOrThrow({ where });
    const answerUnder = async (control: Control): Promise<Preview["changes"][number]["after"]> => {
      const { decision, reasons, requirements } = (await replay(runtime, control, call)).verdict;
      return { decision, reasons, requirements };
    };
    const [before, after] = [await answerUnder(current), await answerUnder(proposed)];
    preview.replayed++;
    if (fateOf(before) !== fateOf(after)) {
      const { id, agent, tool, createdAt } = call;
      preview.changes.push({ call_id: id, agent, tool, created_at: createdAt.toISOString(), before, after });
    }
    await yieldToOthers();
  }
  return preview;
}
