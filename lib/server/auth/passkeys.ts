import { AppError, notFound } from "@/lib/core/errors";
import type { OwnPasskeys, Passkey, Shown } from "@/lib/core/schema/passkey";
import type { PersonActor } from "@/lib/server/actors/actor";
import type { Tx } from "@/lib/server/db/database";
import {
  announceChange,
  findPasskeys,
  type HeldPasskey,
  isAnchored,
  NOT_REMOVED,
  presentPasskey,
  removePasskeys,
} from "@/lib/server/passkeys/standing";
import { commit } from "@/lib/server/store/commit";
import type { Runtime } from "@/lib/server/store/runtime";
import { beginCheck, checkFor, passCheck } from "./passkey-checks";

/** Outlasts a weekend. Nothing ends a notice sooner but a second person, since an agent could do the rest. */
const NOTICE_MS = 4 * 86_400_000;

async function whomAdminConfirms(tx: Tx, hasConfirmed: boolean): Promise<OwnPasskeys["confirms"]> {
  if (hasConfirmed) return "anyone";
  return (await isAnchored(tx)) ? "nobody" : "self";
}

export async function ownPasskeys(runtime: Runtime, actor: PersonActor): Promise<OwnPasskeys> {
  const { prisma } = runtime.db;
  const isAdmin = actor.role === "admin";
  const own = await findPasskeys(prisma, { userId: actor.id, ...NOT_REMOVED });
  const unseen = { wasSeen: false, createdAt: { gt: new Date(Date.now() - NOTICE_MS) } };
  const notices = await findPasskeys(prisma, {
    OR: [
      { ...unseen, userId: actor.id },
      { ...unseen, isAnchor: true, userId: isAdmin ? undefined : actor.id },
      { status: { in: ["waiting", "restored"] }, user: isAdmin ? { disabledAt: null } : { id: actor.id } },
    ],
  });
  return {
    passkeys: own.map(presentPasskey),
    check: await checkFor(runtime, actor),
    confirms: isAdmin
      ? await whomAdminConfirms(
          prisma,
          own.some(({ status }) => status === "confirmed"),
        )
      : "nobody",
    notices: notices.map(presentPasskey),
  };
}

export async function listPasskeys({ db }: Runtime): Promise<Passkey[]> {
  return (await findPasskeys(db.prisma, NOT_REMOVED)).map(presentPasskey);
}

async function findPasskey(tx: Tx, actor: PersonActor, id: string): Promise<HeldPasskey> {
  const userId = actor.role === "admin" ? undefined : actor.id;
  const [passkey] = await findPasskeys(tx, { id, userId, ...NOT_REMOVED });
  if (!passkey) throw notFound("passkey");
  return passkey;
}

/** Lets a passkey approve. An admin's comes first, so no other ever approves while a password could still make one. */
export async function confirmPasskey(
  runtime: Runtime,
  actor: PersonActor,
  id: string,
  shown: Shown,
): Promise<void> {
  await findPasskey(runtime.db.prisma, actor, id);
  const verified = await beginCheck(runtime, actor, { purpose: "confirm", passkey_id: id }, shown);
  await commit(runtime, { actor, changesControl: true }, async (step) => {
    const confirms = await whomAdminConfirms(
      step.tx,
      (await passCheck(step, actor, verified)) === "confirmed",
    );
    const passkey = await findPasskey(step.tx, actor, id);
    const isOwn = passkey.userId === actor.id;
    if (confirms !== "anyone" && !(confirms === "self" && isOwn))
      throw new AppError("forbidden", "Only an admin whose own passkey is confirmed can confirm another.");
    if (passkey.status === "confirmed") throw new AppError("conflict", "This passkey is confirmed already.");
    await step.tx.passkey.update({
      where: { id },
      data: {
        status: "confirmed",
        isAnchor: passkey.user.role === "admin",
        wasSeen: !isOwn,
      },
    });
    await announceChange(step, "confirmed", passkey, verified && { passkey: verified.proof });
  });
}

/** An admin removes another's with no check, since that only takes rights away and a lost one is urgent. */
export async function removePasskey(
  runtime: Runtime,
  actor: PersonActor,
  id: string,
  shown: Shown,
): Promise<void> {
  const isOwn = (await findPasskey(runtime.db.prisma, actor, id)).userId === actor.id;
  const verified = isOwn
    ? await beginCheck(runtime, actor, { purpose: "remove", passkey_id: id }, shown)
    : undefined;
  await commit(runtime, { actor, changesControl: true }, async (step) => {
    if (isOwn) await passCheck(step, actor, verified);
    await removePasskeys(step, { id });
  });
}
