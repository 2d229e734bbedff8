import type { OpenedTurn, OpenTurn } from "@/lib/core/schema/session";
import type { AppActor } from "@/lib/server/actors/actor";
import type { Step } from "@/lib/server/store/commit";
import type { Runtime } from "@/lib/server/store/runtime";
import { type Family, openSessionFor, type Session } from "./family";
import { familyStep, reviseFamily, storeParts } from "./family-step";
import { intentPart, intentStartJson, lifetimeEnd } from "./intent";

/** Starts a turn unless the session has had this `intent_id`. Returns both as they now are; the caller revises. */
export async function startTurn(
  step: Step,
  family: Family,
  session: Session,
  input: OpenTurn,
): Promise<{ family: Family; session: Session }> {
  const { id } = session;
  const isKnown = (held: Family["parts"][number]): boolean =>
    held.sessionId === id && held.prepared.part.intent_id === input.intent_id;
  if (input.intent_id && family.parts.some(isKnown)) return { family, session };

  const end = lifetimeEnd(step.now, session.ttlSeconds, family.sessions.get(session.parentId ?? ""));
  // A held call may have prolonged it further.
  const isProlonged = session.tokensExpireAt !== null && session.expiresAt > end;
  const changes = {
    turn: session.turn + 1,
    trigger: input.trigger,
    expiresAt: isProlonged ? session.expiresAt : end,
    tokensExpireAt: isProlonged ? end : null,
  };
  const details = { turn: changes.turn, trigger: input.trigger };
  step.audit({ action: "turn.opened", resource: { type: "session", id }, sessionId: id, details });
  const intent = intentPart(session, changes.turn, input);
  const staged = await storeParts(step, { family, session, inputs: [], path: "", intent });
  await step.tx.session.updateMany({
    where: { id },
    data: { ...changes, intentJson: intentStartJson(input) },
  });
  const renewed = { ...session, ...changes };
  return {
    family: { ...staged.family, root: id === family.root.id ? renewed : family.root },
    session: renewed,
  };
}

export function openTurn(
  runtime: Runtime,
  actor: AppActor,
  sessionId: string,
  input: OpenTurn,
): Promise<OpenedTurn> {
  return familyStep(runtime, { actor, sessionId, ignoresControl: true }, async (step, family) => {
    const { session } = await startTurn(step, family, openSessionFor(actor, family, sessionId, step), input);
    await reviseFamily(step, session.rootId);
    const { turn, expiresAt } = session;
    return { turn, part_id: intentPart(session, turn, input).id, expires_at: expiresAt.toISOString() };
  });
}
