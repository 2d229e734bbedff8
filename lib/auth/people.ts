import { v7 as uuid } from "uuid";
import type { User } from "@/lib/db/generated/client";
import { AppError, fieldError } from "@/lib/errors";
import type { Runtime } from "@/lib/runtime";
import type { AcceptInvitation, CreatedPerson, CreatePerson, Person, Role } from "@/lib/schema/person";
import { commit, type Step } from "@/lib/store/commit";
import { ANONYMOUS, type PersonActor } from "./actor";
import { newCredential, sha256 } from "./credentials";
import { hashPassword } from "./password";

const INVITATION_MS = 7 * 86_400_000;

export function presentPerson(user: User): Person {
  return { id: user.id, email: user.email, name: user.name, role: user.role as Role, groups: user.groups };
}

type NewUser = Omit<Person, "id"> & Partial<Pick<User, "passwordHash" | "invitationHash" | "invitationEnds">>;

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
  return presentPerson(user);
}

export async function createPerson(
  runtime: Runtime,
  actor: PersonActor,
  { password, ...person }: CreatePerson,
): Promise<CreatedPerson> {
  const token = newCredential("cs_invitation_");
  const access = password
    ? { passwordHash: await hashPassword(password) }
    : { invitationHash: sha256(token), invitationEnds: new Date(Date.now() + INVITATION_MS) };
  const created = await commit(runtime, { actor }, (step) => insertPerson(step, { ...person, ...access }));
  return {
    ...created,
    invitation_url: password ? null : `${runtime.settings.url}/invitation?token=${token}`,
  };
}

export async function acceptInvitation(runtime: Runtime, input: AcceptInvitation): Promise<Person> {
  const passwordHash = await hashPassword(input.password);
  return commit(runtime, { actor: ANONYMOUS }, async (step) => {
    const [user] = await step.tx.user.updateManyAndReturn({
      where: { invitationHash: sha256(input.token), invitationEnds: { gt: step.now }, disabledAt: null },
      data: { passwordHash, invitationHash: null, invitationEnds: null },
    });
    if (!user)
      throw new AppError("forbidden", "This invitation is used or expired. Ask an admin for a new one.");
    step.audit({ action: "person.joined", resource: { type: "person", id: user.id } });
    return presentPerson(user);
  });
}
