import { type Actor, canSee } from "@/lib/auth/actor";
import type { Tx } from "@/lib/db/database";
import type { Call as CallRow } from "@/lib/db/generated/client";
import { notFound } from "@/lib/errors";

export async function findCall(tx: Tx, actor: Actor, id: string): Promise<CallRow> {
  const call = await tx.call.findUnique({ where: { id } });
  if (!call || !canSee(actor, { id: call.sessionId, agent: call.agent, principalId: call.principalId }))
    throw notFound("call");
  return call;
}
