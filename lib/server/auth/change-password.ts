import { AppError, fieldError } from "@/lib/core/errors";
import type { ChangePassword } from "@/lib/core/schema/person";
import type { PersonActor } from "@/lib/server/actors/actor";
import { commit } from "@/lib/server/store/commit";
import type { Runtime } from "@/lib/server/store/runtime";
import { assertPasswordsOn, hashPassword, verifyPassword } from "./password";
import { forgetAttempts, takeAttempt, throttleBegan } from "./throttle";

const WRONG = "That is not your current password.";

/** Returns the stored hash. Guesses here and at sign-in share one allowance; a wrong one is audited as `action`. */
export async function checkOwnPassword(
  runtime: Runtime,
  actor: PersonActor,
  password: string,
  { field, action }: { field: string; action: string },
): Promise<string | null> {
  const { prisma } = runtime.db;
  const { id, email } = actor;
  const { seconds, isLastFree } = await takeAttempt(prisma, email);
  if (seconds) {
    const message = `Too many failed attempts. Try again in ${seconds} s.`;
    throw new AppError("rate_limited", message, { retryAfterSeconds: seconds });
  }
  const { passwordHash } = await prisma.user.findUniqueOrThrow({ where: { id } });
  if (await verifyPassword(password, passwordHash)) {
    await forgetAttempts(prisma, email);
    return passwordHash;
  }
  await commit(runtime, { actor }, async (step) => {
    step.audit({ action, resource: { type: "person", id }, result: "refused" });
    if (isLastFree) step.audit(throttleBegan(id));
  });
  throw fieldError(field, WRONG);
}

export async function changePassword(
  runtime: Runtime,
  actor: PersonActor,
  input: ChangePassword,
): Promise<void> {
  assertPasswordsOn(runtime.settings);
  const { id } = actor;
  const [field, action] = ["/current_password", "person.password_changed"];
  const current = await checkOwnPassword(runtime, actor, input.current_password, { field, action });
  const passwordHash = await hashPassword(input.password);
  await commit(runtime, { actor, changesControl: true }, async (step) => {
    const { count } = await step.tx.user.updateMany({
      where: { id, passwordHash: current },
      data: { passwordHash },
    });
    if (count === 0) throw fieldError(field, WRONG);
    await step.tx.signIn.deleteMany({ where: { userId: id, id: { not: actor.signInId } } });
    step.audit({ action, resource: { type: "person", id } });
  });
}
