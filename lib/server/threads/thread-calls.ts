import { isAppError } from "@/lib/core/errors";
import type { NextStep, StartCall, ThreadCall } from "@/lib/core/schema/thread";
import type { AppActor } from "@/lib/server/actors/actor";
import { assertStillValid } from "@/lib/server/actors/key-index";
import { nextStep, type Standing, tryToRedeem } from "@/lib/server/calls/start-call";
import { keyAfter, type Submitted, submitCall } from "@/lib/server/calls/submit-call";
import type { Runtime } from "@/lib/server/store/runtime";
import { findEarlier, findHeld, identityOf, isSuperseded } from "./call-identity";
import { type Cursor, writeCursor } from "./cursor";
import { inThread } from "./join-thread";
import { historyParts, isFull, refusalPart, storeWhatFits } from "./pieces";
import { reportedParts, running, storeReports } from "./reports";

async function answer(
  runtime: Runtime,
  actor: AppActor,
  standing: Standing,
  sessionId: string | undefined,
): Promise<NextStep> {
  const step = await nextStep(runtime, actor, standing);
  const { call } = standing;
  if (!sessionId) return step;
  if (step.redemption && call.decision === "ALLOW") running(runtime).set(call.id, call);
  if (step.refusal) {
    await storeWhatFits(runtime, actor, sessionId, [refusalPart(call.tool, step.refusal.message)]).catch(
      (error) => {
        // Without its mark, the refusal only comes back as untrusted text.
        if (!isAppError(error)) throw error;
      },
    );
  }
  return { ...step, session_id: sessionId };
}

async function findOrSubmit(
  runtime: Runtime,
  actor: AppActor,
  input: ThreadCall,
  cursor: Cursor,
): Promise<Submitted> {
  const { call, facts, suspends, redeem, loads, reports } = input;
  const sessionId = cursor.session;
  const isRead = runtime.control.cached.policy.tools.get(call.tool)?.effect === "read";
  const identity = identityOf(actor, input, cursor, isRead);
  // Results come first, so that their copies in the history are passed over.
  const results = reportedParts(
    runtime,
    reports.filter(({ session_id }) => session_id === sessionId),
  );
  let provenance = [...results, ...historyParts(input)];
  const storeParts = async (): Promise<void> => {
    await storeWhatFits(runtime, actor, sessionId, provenance);
    provenance = [];
  };
  const submit = (idempotencyKey: string): Promise<Submitted> =>
    submitCall(runtime, {
      actor,
      sessionId,
      idempotencyKey,
      tool: call.tool,
      args: call.args,
      facts,
      suspends,
      provenance,
      redeem: loads ? undefined : redeem,
      toolCall: identity.toolCall,
      findHeld: (tx, id) => findHeld(tx, identity, id),
    }).catch(async (error) => {
      if (!isFull(error) || provenance.length === 0) throw error;
      await storeParts();
      return submit(idempotencyKey);
    });

  await storeReports(runtime, actor, reports, sessionId);
  const earlier = cursor.looksBack && (await findEarlier(runtime.db.prisma, actor, input, cursor, identity));
  // Such an answer may follow no commit, which would have checked the key.
  if (earlier) assertStillValid(actor, await runtime.control.fresh());
  let found = earlier ? { call: earlier, replayed: true } : await submit(identity.key);
  if (earlier && isSuperseded(found, identity, redeem)) found = await submit(identity.key);
  for (
    const passed = new Set<string>();
    isSuperseded(found, identity, redeem) && !passed.has(found.call.id);
  ) {
    passed.add(found.call.id);
    found = await submit(keyAfter(found.call));
  }
  // A replay stores nothing, and the cursor will say that these are stored.
  if (found.replayed) await storeParts();
  return found;
}

/** Records what is new in a thread, and submits the model's tool call unless it is there already. */
export function submitThreadCall(runtime: Runtime, actor: AppActor, input: ThreadCall): Promise<NextStep> {
  return inThread(runtime, actor, input, async (cursor) => {
    const { redeem, loads } = input;
    let standing: Standing = await findOrSubmit(runtime, actor, input, cursor);
    const { id, status, redemptionKey, argsDigest, factsDigest } = standing.call;
    const isDue = !standing.redemption && (status === "approved" || redemptionKey === redeem);
    if (isDue && !loads && factsDigest === null)
      standing = await tryToRedeem(runtime, actor, id, {
        redeem,
        args_digest: argsDigest,
        args: input.call.args,
      });
    return { ...(await answer(runtime, actor, standing, cursor.session)), cursor: writeCursor(cursor) };
  });
}

export async function startCall(
  runtime: Runtime,
  actor: AppActor,
  id: string,
  input: StartCall,
): Promise<NextStep> {
  return answer(runtime, actor, await tryToRedeem(runtime, actor, id, input), input.session_id);
}
