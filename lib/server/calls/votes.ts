import type { Approver } from "@/lib/core/gate/requirements";
import type { Vote } from "@/lib/core/schema/call";
import { presentPerson } from "@/lib/server/actors/standing";
import type { Tx } from "@/lib/server/db/database";
import type { Call as CallRow } from "@/lib/server/db/generated/client";

/** The people who approved the arguments that the call has now. */
export async function approversOf(tx: Tx, call: CallRow): Promise<Approver[]> {
  const votes = await tx.vote.findMany({
    where: { callId: call.id, argsDigest: call.argsDigest, decision: "approve", user: { disabledAt: null } },
    select: { user: true, passkey: { select: { status: true } } },
  });
  return votes.map(({ user, passkey }) => ({
    ...presentPerson(user),
    passkey: passkey?.status === "confirmed",
  }));
}

export const PERSON_FIELDS = { id: true, name: true, email: true } as const;

/** The votes on the arguments that each call has now, oldest first. */
export async function votesByCall(
  tx: Tx,
  calls: Pick<CallRow, "id" | "argsDigest">[],
): Promise<Map<string, Vote[]>> {
  const digests = new Map(calls.map((call) => [call.id, call.argsDigest]));
  const rows = await tx.vote.findMany({
    where: { callId: { in: [...digests.keys()] } },
    include: { user: { select: PERSON_FIELDS }, passkey: { select: { status: true } } },
    orderBy: { createdAt: "asc" },
  });
  const votes = new Map<string, Vote[]>(calls.map((call) => [call.id, []]));
  for (const row of rows) {
    if (row.argsDigest !== digests.get(row.callId)) continue;
    votes.get(row.callId)?.push({
      person: row.user,
      decision: row.decision as Vote["decision"],
      comment: row.comment,
      passkey: row.passkey && (row.passkey.status === "removed" ? "removed" : "used"),
      created_at: row.createdAt.toISOString(),
    });
  }
  return votes;
}

export async function listVotes(tx: Tx, call: CallRow): Promise<Vote[]> {
  return (await votesByCall(tx, [call])).get(call.id) ?? [];
}
