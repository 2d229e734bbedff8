// Which passkeys count, and for what.
import type { Passkey, PasskeyStatus } from "@/lib/core/schema/passkey";
import type { Tx } from "@/lib/server/db/database";
import type { Passkey as PasskeyRow, Prisma, User } from "@/lib/server/db/generated/client";
import type { Step } from "@/lib/server/store/commit";
import type { NewEvent } from "@/lib/server/store/event";
import { raiseAlert } from "./alerts";

export type HeldPasskey = PasskeyRow & { user: User };

export const NOT_REMOVED = { status: { not: "removed" } } satisfies Prisma.PasskeyWhereInput;

export function presentPasskey({ id, name, user, status, createdAt, lastUsedAt }: HeldPasskey): Passkey {
  return {
    id,
    name,
    holder: { id: user.id, name: user.name, email: user.email },
    status: status as PasskeyStatus,
    created_at: createdAt.toISOString(),
    last_used_at: lastUsedAt?.toISOString() ?? null,
  };
}

export function findPasskeys(tx: Tx, where: Prisma.PasskeyWhereInput): Promise<HeldPasskey[]> {
  return tx.passkey.findMany({ where, include: { user: true }, orderBy: { id: "asc" } });
}

/** The best passkeys that a person has. One of them must answer for any change to their passkeys. */
export async function vouchersOf(tx: Tx, userId: string): Promise<PasskeyRow[]> {
  const own = await findPasskeys(tx, { userId, status: { in: ["confirmed", "waiting"] } });
  const confirmed = own.filter(({ status }) => status === "confirmed");
  return confirmed.length > 0 ? confirmed : own;
}

/**
 * Whether an admin has had a confirmed passkey. From then on no password confirms one. Removed passkeys
 * count, or an admin's cookie could remove them all and start again.
 */
export async function isAnchored(tx: Tx): Promise<boolean> {
  return (await tx.passkey.count({ where: { isAnchor: true } })) > 0;
}

export function announceChange(
  step: Step,
  change: "added" | "confirmed" | "removed",
  { id, user }: HeldPasskey,
  details: NewEvent["details"] = {},
): Promise<void> {
  return raiseAlert(
    step,
    {
      action: `passkey.${change}`,
      resource: { type: "person", id: user.id },
      details: { passkey_id: id, ...details },
    },
    { change, passkey_id: id, person_id: user.id, email: user.email },
  );
}

/** For a step that changes control. What they signed no longer counts, unless it has run. */
export async function removePasskeys(step: Step, where: Prisma.PasskeyWhereInput): Promise<void> {
  for (const passkey of await findPasskeys(step.tx, { ...where, ...NOT_REMOVED })) {
    const { id, userId } = passkey;
    await step.tx.passkey.update({ where: { id }, data: { status: "removed" } });
    // Without its basis, a call's redemption counts the votes again.
    await step.tx.$executeRaw`
      UPDATE calls SET basis_json = NULL WHERE status = 'approved' AND decision = 'REQUIRE_HUMAN_APPROVAL'
        AND EXISTS (SELECT FROM votes WHERE call_id = calls.id AND passkey_id = ${id}::uuid)`;
    const own = step.actor.type === "person" ? step.actor.signInId : undefined;
    await step.tx.signIn.deleteMany({ where: { userId, method: "passkey", id: { not: own } } });
    step.announce("calls");
    await announceChange(step, "removed", passkey);
  }
}
