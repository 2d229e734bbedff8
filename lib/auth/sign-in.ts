import { v4 as uuid } from "uuid";
import type { Runtime } from "@/lib/runtime";
import { Email, Label } from "@/lib/schema/common";
import type { Person } from "@/lib/schema/person";
import { commit } from "@/lib/store/commit";
import { ANONYMOUS } from "./actor";
import { sha256 } from "./credentials";
import { verifyPassword } from "./password";
import { presentPerson } from "./people";

export const SIGN_IN_SECONDS = 7 * 86_400;
const FREE_ATTEMPTS = 5;
const LONGEST_DELAY_SECONDS = 60;

export type SignInResult =
  | { outcome: "signed_in"; person: Person; signInId: string }
  | { outcome: "refused" }
  | { outcome: "slowed"; seconds: number };

/**
 * Counts the attempt before the password is checked, in one statement, so that parallel guesses and several
 * replicas share one allowance. Returns the seconds left to wait, or 0.
 */
async function takeAttempt(runtime: Runtime, emailHash: string): Promise<number> {
  const { prisma } = runtime.db;
  const taken = await prisma.$executeRaw`
    INSERT INTO sign_in_throttles AS t (email_hash, attempts, retry_at) VALUES (${emailHash}, 1, 'epoch')
    ON CONFLICT (email_hash) DO UPDATE SET
      attempts = t.attempts + 1,
      retry_at = CASE WHEN t.attempts + 1 < ${FREE_ATTEMPTS} THEN 'epoch' ELSE now() + make_interval(
        secs => least(2 ^ least(t.attempts + 3 - ${FREE_ATTEMPTS}, 10), ${LONGEST_DELAY_SECONDS})) END
    WHERE t.retry_at <= now()`;
  if (taken) return 0;
  const throttle = await prisma.signInThrottle.findUnique({ where: { emailHash } });
  return Math.max(1, Math.ceil(((throttle?.retryAt.getTime() ?? 0) - Date.now()) / 1000));
}

/** Records a sign-in whose person is already proven, and returns the id that their cookie carries. */
export function startSignIn(runtime: Runtime, person: Person, method: string): Promise<string> {
  return commit(runtime, { actor: { type: "person", ...person } }, async (step) => {
    const expiresAt = new Date(step.now.getTime() + SIGN_IN_SECONDS * 1000);
    const { id } = await step.tx.signIn.create({ data: { id: uuid(), userId: person.id, expiresAt } });
    step.audit({
      action: "person.signed_in",
      resource: { type: "person", id: person.id },
      details: { method },
    });
    return id;
  });
}

export async function signIn(runtime: Runtime, typedEmail: string, password: string): Promise<SignInResult> {
  const { prisma } = runtime.db;
  const email = Email.pipe(Label).safeParse(typedEmail).data;
  if (!email) return { outcome: "refused" };
  const emailHash = sha256(email);
  const seconds = await takeAttempt(runtime, emailHash);
  if (seconds) return { outcome: "slowed", seconds };

  const user = await prisma.user.findUnique({ where: { email } });
  if (!(await verifyPassword(password, user?.passwordHash)) || !user || user.disabledAt) {
    await commit(runtime, { actor: ANONYMOUS }, async (step) => {
      const resource = { type: "person", id: user?.id ?? null };
      step.audit({ action: "person.signed_in", resource, result: "refused" });
    });
    return { outcome: "refused" };
  }
  await prisma.signInThrottle.deleteMany({ where: { emailHash } });
  const person = presentPerson(user);
  return { outcome: "signed_in", person, signInId: await startSignIn(runtime, person, "password") };
}

export async function signOut(runtime: Runtime, signInId: string): Promise<void> {
  const row = await runtime.db.prisma.signIn.findUnique({ where: { id: signInId }, include: { user: true } });
  if (!row) return;
  await commit(runtime, { actor: { type: "person", ...presentPerson(row.user) } }, async (step) => {
    await step.tx.signIn.deleteMany({ where: { id: signInId } });
    step.audit({ action: "person.signed_out", resource: { type: "person", id: row.userId } });
  });
}

/** Drops expired sign-ins, and lets failed attempts be forgotten. */
export async function forgetOldSignIns(runtime: Runtime): Promise<void> {
  const { prisma } = runtime.db;
  await prisma.signIn.deleteMany({ where: { expiresAt: { lt: new Date() } } });
  await prisma.signInThrottle.deleteMany({ where: { retryAt: { lt: new Date(Date.now() - 3_600_000) } } });
}
