import { AppError } from "@/lib/core/errors";
import type { Account, Person, Role } from "@/lib/core/schema/person";
import type { Settings } from "@/lib/server/config/settings";
import type { Tx } from "@/lib/server/db/database";
import type { User } from "@/lib/server/db/generated/client";
import type { Actor } from "./actor";

export function presentPerson(user: Pick<User, keyof Person>): Person {
  return { id: user.id, email: user.email, name: user.name, role: user.role as Role, groups: user.groups };
}

/** The ways in that this person has set up and that the server still offers. */
export function waysIn(user: User, settings: Settings): Account["signs_in_with"] {
  const ways: Account["signs_in_with"] = [];
  if (settings.passwords && user.passwordHash) ways.push("password");
  if (settings.oidc && user.oidcIssuer === settings.oidc.issuer) ways.push("sso");
  return ways;
}

export function statusOf(user: User, settings: Settings): Account["status"] {
  if (user.disabledAt) return "disabled";
  if (waysIn(user, settings).length > 0) return "active";
  return user.invitationEnds && user.invitationEnds <= new Date() ? "expired" : "invited";
}

export function presentAccount(user: User, settings: Settings): Account {
  return { ...presentPerson(user), status: statusOf(user, settings), signs_in_with: waysIn(user, settings) };
}

/** Why a person who was let in earlier may not go on; null if they may, and for any other actor. */
export async function lapseOf(tx: Tx, actor: Actor): Promise<AppError | null> {
  if (actor.type !== "person") return null;
  const signedIn = actor.signInId && {
    signIns: { some: { id: actor.signInId, expiresAt: { gt: new Date() } } },
  };
  const user = await tx.user.findFirst({ where: { id: actor.id, disabledAt: null, ...signedIn } });
  if (!user) return new AppError("unauthenticated", "Your sign-in has ended. Sign in again.");
  if (user.role === actor.role && actor.groups.every((group) => user.groups.includes(group))) return null;
  return new AppError("forbidden", "Your role or groups have just changed. Reload the page.");
}

export async function assertStanding(tx: Tx, actor: Actor): Promise<void> {
  const lapse = await lapseOf(tx, actor);
  if (lapse) throw lapse;
}
