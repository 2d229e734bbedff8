import { notFound } from "@/lib/core/errors";
import { type Actor, canSee } from "@/lib/server/actors/actor";
import type { Tx } from "@/lib/server/db/database";
import type { Call as CallRow } from "@/lib/server/db/generated/client";
import { mayRead } from "./need-to-know";

export async function findCall(tx: Tx, actor: Actor, id: string): Promise<CallRow> {
  const call = await tx.call.findUnique({ where: { id } });
  if (!call || !canSee(actor, { id: call.sessionId, agent: call.agent, principalId: call.principalId }))
    throw notFound("call");
  if (!(await mayRead(tx, actor, id))) throw notFound("call");
  return call;
}
