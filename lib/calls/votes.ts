import { presentPerson } from "@/lib/auth/standing";
import type { Tx } from "@/lib/db/database";
import type { Call as CallRow } from "@/lib/db/generated/client";
import type { Vote } from "@/lib/schema/call";
import type { Person } from "@/lib/schema/person";

/** The people who approved the arguments that the call has now. */
export async function approversOf(tx: Tx, call: CallRow): Promise<Person[]> {
  const votes = await tx.vote.findMany({
    where: { callId: call.id, argsDigest: call.argsDigest, decision: "approve", user: { disabledAt: null } },
    select: { user: true },
  });
  return votes.map((vote) => presentPerson(vote.user));
}

export async function listVotes(tx: Tx, call: CallRow): Promise<Vote[]> {
  const votes = await tx.vote.findMany({
    where: { callId: call.id, argsDigest: call.argsDigest },
    include: { user: { select: { id: true, name: true, email: true } } },
    orderBy: { createdAt: "asc" },
  });
  return votes.map((vote) => ({
    person: vote.user,
    decision: vote.decision as Vote["decision"],
    comment: vote.comment,
    created_at: vote.createdAt.toISOString(),
  }));
}
