import { AppError } from "@/lib/core/errors";
import type { AcceptInvitation, CreatedPerson, CreatePerson, Person } from "@/lib/core/schema/person";
import { ANONYMOUS, type PersonActor } from "@/lib/server/actors/actor";
import { newCredential, sha256 } from "@/lib/server/actors/credentials";
import { presentPerson } from "@/lib/server/actors/standing";
import type { Settings } from "@/lib/server/config/settings";
import type { Prisma, User } from "@/lib/server/db/generated/client";
import { removePasskeys } from "@/lib/server/passkeys/standing";
import { commit, type Step } from "@/lib/server/store/commit";
import type { Runtime } from "@/lib/server/store/runtime";
import { assertPasswordsOn, hashPassword } from "./password";
import { findUser, insertPerson } from "./people";
import { forgetAttempts } from "./throttle";

const INVITATION_MS = 7 * 86_400_000;

export interface Invitation {
  url: string;
  stored: Pick<User, "invitationHash" | "invitationEnds">;
}

export function oneTimeLink(origin: string, prefix: string, lifeMs: number): Invitation {
  const token = newCredential(prefix);
  return {
    url: `${origin}/invitation?token=${token}`,
    stored: { invitationHash: sha256(token), invitationEnds: new Date(Date.now() + lifeMs) },
  };
}

/** Without passwords there is nothing to choose: the provider proves the address. */
function newInvitation({ url, passwords }: Settings): Invitation {
  const link = oneTimeLink(url, "cs_invitation_", INVITATION_MS);
  return passwords ? link : { url: `${url}/sign-in`, stored: { ...link.stored, invitationHash: null } };
}

export async function createPerson(
  runtime: Runtime,
  actor: PersonActor,
  { password, ...person }: CreatePerson,
): Promise<CreatedPerson> {
  if (password) assertPasswordsOn(runtime.settings);
  const invitation = newInvitation(runtime.settings);
  const access = password ? { passwordHash: await hashPassword(password) } : invitation.stored;
  const created = await commit(runtime, { actor }, (step) => insertPerson(step, { ...person, ...access }));
  return { ...created, invitation_url: password ? null : invitation.url };
}

/** Ends every way in that the person had, and leaves them this one. */
export async function startAfresh(step: Step, user: User, invitation: Invitation): Promise<void> {
  await step.tx.signIn.deleteMany({ where: { userId: user.id } });
  await removePasskeys(step, { userId: user.id });
  await step.tx.user.update({
    where: { id: user.id },
    data: {
      ...invitation.stored,
      passwordHash: null,
      oidcIssuer: null,
      oidcSubject: null,
      trustedUntil: null,
      wasReset: user.wasReset || user.passwordHash !== null || user.oidcSubject !== null,
    },
  });
}

export function inviteAgain(runtime: Runtime, actor: PersonActor, id: string): Promise<CreatedPerson> {
  return commit(runtime, { actor, changesControl: true }, async (step) => {
    if (id === actor.id) {
      throw new AppError("conflict", "This would sign you out. Change your password on your account page.");
    }
    const user = await findUser(step, id);
    if (user.disabledAt) throw new AppError("conflict", "This person is disabled. Enable them first.");
    const invitation = newInvitation(runtime.settings);
    await startAfresh(step, user, invitation);
    step.audit({ action: "person.invited_again", resource: { type: "person", id } });
    return { ...presentPerson(user), invitation_url: invitation.url };
  });
}

function holderOf(token: string, now: Date): Prisma.UserWhereInput {
  return { invitationHash: sha256(token), invitationEnds: { gt: now }, disabledAt: null };
}

/** Whose link this is; null if it does not work. Looking does not spend it. */
export function readLink({ db }: Runtime, token: string): Promise<Pick<User, "email" | "wasReset"> | null> {
  return db.prisma.user.findFirst({
    where: holderOf(token, new Date()),
    select: { email: true, wasReset: true },
  });
}

export async function spendLink(step: Step, token: string, passwordHash?: string): Promise<User | undefined> {
  const [user] = await step.tx.user.updateManyAndReturn({
    where: holderOf(token, step.now),
    data: { passwordHash, invitationHash: null, invitationEnds: null },
  });
  return user;
}

export async function acceptInvitation(runtime: Runtime, input: AcceptInvitation): Promise<Person> {
  assertPasswordsOn(runtime.settings);
  const passwordHash = await hashPassword(input.password);
  return commit(runtime, { actor: ANONYMOUS }, async (step) => {
    const user = await spendLink(step, input.token, passwordHash);
    if (!user) throw new AppError("forbidden", "This link is used or expired. Ask an admin for a new one.");
    await forgetAttempts(step.tx, user.email);
    step.audit({ action: "person.joined", resource: { type: "person", id: user.id } });
    step.announce("control");
    return presentPerson(user);
  });
}
