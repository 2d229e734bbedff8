import { v7 as uuid } from "uuid";
import { AppError, assertUnchanged, fieldError, notFound } from "@/lib/core/errors";
import { type Account, type ChangePerson, MOST_GROUPS, type Person } from "@/lib/core/schema/person";
import type { PersonActor } from "@/lib/server/actors/actor";
import { presentAccount, presentPerson, statusOf } from "@/lib/server/actors/standing";
import { cancelCalls } from "@/lib/server/calls/close-calls";
import { endRevokedSessions } from "@/lib/server/calls/end-session";
import type { Settings } from "@/lib/server/config/settings";
import type { User } from "@/lib/server/db/generated/client";
import { commit, type Step } from "@/lib/server/store/commit";
import type { Runtime } from "@/lib/server/store/runtime";
import { isAdmin, revokeKeysOf } from "./key-owners";

type NewUser = Omit<Person, "id"> &
  Partial<Pick<User, "passwordHash" | "invitationHash" | "invitationEnds" | "oidcIssuer" | "oidcSubject">>;

export async function insertPerson(step: Step, person: NewUser): Promise<Person> {
  const [user] = await step.tx.user.createManyAndReturn({
    data: { ...person, id: uuid(), createdAt: step.now },
    skipDuplicates: true,
  });
  if (!user) throw fieldError("/email", "Someone with this address already has an account", "conflict");
  step.audit({
    action: "person.created",
    resource: { type: "person", id: user.id },
    details: { role: user.role, groups: user.groups },
  });
  step.announce("control");
  return presentPerson(user);
}

export async function findUser(step: Step, id: string): Promise<User> {
  const user = await step.tx.user.findUnique({ where: { id } });
  if (!user) throw notFound("person");
  return user;
}

export async function listPeople({ db, settings }: Runtime): Promise<Account[]> {
  const users = await db.prisma.user.findMany({ orderBy: { email: "asc" } });
  return users.map((user) => presentAccount(user, settings));
}

/** An invitation that nobody has accepted does not count: it may never be. */
async function assertAnotherAdmin(step: Step, settings: Settings, id: string): Promise<void> {
  const others = await step.tx.user.findMany({ where: { role: "admin", id: { not: id } } });
  if (others.some((other) => statusOf(other, settings) === "active")) return;
  throw new AppError("conflict", "This is the last active admin. Make someone else an admin first.");
}

function auditChanges(step: Step, before: User, after: User): void {
  const resource = { type: "person", id: after.id };
  const changed = (["name", "role", "groups"] as const).filter(
    (field) => JSON.stringify(before[field]) !== JSON.stringify(after[field]),
  );
  if (changed.length > 0) {
    const rights = ({ role, groups }: User): { role: string; groups: string[] } => ({ role, groups });
    step.audit({
      action: "person.changed",
      resource,
      details: { changed, was: rights(before), ...rights(after) },
    });
  }
  if (!before.disabledAt !== !after.disabledAt) {
    step.audit({ action: after.disabledAt ? "person.disabled" : "person.enabled", resource });
  }
}

function hasLessSay(before: User, after: User): boolean {
  const kept = new Set(after.groups.map((group) => group.toLowerCase()));
  const leftGroup = before.groups.some((group) => !kept.has(group.toLowerCase()));
  const isDemoted = after.role === "requester" && before.role !== "requester";
  return leftGroup || isDemoted || after.disabledAt !== null || after.role === "auditor";
}

async function revokeGrantsOf(step: Step, userId: string): Promise<void> {
  const grants = await step.tx.grant.updateManyAndReturn({
    where: { userId, revokedAt: null, expiresAt: { gt: step.now } },
    data: { revokedAt: step.now },
  });
  for (const { id, sessionId } of grants) {
    step.audit({ action: "grant.revoked", resource: { type: "grant", id }, sessionId });
    await cancelCalls(step, "grant_revoked", { sessionIds: [sessionId], grantId: id });
  }
  step.announce("calls");
}

function changedGroups(
  before: User,
  { groups = before.groups, add_groups = [], remove_groups = [] }: ChangePerson,
): string[] {
  const fold = (group: string): string => group.toLowerCase();
  const removed = new Set(remove_groups.map(fold));
  const kept = groups.filter((group) => !removed.has(fold(group)));
  const has = new Set(kept.map(fold));
  const after = [...kept, ...add_groups.filter((group) => !has.has(fold(group)))];
  if (after.length > MOST_GROUPS)
    throw fieldError("/add_groups", `A person can be in at most ${MOST_GROUPS} groups`);
  return after;
}

/** For a step that changes control. */
export async function applyChange(step: Step, before: User, change: ChangePerson): Promise<User> {
  const { id } = before;
  const { name, role, disabled, was, keep_keys = [] } = change;
  assertUnchanged("/role", { was: was?.role, is: before.role, wanted: role });
  assertUnchanged("/name", { was: was?.name, is: before.name, wanted: name });
  const data: Partial<User> = { name, role, groups: changedGroups(before, change) };
  if (disabled === false) data.disabledAt = null;
  if (disabled) {
    data.disabledAt = before.disabledAt ?? step.now;
    // Enabling them again must bring back neither a cookie nor a link.
    if (before.invitationEnds) Object.assign(data, { invitationHash: null, invitationEnds: step.now });
    await step.tx.signIn.deleteMany({ where: { userId: id } });
  }
  const after = await step.tx.user.update({ where: { id }, data });
  auditChanges(step, before, after);
  if (hasLessSay(before, after)) await revokeGrantsOf(step, id);
  if (isAdmin(before) && !isAdmin(after)) await revokeKeysOf(step, id, keep_keys);
  else if (keep_keys.length > 0) {
    const message = isAdmin(before)
      ? "Keys are kept only when an admin is disabled or given another role"
      : "This person is no longer an admin, so their keys have been revoked or kept already";
    throw fieldError("/keep_keys", message);
  }
  return after;
}

/** Takes the exclusive lock, so that every later step sees the change, and two admins cannot remove each other. */
export async function changePerson(
  runtime: Runtime,
  actor: PersonActor,
  id: string,
  change: ChangePerson,
): Promise<Account> {
  const after = await commit(runtime, { actor, changesControl: true }, async (step) => {
    const before = await findUser(step, id);
    // The actor is an admin as of this step, so only a change to themselves can leave none.
    if (id === actor.id && (change.disabled || (change.role ?? "admin") !== "admin")) {
      await assertAnotherAdmin(step, runtime.settings, id);
    }
    return applyChange(step, before, change);
  });
  await endRevokedSessions(runtime);
  return presentAccount(after, runtime.settings);
}
