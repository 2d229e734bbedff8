import type { AppActor } from "@/lib/auth/actor";
import type { Runtime } from "@/lib/runtime";
import type { OpenedTurn, OpenTurn } from "@/lib/schema/session";
import { openSessionFor } from "./family";
import { familyStep, reviseFamily, storeParts } from "./family-step";
import { intentPart, intentStartJson, lifetimeEnd } from "./intent";

export function openTurn(
  runtime: Runtime,
  actor: AppActor,
  sessionId: string,
  input: OpenTurn,
): Promise<OpenedTurn> {
  return familyStep(runtime, { actor, sessionId }, async (step, family) => {
    const session = openSessionFor(actor, family, sessionId, step.now);
    const turn = session.turn + 1;
    const expiresAt = lifetimeEnd(step.now, session.ttlSeconds, family.sessions.get(session.parentId ?? ""));
    const intent = intentPart(session, turn, input);
    const resource = { type: "session", id: sessionId };
    step.audit({ action: "turn.opened", resource, sessionId, details: { turn, trigger: input.trigger } });
    await storeParts(step, { family, session, inputs: [], path: "", intent });
    await step.tx.session.updateMany({
      where: { id: sessionId },
      data: { turn, trigger: input.trigger, expiresAt, intentJson: intentStartJson(input) },
    });
    await reviseFamily(step, session.rootId);
    return { turn, part_id: intent.id, expires_at: expiresAt.toISOString() };
  });
}
