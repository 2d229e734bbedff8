import type { AppActor, TokenActor } from "@/lib/server/actors/actor";
import type { Runtime } from "@/lib/server/store/runtime";
import { openSessionFor } from "./family";
import { families } from "./family-cache";
import { familyStep, reviseFamily, storeParts } from "./family-step";
import type { NewPart } from "./stage-parts";

/** Returns how many of the parts were new. */
export function addParts(
  runtime: Runtime,
  actor: AppActor | TokenActor,
  { sessionId, parts, path = "/parts" }: { sessionId: string; parts: NewPart[]; path?: string },
): Promise<number> {
  return familyStep(runtime, { actor, sessionId, ignoresControl: true }, async (step, family) => {
    const session = openSessionFor(actor, family, sessionId, step);
    const staged = await storeParts(step, { family, session, inputs: parts, path });
    if (staged.rows.length > 0) {
      await reviseFamily(step, session.rootId);
      step.afterCommit(() => families(runtime).remember(staged.family));
    }
    return staged.rows.length;
  });
}
