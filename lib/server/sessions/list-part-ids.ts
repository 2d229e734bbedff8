import type { AppActor } from "@/lib/server/actors/actor";
import type { Runtime } from "@/lib/server/store/runtime";
import { sessionFor } from "./family";
import { families } from "./family-cache";

/** Lets a process that takes a session over send only what is new. The agent's ids could pose as the host's, so they stay out. */
export async function listPartIds(runtime: Runtime, actor: AppActor, sessionId: string): Promise<string[]> {
  const { prisma } = runtime.db;
  const family = await families(runtime).load(prisma, await families(runtime).rootOf(prisma, sessionId));
  const { id } = sessionFor(actor, family, sessionId);
  return family.parts.flatMap(({ sessionId: owner, prepared: { part } }) =>
    owner === id && part.supplied_by === "host" ? part.id : [],
  );
}
