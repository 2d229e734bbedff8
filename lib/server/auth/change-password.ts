import { AppError, fieldError } from "@/lib/core/errors";
import type { ChangePassword } from "@/lib/core/schema/person";
import type { PersonActor } from "@/lib/server/actors/actor";
import { commit } from "@/lib/server/store/commit";
import type { Runtime } from "@/lib/server/store/runtime";
import { assertPasswordsOn, hashPassword, verifyPassword } from "./password";
import { forgetAttempts, takeAttempt, throttleBegan } from "./throttle";

/** Guesses here and at sign-in share one allowance. */
export async function changePassword(
  runtime: Runtime,
  actor: PersonActor,
  input: ChangePassword,
): Promise<void> {
  assertPasswordsOn(runtime.settings);
  const { prisma } = runtime.db;
  const { id, email } = actor;
  const { seconds, isLastFree } = await takeAttempt(prisma, email);
  if (seconds) {
    const message = `Too many failed attempts. Try again in ${seconds} s.`;
    throw new AppError("rate_limited", message, { retryAfterSeconds: seconds });
  }
  const event = { action: "person.password_changed", resource: { type: "person", id } };
  const wrong = fieldError("/current_password", "That is not your current password.");
  const { passwordHash: current } = await prisma.user.findUniqueOrThrow({ where: { id } });
  if (!(await verifyPassword(input.current_password, current))) {
    await commit(runtime, { actor }, async (step) => {
      step.audit({ ...event, result: "refused" });
      if (isLastFree) step.audit(throttleBegan(id));
    });
    throw wrong;
  }
  const passwordHash = await hashPassword(input.password);
  await commit(runtime, { actor, changesControl: true }, async (step) => {
    const { count } = await step.tx.user.updateMany({
      where: { id, passwordHash: current },
      data: { passwordHash },
    });
    if (count === 0) throw wrong;
    await step.tx.signIn.deleteMany({ where: { userId: id, id: { not: actor.signInId } } });
    await forgetAttempts(step.tx, email);
    step.audit(event);
  });
}
