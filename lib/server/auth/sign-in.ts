import { v4 as uuid } from "uuid";
import { Email, type JsonObject, Label } from "@/lib/core/schema/common";
import type { Person } from "@/lib/core/schema/person";
import { ANONYMOUS } from "@/lib/server/actors/actor";
import { presentPerson } from "@/lib/server/actors/standing";
import type { User } from "@/lib/server/db/generated/client";
import { forgetSpentChallenges } from "@/lib/server/passkeys/challenges";
import { commit, type Step } from "@/lib/server/store/commit";
import type { Runtime } from "@/lib/server/store/runtime";
import { verifyPassword } from "./password";
import { forgetAttempts, takeAttempt, throttleBegan } from "./throttle";

export const SIGN_IN_SECONDS = 7 * 86_400;

type Method = "password" | "sso" | "recovery" | "passkey";

export type SignInResult =
  | { outcome: "signed_in"; signInId: string }
  | { outcome: "refused" }
  | { outcome: "slowed"; seconds: number };

/** Records a sign-in whose person is already proven, and returns the id that their cookie carries. */
export async function recordSignIn(step: Step, user: User | Person, method: Method): Promise<string> {
  const expiresAt = new Date(step.now.getTime() + SIGN_IN_SECONDS * 1000);
  const { id } = await step.tx.signIn.create({ data: { id: uuid(), userId: user.id, method, expiresAt } });
  step.auditAs(
    { type: "person", ...presentPerson(user) },
    { action: "person.signed_in", resource: { type: "person", id: user.id }, details: { method } },
  );
  return id;
}

export function recordRefusal(step: Step, personId: string | null, details: JsonObject): void {
  step.audit({
    action: "person.signed_in",
    resource: { type: "person", id: personId },
    result: "refused",
    details,
  });
}

export async function signIn(runtime: Runtime, typedEmail: string, password: string): Promise<SignInResult> {
  const { prisma } = runtime.db;
  const email = Email.pipe(Label).safeParse(typedEmail).data;
  if (!email || !runtime.settings.passwords) return { outcome: "refused" };
  const { seconds, isLastFree } = await takeAttempt(prisma, email);
  if (seconds) return { outcome: "slowed", seconds };

  const known = await prisma.user.findUnique({ where: { email } });
  const matches = await verifyPassword(password, known?.passwordHash);
  return commit(runtime, { actor: ANONYMOUS }, async (step) => {
    // Hashing takes long enough for a reset to land meanwhile.
    const user = await step.tx.user.findFirst({ where: { email, disabledAt: null } });
    if (!matches || !user || user.passwordHash !== known?.passwordHash) {
      recordRefusal(step, known?.id ?? null, { method: "password" });
      if (isLastFree) step.audit(throttleBegan(known?.id ?? null));
      return { outcome: "refused" };
    }
    await forgetAttempts(step.tx, email);
    return { outcome: "signed_in", signInId: await recordSignIn(step, user, "password") };
  });
}

export async function signOut(runtime: Runtime, id: string | undefined): Promise<void> {
  const row = id && (await runtime.db.prisma.signIn.findUnique({ where: { id }, include: { user: true } }));
  if (!row) return;
  await commit(runtime, { actor: { type: "person", ...presentPerson(row.user) } }, async (step) => {
    await step.tx.signIn.deleteMany({ where: { id: row.id } });
    step.audit({ action: "person.signed_out", resource: { type: "person", id: row.userId } });
    step.announce("control");
  });
}

/** Drops expired sign-ins and challenges, and lets failed attempts be forgotten. */
export async function forgetOldSignIns(runtime: Runtime): Promise<void> {
  const { prisma } = runtime.db;
  await prisma.signIn.deleteMany({ where: { expiresAt: { lt: new Date() } } });
  await forgetSpentChallenges(runtime);
  await prisma.signInThrottle.deleteMany({ where: { retryAt: { lt: new Date(Date.now() - 3_600_000) } } });
}
