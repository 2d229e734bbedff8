import type { PartInput } from "@/lib/core/schema/part";
import type { AppActor, TokenActor } from "@/lib/server/actors/actor";
import type { Runtime } from "@/lib/server/store/runtime";
import { families, openSessionFor } from "./family";
import { familyStep, reviseFamily, storeParts } from "./family-step";

/** Returns how many of the parts were new. */
export function addParts(
  runtime: Runtime,
  actor: AppActor | TokenActor,
  { sessionId, parts }: { sessionId: string; parts: PartInput[] },
): Promise<number> {
  return familyStep(runtime, { actor, sessionId }, async (step, family) => {
    const session = openSessionFor(actor, family, sessionId, step);
    const staged = await storeParts(step, { family, session, inputs: parts, path: "/parts" });
    if (staged.rows.length > 0) {
      await reviseFamily(step, session.rootId);
      step.afterCommit(() => families(runtime).remember(staged.family));
    }
    return staged.rows.length;
  });
}
